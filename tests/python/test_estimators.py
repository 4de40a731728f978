import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import hopgrad
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline

RING = np.array([(i, (i + step) % 60) for i in range(60) for step in (2, 4)])
Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 3)) + 3 * Y[:, None]


def test_it_needs_only_numpy():
    code = "import hopgrad, sys; hopgrad.DLEGR(4).fit([[0, 1], [1, 2]]); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in modules
    assert not modules & {"scipy", "pandas", "networkx", "torch", "sklearn"}


def test_scikit_learn_conventions():
    model = clone(hopgrad.MAGCN(hops=1, epochs=np.int64(30))).set_params(width=4)
    assert repr(hopgrad.MAGCN(seed=2, hops=1)) == "MAGCN(seed=2, hops=1)"
    with pytest.raises(hopgrad.NotFittedError):
        model.predict(RING, features=X)
    model.fit(RING, Y == 1, features=X)
    assert (model.settings_["hops"], model.settings_["width"]) == (1, 4)
    assert pickle.loads(pickle.dumps(model)).predict(RING, features=X).tolist() == (Y == 1).tolist()
    clusters = make_pipeline(
        hopgrad.DLEGR(dim=8), KMeans(2, n_init=10, random_state=0)
    ).fit_predict(RING)
    assert clusters.shape == (60,)
    with pytest.raises(TypeError):
        hopgrad.DLEGR().set_params(dimension=3)


@pytest.mark.parametrize("blank", [-1, np.nan, None])
def test_unknown_labels_are_no_class(blank):
    y = np.array([blank if i % 5 == 0 else label for i, label in enumerate(Y)])
    model = hopgrad.MAGCN(epochs=30).fit(RING, y, features=X)
    assert model.classes_.tolist() == [0, 1]
    assert (model.predict(RING, features=X) == Y).all()


@pytest.mark.parametrize("blank", [-1, np.nan, "nan", pd.NA])
def test_unknown_labels_are_no_class_among_strings(blank):
    y = [blank if i % 5 == 0 else ("low", "high")[label] for i, label in enumerate(Y)]
    assert hopgrad.MAGCN(epochs=1).fit(RING, y, features=X).classes_.tolist() == ["high", "low"]


def test_minus_one_can_be_a_class():
    model = hopgrad.MAGCN(epochs=1)
    assert model.fit(RING, 2 * Y - 1, features=X).classes_.tolist() == [-1, 1]
    assert model.fit(RING, np.arange(60) % 3 - 1, features=X, unknown="").classes_.tolist() == [
        -1,
        0,
        1,
    ]


def test_a_row_of_zeros_is_a_label_set_and_a_row_of_nan_is_unknown():
    y = np.stack([Y, Y], 1).astype(float)
    y[1::6] = np.nan
    predicted = hopgrad.MAGCN(epochs=60).fit(RING, y, features=X).predict(RING, features=X)
    assert predicted.tolist() == np.stack([Y, Y], 1).tolist()


def test_an_index_must_share_ids_with_the_edges():
    edges = pd.DataFrame(RING).map("n{}".format)
    ids = [f"n{i}" for i in range(60)]
    model, y = hopgrad.MAGCN(epochs=1, verbose=False), pd.Series(Y, ids)
    with pytest.raises(hopgrad.Error, match=r"features.*none of its ids"):
        model.fit(edges, y, features=pd.DataFrame(X))
    with pytest.warns(UserWarning, match="leaves out 10"):
        model.fit(edges, y, features=pd.DataFrame(X, ids)[10:])
    with pytest.raises(hopgrad.Error, match="none of its ids"):
        model.predict(edges, features=pd.DataFrame(X))


def test_warnings_are_python_warnings_even_without_progress():
    with pytest.warns(UserWarning, match="identical features or none"):
        hopgrad.MAGCN(epochs=1, verbose=False).fit(RING, Y)


def test_saving_follows_a_symbolic_link(directory):
    (directory / "link").symlink_to("target")
    hopgrad.DLEGR(dim=4).fit(RING).save("link")
    assert hopgrad.DLEGR.load("target").embedding_.shape == (60, 4)


@pytest.mark.skipif(not shutil.which("dpkg"), reason="this is not Debian")
def test_the_wheel_runs_on_the_distributions_libstdcxx():
    files = subprocess.check_output(["dpkg", "-L", "libstdc++6"], text=True)
    library = re.search(r"^/usr/lib/.*/libstdc\+\+\.so\.6\.[\d.]+$", files, re.M)[0]
    code = "import hopgrad; print(hopgrad.DLEGR(4).fit_transform([[0, 1], [1, 2], [2, 0]]).shape)"
    output = subprocess.check_output([sys.executable, "-c", code], env={"LD_PRELOAD": library})
    assert output == b"(3, 4)\n"


def test_nothing_is_dropped_silently():
    edges = pd.DataFrame(RING, columns=["source", "target"]).assign(amount=1)
    with pytest.warns(UserWarning, match=r"edge columns are not used.*amount"):
        hopgrad.DLEGR(4).fit(edges)
    data = SimpleNamespace(edge_index=RING.T, edge_attr=np.ones((120, 2)), num_nodes=60, x=X, y=Y)
    with pytest.warns(UserWarning, match="edge_attr"):
        hopgrad.MAGCN(epochs=1).fit(data)


def test_messages_name_parameters_and_leave_the_users_text(directory):
    (directory / "--my-file").write_text("mine")
    with pytest.raises(hopgrad.Error, match='"--my-file" is not a checkpoint'):
        hopgrad.DLEGR(4).fit(RING, checkpoint="--my-file")
    with pytest.raises(hopgrad.Error, match=r"^warm_start has no effect with orders=1"):
        hopgrad.DLEGR(4, orders=1, warm_start=False).fit(RING)


def test_a_checkpoint_of_the_command_line_is_resumed(cli, directory):
    arguments = "embed sample --dim 8 --hidden 8 --steps 300 --out"
    cli(f"{arguments} whole.npy")
    with subprocess.Popen(
        f"exec build/hopgrad {arguments} v.npy --checkpoint-every 0", shell=True
    ) as process:
        while process.poll() is None and not (directory / "v.npy.checkpoint").exists():
            time.sleep(0.002)
        process.kill()
    model, data = hopgrad.DLEGR(8, hidden=8, steps=[300]), hopgrad.load("sample")
    with pytest.raises(hopgrad.Error, match="continue that with resume"):
        model.fit(data, checkpoint="v.npy.checkpoint")
    with pytest.raises(hopgrad.Error, match="other data or settings"):
        clone(model).set_params(seed=1).fit(data, checkpoint="v.npy.checkpoint", resume=True)
    model.fit(data, checkpoint="v.npy.checkpoint", resume=True)
    assert np.array_equal(model.embedding_, np.load("whole.npy"))
    assert not (directory / "v.npy.checkpoint").exists()


def test_several_labels_a_node():
    y = np.stack([Y, 1 - Y, Y], 1)
    model = hopgrad.MAGCN(epochs=60).fit(RING, y, features=X)
    assert (model.predict(RING, features=X) == y).mean() > 0.95


def test_vectors_follow_the_users_order_and_survive_saving(directory):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"m{node}")
    backward = nx.Graph()
    backward.add_nodes_from(reversed(list(graph)))
    backward.add_edges_from(graph.edges(data=True))
    model = hopgrad.DLEGR(dim=8, steps=(2, 1)).fit(graph)
    assert np.array_equal(model.embedding_[::-1], clone(model).fit_transform(backward))
    model.save("vectors")
    loaded = hopgrad.DLEGR.load("vectors")
    assert np.array_equal(loaded.transform(backward), model.embedding_[::-1])
    with pytest.raises(hopgrad.Error, match="another graph"):
        loaded.transform(RING)
    assert (loaded.nodes_.tolist(), loaded.dim) == (list(graph), 8)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: hopgrad.DLEGR().fit(RING / 2), "must be integers"),
        (lambda: hopgrad.DLEGR().fit([[0, 2**40], [1, 2], [2, 3]]), "row numbers"),
        (lambda: hopgrad.DLEGR().fit(RING, weights=-np.ones(120)), "not negative"),
        (lambda: hopgrad.DLEGR(dim=0).fit(RING), '"dim" must be an integer in .1, 1024., got 0'),
        (lambda: hopgrad.DLEGR(device="tpu").fit(RING), "device"),
        (lambda: hopgrad.DLEGR().fit(pd.DataFrame({"a": [1], "b": [0.5], "c": [0.5]})), "source"),
        (lambda: hopgrad.DLEGR().fit(pd.DataFrame({"a": [1, 2], "b": [2, None]})), "blank"),
        (lambda: hopgrad.MAGCN().fit(RING, Y[:50], features=X), "50 rows of y"),
        (lambda: hopgrad.MAGCN().fit(RING, features=X), "no node has a label"),
        (lambda: hopgrad.MAGCN().fit(pd.DataFrame(RING), Y), "index"),
        (lambda: hopgrad.MAGCN(hop=2).fit(RING, Y, features=X), "no setting"),
        (
            lambda: hopgrad.MAGCN(model="gcn", hops=2).fit(RING, Y, features=X),
            "hops has no effect with model='gcn'",
        ),
        (lambda: hopgrad.MAGCN(epochs=1).fit(RING, Y, features=X).predict(RING), "3 features"),
        (lambda: hopgrad.MAGCN.load(__file__), "not a safetensors"),
        (lambda: hopgrad.LinkPredictor(4).fit(RING).score_pairs([(0, 60)]), "not a node"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    "endless",
    [
        lambda: hopgrad.MAGCN(epochs=10**6, patience=0, runs=1000).fit(RING, Y, features=X),
        lambda: hopgrad.DLEGR(steps=[10**5]).fit(RING),
    ],
)
def test_other_threads_run_and_ctrl_c_stops_a_job(endless):
    # The timer is a Python thread, so it fires only if the job has let go of the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
    assert hopgrad.DLEGR(4).fit_transform(RING).shape == (60, 4)

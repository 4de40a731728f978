"""pandas objects are read as the same tables in files are."""

import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import hopgrad
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sklearn.exceptions

pytestmark = pytest.mark.filterwarnings("ignore:these edge columns are not used")

USERS = np.arange(60)
PURCHASES = pd.DataFrame(
    [(user, (user + step) % 20) for user in USERS for step in (0, 2, 6)],
    columns=["user_id", "item_id"],
)
RISK = pd.Series(np.where(USERS % 2, "high", "low"), pd.Index(USERS, name="user_id"), name="risk")
RING = pd.DataFrame(
    [(i, (i + step) % 60) for i in USERS for step in (2, 4)], columns=["source", "target"]
)


def make_classifier(**parameters):
    return hopgrad.MAGCN(epochs=3, verbose=False, **parameters)


def read_model_bytes(model):
    model.save("python.safetensors")
    return Path("python.safetensors").read_bytes()


@pytest.mark.parametrize("first_id", [0, 2**62])
def test_typed_columns_give_the_model_of_the_files(cli, first_id):
    random = np.random.default_rng(0)
    days = pd.to_timedelta(random.integers(0, 10**7, 120), "s")
    edges = pd.DataFrame(
        {
            "amount": random.random(120).round(2),
            "time": pd.Timestamp("2026-01-01") + days,
            "receiver": RING.target + first_id,
            "sender": RING.source + first_id,
        }
    )
    nodes = pd.DataFrame(
        {
            "balance": random.normal(size=60).round(3),
            "age": pd.array([None if i % 9 == 0 else 20 + i for i in USERS], "Int64"),
            "opened": (pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + days[:60]).where(USERS != 4),
            "city": pd.Categorical(random.choice(["Oslo", "Rome", None], 60)),
            "verified": USERS % 3 == 0,
            "zip": 100 + USERS % 4,
            "tags": [["news", "sport", "art"][: 1 + i % 3] for i in USERS],
            "vector": [np.array([i / 4, i % 7]) for i in USERS],
            "risk": RISK.to_numpy(),
        },
        index=pd.Index(USERS + first_id, name="account"),
    )
    edges.to_csv("e.csv", index=False)
    nodes.assign(vector=nodes.vector.map(np.ndarray.tolist)).to_csv("n.csv")
    cli("train e.csv --nodes n.csv --label risk --column-type zip=category --epochs 3 --out r")
    features = nodes.drop(columns="risk")
    model = make_classifier().fit(
        edges, nodes.risk, features=features, column_type={"zip": "category"}
    )
    assert read_model_bytes(model) == Path("r/model.safetensors").read_bytes()
    assert model.nodes_.tolist() == nodes.index.tolist()
    assert hopgrad.MAGCN.load("r").directed is None
    assert (
        model.predict(edges, features=features).tolist()
        == pd.read_csv("r/predictions.csv").prediction.tolist()
    )


def test_the_classifier_infers_the_direction_and_embeddings_ignore_it(directory):
    transfers = RING.set_axis(["sender", "receiver"], axis=1)
    models = [
        read_model_bytes(make_classifier(directed=value).fit(transfers, RISK))
        for value in (None, False, True)
    ]
    assert hopgrad.MAGCN().directed is None
    assert len(set(models)) == 3
    assert np.array_equal(
        hopgrad.DLEGR(4).fit_transform(transfers), hopgrad.DLEGR(4).fit_transform(RING)
    )


def test_a_bipartite_frame_gives_namespaced_results(cli):
    PURCHASES.to_csv("e.csv", index=False)
    RISK.to_csv("y.csv")
    cli("train --edges e.csv --labels y.csv --epochs 3 --out r")
    expected = pd.read_csv("r/predictions.csv", index_col=["namespace", "id"])
    model = make_classifier().fit(PURCHASES, RISK)
    assert read_model_bytes(model) == Path("r/model.safetensors").read_bytes()
    nodes = hopgrad.nodes_of(PURCHASES).tolist()
    assert (nodes[0], nodes[60], len(nodes)) == (("user", 0), ("item", 0), 80)
    assert np.allclose(model.predict_proba(PURCHASES)[:, 0], expected.p_high[nodes], atol=1e-6)
    assert hopgrad.load("e.csv").nodes.tolist() == expected.index.tolist()
    assert model.explain(PURCHASES, ("item", 7))["namespace"] == "item"
    with pytest.raises(hopgrad.Error, match="set namespace"):
        model.explain(PURCHASES, 7)

    unnamed = RISK.rename_axis(None)
    with pytest.raises(hopgrad.Error, match="set namespace"):
        make_classifier().fit(PURCHASES, unnamed)
    for y, options in ((unnamed, {"namespace": "user"}), (pd.concat({"user": RISK}), {})):
        fitted = make_classifier().fit(PURCHASES, y, **options)
        assert read_model_bytes(fitted) == Path("r/model.safetensors").read_bytes()
    with pytest.raises(hopgrad.Error, match='got "shop"'):
        make_classifier().fit(PURCHASES, pd.concat({"shop": RISK}))
    assert len(hopgrad.nodes_of(PURCHASES, bipartite=False)) == 60


def test_namespaced_embeddings_survive_saving(directory):
    model = hopgrad.DLEGR(4).fit(PURCHASES)
    model.save("vectors")
    loaded = hopgrad.DLEGR.load("vectors")
    assert loaded.nodes_.tolist() == model.nodes_.tolist()
    rows = [model.nodes_.tolist().index(node) for node in hopgrad.nodes_of(PURCHASES[::-1])]
    assert np.array_equal(loaded.transform(PURCHASES[::-1]), model.embedding_[rows])


def test_a_link_predictor_keeps_its_constraints_when_pickled():
    edges = PURCHASES.assign(weight=np.arange(180) % 9)
    model = hopgrad.LinkPredictor(8).fit(edges)
    pairs, scores = model.suggest(20)
    assert len(pairs) == 60 * 17
    assert {(source[0], target[0]) for source, target in pairs} == {("user", "item")}
    restored = pickle.loads(pickle.dumps(model))
    assert restored.suggest(20)[0].tolist() == pairs.tolist()
    assert np.array_equal(restored.score_pairs(pairs), model.score_pairs(pairs))
    frame = pd.DataFrame([(1, b[1], a[1]) for a, b in pairs], columns=["n", "b", "a"])
    assert np.allclose(restored.score_pairs(frame, source="a", target="b"), scores, atol=1e-5)


def test_read_options_apply_to_frames():
    edges = RING.set_axis(["left_key", "b"], axis=1).assign(
        c=RING.target[::-1].to_numpy(), w=RING.source + 1
    )
    weighted = hopgrad.DLEGR(4).fit_transform(RING, weights=edges.w)
    assert np.array_equal(
        hopgrad.DLEGR(4).fit_transform(edges, source="left_key", target="b", weight="w"), weighted
    )
    assert not np.array_equal(hopgrad.DLEGR(4).fit_transform(RING), weighted)

    features = pd.DataFrame({"key": USERS[::-1], "seen": [f"0{1 + i % 9}/03/2026" for i in USERS]})
    with pytest.raises(hopgrad.Error, match="date_order='dmy'"):
        make_classifier().fit(RING, RISK, features=features, id="key")
    labels = pd.DataFrame({"who": USERS[1::2], "fraud": 1})
    model = make_classifier().fit(
        RING, labels, features=features, id="key", date_order="dmy", label_id="who", default_label=0
    )
    assert model.classes_.tolist() == [0, 1]
    assert model.nodes_.tolist() == features.key.tolist()
    assert len(model.predict(RING, features=features)) == 60
    amounts = pd.Series(USERS % 3 / 2)
    assert len(make_classifier().fit(RING, amounts, task="classification").classes_) == 3

    with pytest.raises(TypeError, match="sorce"):
        hopgrad.DLEGR(4).fit(RING, sorce="a")
    for options in (
        {"delimiter": ";"},
        {"decimal": ";"},
        {"column_type": {"a": "int"}},
        {"time": "t"},
        {"edge_type": "t"},
    ):
        with pytest.raises(hopgrad.Error, match=r'delimiter|decimal|column_type|"t"'):
            hopgrad.DLEGR(4).fit(RING, **options)


def test_load_takes_the_layout_options(directory):
    Path("e.txt").write_bytes("p!q!w\né!1!2,5\n1!é!0,5\n".encode("latin-1"))
    options = {"delimiter": "!", "encoding": "latin1", "header": True, "decimal": ","}
    data = hopgrad.load("e.txt", source="p", target="q", weight="w", bipartite=True, **options)
    assert [node for _, node in data.nodes] == ["1", "é", "1", "é"]


def test_graph_attributes_become_edge_columns():
    graph = nx.Graph()
    graph.add_edges_from(
        (a, b, {"amount": 1.0 + a, "kind": "x"}) for a, b in RING.to_numpy().tolist()
    )
    with pytest.warns(UserWarning, match='not used: "kind"'):
        model = hopgrad.DLEGR(4).fit(graph, weight="amount")
    expected = hopgrad.DLEGR(4).fit_transform(RING.to_numpy(), weights=RING.source + 1)
    assert np.array_equal(model.embedding_, expected[model.nodes_.astype(int)])
    data = SimpleNamespace(
        edge_index=RING.to_numpy().T,
        num_nodes=60,
        edge_attr=RING.to_numpy() + 1.0,
        edge_type=np.zeros(120, int),
        edge_time=np.arange(120),
    )
    with pytest.warns(UserWarning, match=r'"edge_attr\[1\]", "type".*"time"'):
        assert np.array_equal(hopgrad.DLEGR(4).fit_transform(data, weight="edge_attr[0]"), expected)


def test_fit_and_predict_order_the_nodes_alike_without_features():
    model = make_classifier().fit(RING, RISK[::-1])
    assert model.nodes_.tolist() == hopgrad.nodes_of(RING).tolist()
    with pytest.raises(hopgrad.Error, match='got "holdout"'):
        model.fit(RING, RISK, split=pd.Series(["train", "holdout"] * 30))


def test_a_type_column_gives_the_features_their_namespaces():
    features = pd.DataFrame({"type": ["item", "user"]}, [3, 1])
    assert hopgrad.nodes_of(PURCHASES, features=features)[:2].tolist() == [("item", 3), ("user", 1)]


def test_a_feature_that_is_left_out_causes_a_warning():
    features = pd.DataFrame({"note": [f"remark {i}" for i in USERS], "x": USERS / 7})
    with pytest.warns(UserWarning, match='"note" is left out'):
        make_classifier().fit(RING, RISK, features=features)
    with pytest.warns(UserWarning, match='"risk" is left out'):
        make_classifier().fit(RING, RISK, features=RISK.to_frame().assign(x=USERS / 7))


def test_not_fitted_error_is_also_that_of_scikit_learn():
    with pytest.raises(sklearn.exceptions.NotFittedError) as caught:
        hopgrad.LinkPredictor().suggest()
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), hopgrad.NotFittedError)
    code = "import sys, hopgrad; sys.modules['sklearn'] = None; hopgrad.DLEGR().save('x')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "NotFittedError: this DLEGR is not fitted" in result.stderr

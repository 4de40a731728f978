"""Every kind of input gives what the command line gives."""

from pathlib import Path

import hopgrad
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

RANDOM = np.random.default_rng(0)
Y = np.arange(120) % 3
EDGES = np.array(
    [(i, (i + 3 * step) % 120) for i in range(120) for step in RANDOM.integers(1, 30, 2)]
)
X = (RANDOM.normal(size=(120, 5)) + np.eye(5)[Y]).astype(np.float32) * (
    RANDOM.random((120, 5)) < 0.8
)


def as_networkx():
    graph = nx.Graph()
    graph.add_nodes_from(range(120))
    graph.add_edges_from(EDGES.tolist())
    return graph


FORMS = {
    "array": lambda: (EDGES, X),
    "edge index": lambda: (EDGES.T, np.asfortranarray(X, np.float64)),
    "scipy": lambda: (sp.coo_matrix((np.ones(240), EDGES.T), (120, 120)) > 0, sp.csc_array(X)),
    "networkx": lambda: (as_networkx(), X),
}


def saved_bytes(model):
    model.save("python.safetensors")
    return Path("python.safetensors").read_bytes()


@pytest.mark.parametrize("form", FORMS)
def test_arrays(cli, form):
    np.savez("graph.npz", edges=EDGES, x=X, y=Y)
    direction = "--undirected" if form == "networkx" else ""  # as nx.Graph declares
    metrics = cli(f"train graph.npz {direction} --epochs 20 --seed 3 --no-report --out run")
    cli("embed graph.npz --dim 16 --out vectors.npy")
    edges, features = FORMS[form]()
    model = hopgrad.MAGCN(epochs=20, seed=3).fit(edges, Y, features=features)
    assert saved_bytes(model) == Path("run/model.safetensors").read_bytes()
    assert model.accuracy_["test"] == metrics["test_accuracy"]
    assert (
        model.predict(edges, features=features).tolist()
        == pd.read_csv("run/predictions.csv").prediction.tolist()
    )
    assert hopgrad.DLEGR(dim=16).fit_transform(edges).tobytes() == np.load("vectors.npy").tobytes()


def test_tables_in_any_order(cli):
    cli("train --edges transfers.csv --nodes accounts.csv --label risk --epochs 20 --out run")
    expected = pd.read_csv("run/predictions.csv", index_col="id")
    edges = pd.read_csv("transfers.csv")[["weight", "to", "from"]]
    nodes = pd.read_csv("accounts.csv", index_col="account").sample(frac=1, random_state=0)
    features = nodes.drop(columns="risk")
    model = hopgrad.MAGCN(epochs=20).fit(edges, nodes.risk.dropna().sort_index(), features=features)
    assert saved_bytes(model) == Path("run/model.safetensors").read_bytes()
    assert (
        model.nodes_.tolist()
        == hopgrad.nodes_of(edges, features=features).tolist()
        == nodes.index.tolist()
    )
    for fitted in (model, hopgrad.MAGCN.load("run")):
        assert fitted.classes_.tolist() == ["high", "low"]
        assert np.allclose(
            fitted.predict_proba(edges, features=features),
            expected.loc[nodes.index, ["p_high", "p_low"]],
            atol=1e-6,
        )


def test_files_and_names(cli):
    cli("train sample --tune 4 --epochs 10 --no-report --out run")
    data = hopgrad.load("sample")
    model = hopgrad.MAGCN(tune=4, epochs=10).fit(data)
    assert saved_bytes(model) == Path("run/model.safetensors").read_bytes()
    right = model.predict(data) == data.labels
    assert right[data.split == "test"].mean() == pytest.approx(model.accuracy_["test"])
    assert len(data.edges) == cli("info sample")["edges"]
    assert set(hopgrad.load("transfers.csv", nodes="accounts.csv", label="risk").labels) == {
        "high",
        "low",
        None,
    }


def test_metrics_comparison_and_explanation(cli):
    data = hopgrad.load("sample")
    expected = cli("train sample --epochs 10 --out run")
    model = hopgrad.MAGCN(epochs=10).fit(data, report="report.html")
    for key in expected.keys() - {"seconds", "epoch_ms", "config", "warnings"}:
        assert model.metrics_[key] == expected[key], key
    assert "Routing weights" in Path("report.html").read_text()
    assert model.score(data) == cli("predict run sample --out p.csv")["accuracy"]
    assert model.explain(data, 7).items() <= cli("inspect sample --model run --node 7").items()
    compared = cli("train sample --epochs 10 --compare --runs 1")
    assert model.compare(data, runs=1)["models"] == compared["models"]


def test_reports_of_embeddings_and_links(cli):
    data = hopgrad.load("sample")
    cli("embed sample --dim 8 --integrate concat --out v.npy")
    model = hopgrad.DLEGR(8, integrate="concat").fit(data, report="embedding.html")
    assert np.array_equal(model.embedding_, np.load("v.npy"))
    metrics = hopgrad.LinkPredictor(8).measure(data, report="links.html")
    assert metrics["others"] == cli("link sample --dim 8")["others"]
    assert "Gradients by layer" in Path("embedding.html").read_text()
    assert "ROC" in Path("links.html").read_text()


def test_links(cli):
    cli("link friends.csv --dim 16 --top 3 --out top.csv")
    expected = pd.read_csv("top.csv")
    edges = pd.read_csv("friends.csv")[::-1]
    links = hopgrad.LinkPredictor(dim=16).fit(edges)
    pairs, scores = links.suggest(3)
    assert pairs.tolist() == expected[["source", "target"]].to_numpy().tolist()
    assert np.allclose(scores, expected.score, atol=1e-9)
    assert np.allclose(links.score_pairs(expected), scores, atol=1e-5)
    assert links.measure(edges)["auroc"] == cli("link friends.csv --dim 16")["auroc"]


def test_pytorch_geometric(cli):
    torch = pytest.importorskip("torch")
    data_module = pytest.importorskip("torch_geometric.data")
    masks = {
        f"{name}_mask": np.arange(120) // 40 == i for i, name in enumerate(("train", "val", "test"))
    }
    np.savez("graph.npz", edges=EDGES, x=X, y=Y, **masks)
    cli("train graph.npz --epochs 20 --no-report --out run")
    arrays = {"edge_index": EDGES.T, "x": X, "y": Y, **masks}
    data = data_module.Data(**{key: torch.tensor(value) for key, value in arrays.items()})
    square = torch.ones(300, 300)
    assert (square @ square)[0, 0] == 300  # so that its threads are running too
    model = hopgrad.MAGCN(epochs=20).fit(data)
    assert saved_bytes(model) == Path("run/model.safetensors").read_bytes()
    assert model.predict(data).shape == (120,)

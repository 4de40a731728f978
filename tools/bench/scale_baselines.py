"""Runs one baseline on a graph from generate.py, and prints JSON. The time excludes loading."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from generate import CLASS_COUNT, Array

HIDDEN_WIDTH, PATIENCE, MAX_EPOCHS = 64, 10, 200


def train_graph_sage(adjacency: Array, features: Array, labels: Array) -> dict[str, float]:
    """Trains two SAGEConv layers full-batch, as sparse products, which are faster than SAGEConv.

    PyTorch Geometric's neighbour sampler needs a library that PyPI does not have.
    """
    import torch
    from pyg_baseline import SparseOperand
    from torch.nn import Linear, functional

    torch.manual_seed(0)
    coo = (sp.diags(1 / np.maximum(adjacency.sum(1).A1, 1)) @ adjacency).tocoo()
    indices = torch.from_numpy(np.stack([coo.row, coo.col]))
    mean = SparseOperand(torch.sparse_coo_tensor(indices, coo.data, coo.shape, dtype=torch.float32))
    x, y = torch.from_numpy(features), torch.from_numpy(labels)
    node_count = len(y)
    training, validation, test = torch.randperm(node_count).tensor_split(
        [node_count * 70 // 100, node_count * 85 // 100]
    )
    first, second = Linear(2 * x.shape[1], HIDDEN_WIDTH), Linear(HIDDEN_WIDTH, 2 * CLASS_COUNT)
    optimiser = torch.optim.Adam([*first.parameters(), *second.parameters()], 0.01, fused=True)
    inputs = torch.cat([x, mean.multiply(x)], 1)

    def compute_logits() -> Array:
        self_logits, neighbour_logits = second(first(inputs).relu()).chunk(2, 1)
        return self_logits + mean.multiply(neighbour_logits.contiguous())

    best_score, best_epoch, accuracy = 0.0, 0, 0.0
    for epoch in range(MAX_EPOCHS):
        optimiser.zero_grad()
        outputs = compute_logits()  # without dropout, one pass serves training and validation
        is_correct = (outputs.argmax(1) == y).float()
        if (score := is_correct[validation].mean().item()) > best_score:
            best_score, best_epoch, accuracy = score, epoch, is_correct[test].mean().item()
        if epoch - best_epoch >= PATIENCE:
            break
        functional.cross_entropy(outputs[training], y[training]).backward()
        optimiser.step()
    return {"test_accuracy": accuracy, "epochs": epoch + 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", choices=["graphsage", "prone"])
    parser.add_argument("graph", type=Path)
    parser.add_argument("--out", type=Path, help="the output file for ProNE's embeddings")
    arguments = parser.parse_args()
    data = np.load(arguments.graph)
    edges, labels = data["edges"], data["node_labels"]
    edges = edges[edges[:, 0] != edges[:, 1]]
    directed = sp.csr_matrix((np.ones(len(edges)), edges.T), (len(labels),) * 2)
    adjacency = ((directed + directed.T) > 0).astype(np.float32)
    if arguments.baseline == "graphsage":
        import pyg_baseline  # noqa: F401  so that importing is not timed

        features = data["node_features"]
        start = time.perf_counter()
        result = train_graph_sage(adjacency, features, labels)
        print(json.dumps(result | {"seconds": time.perf_counter() - start}))
    else:
        from embedding_baselines import embed_prone

        start = time.perf_counter()
        embeddings = embed_prone(adjacency)
        print(json.dumps({"seconds": time.perf_counter() - start}))
        np.save(arguments.out, embeddings.astype(np.float32))


if __name__ == "__main__":
    main()

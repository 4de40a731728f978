"""Writes dlegr.json: DLEGR's loss and gradients at each order, on a small directed graph.

They come from the model's definition in PyTorch, which is kept outside this project. Put the
folder that holds its embed.py on PYTHONPATH.
"""

import embed
import numpy as np
import scipy.sparse as sp
import torch
from records import record, save
from sparse import Sparse

NODES, HIDDEN, CODE = 12, 5, 3

edges = np.random.default_rng(0).random((NODES, NODES)) < 0.25
edges[-1] = edges[:, -1] = False
np.fill_diagonal(edges, False)
adjacency = sp.csr_matrix(edges.astype(float))
# The definition builds its walk in float32.
walk = embed.Walk(adjacency)
degrees = edges.sum(1) + 1.0
walk.stationary = torch.tensor(degrees / degrees.sum())
walk.step = Sparse(sp.csr_matrix((edges + np.eye(NODES)) / degrees[:, None]))


def run(order):
    network = embed.Network(NODES, HIDDEN, CODE)
    inputs = list(network.parameters())
    for parameter in inputs:
        parameter.data = torch.empty(parameter.shape).uniform_(-1, 1).round(decimals=3)
    return record(inputs, network.loss(walk, order), transposed=(1, 3))


if __name__ == "__main__":
    graph = [NODES, adjacency.indptr.tolist(), adjacency.indices.tolist(), []]
    save("dlegr", {"adjacency": graph} | {f"order {order}": run(order) for order in (1, 2, 4)})

"""Writes models.json: logits and gradients, without dropout, on a small directed graph.

They come from the models' definitions in PyTorch Geometric, which are kept outside this project.
Put the folder that holds their classify.py on PYTHONPATH.
"""

import classify
import numpy as np
import scipy.sparse as sp
import torch
from records import record, save

NODES, FEATURES, CLASSES, HEADS, WIDTH = 14, 5, 3, 2, 3

random = np.random.default_rng(0)
# Row i lists the nodes that i gathers from. The last node is isolated.
adjacency = random.random((NODES, NODES)) < 0.14
adjacency[-1] = adjacency[:, -1] = False
np.fill_diagonal(adjacency, False)
adjacency = sp.csr_matrix(adjacency.astype(float))
# Multiples of 1/8 are exact in float32, in which hopgrad keeps a graph's features.
features = sp.csr_matrix(random.integers(-8, 16, (NODES, FEATURES)) / 8)
x = torch.tensor(features.toarray())
masks = classify.hop_masks(adjacency, 3)


def run(model, *names):
    """`names` are PyTorch's, in the order of hopgrad's parameters."""
    inputs = [model.get_parameter(name) for name in names]
    for parameter in inputs:
        parameter.data = torch.empty_like(parameter).uniform_(-1, 1).round(decimals=3)
    transposed = [i for i, name in enumerate(names) if name.endswith("lin.weight")]
    return record(inputs, model.eval()(x, masks), transposed)


def magcn(routing):
    names = ["project.weight", "own", "other", "output.lin.weight", "output.bias"]
    model = classify.Magcn(FEATURES, CLASSES, HEADS, WIDTH, routing=routing)
    return run(model, *names, *([] if routing == "add" else ["capsules"]))


class Extended(classify.Magcn):
    """With the default recipe's additions, but every hop in full."""

    def __init__(self):
        super().__init__(FEATURES, CLASSES, HEADS, WIDTH, hops=3)
        self.skip = classify.glorot(HEADS * WIDTH, CLASSES)
        self.degree = classify.glorot(2, HEADS * WIDTH)

    def forward(self, x, masks):
        loops = torch.tensor(adjacency.toarray()) + torch.eye(NODES)
        degrees = loops.sum(1, keepdim=True)
        smooth = loops / (degrees * degrees.T).sqrt()
        z = (self.project(x) + self.degree[0] + (degrees / 8).log() * self.degree[1]).relu()
        hops = [self.attend(z.view(-1, HEADS, WIDTH), mask) for mask in masks[:2]]
        children = torch.stack([z, *hops]) @ (self.capsules + torch.eye(HEADS * WIDTH))
        votes = torch.zeros(3, NODES, 1)
        for _ in range(3):
            v = (votes.softmax(0) * children).sum(0)
            votes = votes + (classify.squash(v) * children).sum(2, keepdim=True).detach()
        return smooth @ smooth @ self.output.lin(v) + v @ self.skip + self.output.bias


def extended():
    names = ["project.weight", "own", "other", "output.lin.weight", "output.bias"]
    return run(Extended(), *names, "skip", "degree", "capsules")


def gat():
    first = ["project.weight", "first.att_dst", "first.att_src", "first.bias"]
    second = ["second.lin.weight", "second.att_dst", "second.att_src", "second.bias"]
    return run(classify.Gat(FEATURES, CLASSES), *first, *second)


def gcn():
    loops = adjacency + sp.eye(NODES)
    scale = sp.diags(loops.sum(1).A1 ** -0.5)
    model = classify.Gcn(FEATURES, CLASSES, classify.Sparse(scale @ loops @ scale))
    return run(model, "project.weight", "second.weight")


def mlp():
    model = classify.Gcn(FEATURES, CLASSES, classify.Sparse(sp.eye(NODES)))
    return run(model, "project.weight", "second.weight")


def csr(matrix):
    return [matrix.shape[1], matrix.indptr.tolist(), matrix.indices.tolist(), matrix.data.tolist()]


if __name__ == "__main__":
    records = {"adjacency": csr(adjacency), "features": csr(features)}
    records |= {f"magcn_{routing}": magcn(routing) for routing in ("node", "global", "add")}
    save("models", records | {"gat": gat(), "gcn": gcn(), "mlp": mlp(), "extended": extended()})

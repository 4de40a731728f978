"""Writes ops.json: PyTorch's value and gradients for each case in engine/op_cases.cpp, and
where its optimisers end.

Sparse ops are done densely here, so that they share nothing with ours. Needs torch and numpy.
"""

import numpy as np
import torch
from records import record, save
from torch.nn import functional

ROWS, WIDTH, HEADS, HOPS = 6, 3, 2, 3
RATE = 0.4
M = (ROWS, WIDTH)


def philox(counter, key):
    for _ in range(10):
        first, second = 0xD2511F53 * counter[0], 0xCD9E8D57 * counter[2]
        counter = [
            (second >> 32) ^ counter[1] ^ key[0],
            second % 2**32,
            (first >> 32) ^ counter[3] ^ key[1],
            first % 2**32,
        ]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return counter


def words(first_key, second_key, count):
    def mix(x):
        x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
        x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
        return x ^ (x >> 16)

    return mix(
        mix(np.arange(count, dtype=np.uint32) ^ np.uint32(first_key)) + np.uint32(second_key)
    )


def factors(random_words):
    return torch.tensor((random_words.view(np.int32) > (RATE - 0.5) * 2**32) / (1 - RATE))


A, B, C, D = philox([0, 0, 1, 0], [7, 0])  # the first dropout key of seed 7
# [channel, row, column]
PAIR_FACTORS = factors(
    (words(B, C, HOPS * HEADS) | 1)[:, None, None]
    * (words(A, B, ROWS - 1) | 1)[:, None]
    * (words(C, D, ROWS) | 1)
)
ROW, COLUMN = torch.arange(ROWS - 1)[:, None], torch.arange(ROWS)
RING = torch.where(ROW == 1, HOPS, (ROW + 2 * COLUMN + ROW * COLUMN) % 5)
# The pattern's entries in stored order: by row, then by ring.
ENTRIES = tuple(torch.stack([ring == RING for ring in range(HOPS)], 1).nonzero().T[[0, 2]])
VALUES = (len(ENTRIES[0]),)


def dense(values):
    return torch.zeros(RING.shape).index_put(ENTRIES, values)


def uniform(shape):
    return torch.tensor((words(A, B, np.prod(shape)) >> 8) / 2**24).view(shape)


def dropout(x):
    return x * factors(words(A, B, x.numel())).view(x.shape)


def masked_softmax(scores, mask):
    powers = scores.exp() * mask
    return powers / powers.sum(-1, keepdim=True).clamp(min=1e-300)


def attention(x, own, other, pair_factors=1):
    x = x.view(ROWS, HEADS, WIDTH)
    s, t = (torch.einsum("nhw,hw->hn", x, v / WIDTH**0.5) for v in (own, other))
    scores = functional.leaky_relu(s[:, : ROWS - 1, None] + t[:, None, :], 0.2)
    weights = torch.stack([masked_softmax(scores, hop >= RING) for hop in range(HOPS)])
    return torch.einsum("khij,jhw->kihw", weights * pair_factors, x)


def attention_with_dropout(*inputs):
    return attention(*inputs, PAIR_FACTORS.view(HOPS, HEADS, *RING.shape))


def squash(z):
    length = z.norm(dim=-1, keepdim=True)
    return z * length / (1 + length**2)


def routed_sum(children, over=(2,)):
    logits = torch.zeros(HOPS, ROWS, 1)
    for _ in range(3):
        mixed = (logits.softmax(0) * children).sum(0)
        logits = logits + (squash(mixed) * children).sum(over, keepdim=True).detach()
    return mixed


def routed_sum_all_nodes(children):
    return routed_sum(children / ROWS**0.5, over=(1, 2))


ATTENTION_SHAPES = [(ROWS, HEADS * WIDTH), (HEADS, WIDTH), (HEADS, WIDTH)]
FUSED = {
    "attention": (attention, *ATTENTION_SHAPES),
    "attention_with_dropout": (attention_with_dropout, *ATTENTION_SHAPES),
    "route": (lambda x: squash(routed_sum(x)), (HOPS, *M)),
    "route_all_nodes": (lambda x: squash(routed_sum_all_nodes(x)), (HOPS, *M)),
}


def binary_cross_entropy(x):
    targets = (x / 2 + 0.25).sigmoid().detach()
    return functional.binary_cross_entropy_with_logits(x, targets, reduction="sum") / ROWS


CASES = {
    "add": (torch.add, M, M),
    "subtract": (torch.sub, M, M),
    "multiply": (torch.mul, M, M),
    "divide": (torch.div, M, M),
    "scale": (lambda x: -1.5 * x, M),
    "shift": (lambda x: x + 0.25, M),
    "exp": (torch.exp, M),
    "log": (torch.log, M),
    "sqrt": (torch.sqrt, M),
    "relu": (torch.relu, M),
    "leaky_relu": (lambda x: functional.leaky_relu(x, 0.1), M),
    "elu": (functional.elu, M),
    "sigmoid": (torch.sigmoid, M),
    "softplus": (functional.softplus, M),
    "tanh": (torch.tanh, M),
    "hook": (lambda x: x, M),
    "detach": (lambda x: x * x.detach(), M),
    "sum": (torch.sum, M),
    "mean": (torch.mean, M),
    "row_sums": (lambda x: x.sum(1), M),
    "column_sums": (lambda x: x.sum(0), M),
    "row_dots": (lambda a, b: (a * b).sum(1), M, M),
    "add_bias": (torch.add, M, (WIDTH,)),
    "scale_rows": (torch.mul, M, (ROWS, 1)),
    "reshape": (lambda x: x.view(WIDTH, ROWS), M),
    "transpose": (torch.t, M),
    "gather_rows": (lambda x: x[[2, 0, 2, ROWS - 1]], M),
    "slice_rows": (lambda x: x[1:-1], M),
    "slice_columns": (lambda x: x[:, 1:-1], (ROWS, WIDTH + 2)),
    "concat_rows": (lambda *x: torch.cat(x, 0), M, (2, WIDTH)),
    "concat_columns": (lambda *x: torch.cat(x, 1), M, (ROWS, 2)),
    "matmul": (torch.matmul, M, (WIDTH, WIDTH + 1)),
    "batched_matmul": (torch.matmul, (2, ROWS, WIDTH + 2), (2, WIDTH + 2, WIDTH)),
    "softmax": (lambda x: x.softmax(1), M),
    "cross_entropy": (lambda x: functional.cross_entropy(x, torch.arange(ROWS) % WIDTH), M),
    "binary_cross_entropy": (binary_cross_entropy, M),
    "bernoulli": (lambda x: x * (uniform(M) < (x + 2) / 4), M),
    "unit_rows": (functional.normalize, M),
    "gram": (lambda x: x.T @ x, M),
    "dropout": (dropout, M),
    "sparse_matmul": (lambda values, x: dense(values) @ x, VALUES, M),
    "sddmm": (lambda a, b: (a @ b.T)[ENTRIES], (ROWS - 1, WIDTH), M),
    "sparse_softmax": (lambda values: masked_softmax(dense(values), RING < HOPS)[ENTRIES], VALUES),
    "sparse_dropout": (dropout, VALUES),
    "pair_dropout": (lambda values: values * PAIR_FACTORS[1][ENTRIES], VALUES),
    "squash": (squash, M),
    "routed_sum": (routed_sum, (HOPS, *M)),
    "routed_sum_all_nodes": (routed_sum_all_nodes, (HOPS, *M)),
    **FUSED,
    **{f"composed_{name}": case for name, case in FUSED.items()},
}


def run(name, op, *shapes):
    lowest = 0.5 if name in ("divide", "log", "sqrt") else -2
    inputs = [torch.empty(s).uniform_(lowest, 2).round(decimals=3).requires_grad_() for s in shapes]
    return record(inputs, op(*inputs))


def descend(kind, **settings):
    a, b = (torch.tensor(x, requires_grad=True) for x in ([1.0, -2, 3], [0.5, 0.25, -1]))
    groups = [{"params": a, "lr": 0.1, "weight_decay": 0.01}, {"params": b, "lr": 0.02}]
    optimiser = kind(groups, **settings)
    for _ in range(20):
        optimiser.zero_grad()
        (a * b).tanh().sum().backward()
        optimiser.step()
    return [a.tolist(), b.tolist()]


if __name__ == "__main__":
    optimisers = {"sgd": descend(torch.optim.SGD, momentum=0.9), "adam": descend(torch.optim.Adam)}
    save("ops", {name: run(name, *case) for name, case in CASES.items()} | optimisers)

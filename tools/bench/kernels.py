"""Times hopgrad's kernels against their fastest equivalents in PyTorch or PyTorch Geometric.

Each time covers a forward and a backward pass, with the same graph and thread count.
Prints a Markdown table.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from generate import generate_edges
from pyg_baseline import Magcn, SparseOperand
from torch import Tensor
from torch.nn import functional
from torch_geometric.utils import add_self_loops, scatter, softmax, to_undirected

Implementation = Callable[..., Tensor]
Row = dict[str, Any]
GRAPHS = list(product((4000, 200_000), ("uniform", "power-law")))
HEADS = {7: [1, 7], 16: [4], 64: [1, 8, 64], 100: [5], 256: [16]}
DEGREE = 10


def measure_milliseconds(implementation: Implementation, inputs: list[Tensor]) -> float:
    """Returns the best of three mean times, as hopgrad-bench does."""
    gradient = torch.rand_like(implementation(*inputs))

    def measure_seconds(call_count: int) -> float:
        start = time.perf_counter()
        for _ in range(call_count):
            torch.autograd.grad(implementation(*inputs), inputs, gradient)
        return (time.perf_counter() - start) / call_count

    first_seconds = measure_seconds(1)
    call_count, repeat_count = int(0.04 / first_seconds) + 1, 3 if first_seconds < 1 else 1
    return 1000 * min(measure_seconds(call_count) for _ in range(repeat_count))


class Baselines:
    def __init__(self, edges: Tensor, node_count: int, use_compile: bool) -> None:
        edges = to_undirected(edges[:, edges[0] != edges[1]])
        pairs = add_self_loops(edges, num_nodes=node_count)[0]
        self.coo = torch.sparse_coo_tensor(pairs, torch.rand(pairs.shape[1])).coalesce()
        self.row, self.column = self.coo.indices()
        self.matrix = SparseOperand(self.coo)
        self.offsets = self.matrix.matrix.crow_indices().long()
        self.node_count, self.use_compile = node_count, use_compile

    def compute_attention(
        self, x: Tensor, target_weights: Tensor, source_weights: Tensor
    ) -> Tensor:
        """GATConv's arithmetic, without its linear layer."""
        x = x.view(self.node_count, *target_weights.shape)
        s, t = (x * target_weights).sum(-1), (x * source_weights).sum(-1)
        scores = s.index_select(0, self.row) + t.index_select(0, self.column)
        weights = softmax(functional.leaky_relu(scores, 0.2), self.row, num_nodes=self.node_count)
        messages = functional.dropout(weights, 0.5)[..., None] * x.index_select(0, self.column)
        return scatter(messages, self.row, dim_size=self.node_count)

    def list_implementations(self, kernel: str) -> Iterator[Implementation]:
        eager: dict[str, Implementation] = {
            "sparse_softmax": lambda x: softmax(x, self.row, num_nodes=self.node_count),
            "squash": Magcn.squash,
            "dropout": lambda x: functional.dropout(x, 0.5),
            "attention": self.compute_attention,
            "sparse_matmul": self.matrix.multiply,
        }
        yield eager[kernel]
        if kernel == "sparse_softmax":
            yield lambda x: softmax(x, ptr=self.offsets)
        if self.use_compile and kernel != "sparse_matmul":
            yield torch.compile(eager[kernel], dynamic=True)

    def time_kernel(self, kernel: str, width: int, heads: int) -> list[float]:
        shapes: list[tuple[int, ...]] = [(self.node_count, width)]
        if kernel == "sparse_softmax":
            shapes = [(len(self.row),)]
        if kernel == "attention":
            shapes += 2 * [(heads, width // heads)]
        inputs = [torch.empty(shape).uniform_(-1, 1).requires_grad_() for shape in shapes]
        return [measure_milliseconds(f, inputs) for f in self.list_implementations(kernel)]


def run_hopgrad_benchmarks(bench: Path, graph: Path, in_cache: bool) -> Iterator[Row]:
    def run_kernels(kernels: str, *flags: object) -> list[Row]:
        command = [bench, "--graph", graph, "--filter", kernels, "--copy-size", "1MB", *flags]
        output = subprocess.check_output([*map(str, command), "--no-baselines", "--json"])
        return [r for r in json.loads(output)["kernels"] if r["kernel"] in kernels.split(",")]

    yield from run_kernels("sparse_softmax")
    yield from run_kernels("sparse_matmul,squash,dropout", "--widths", ",".join(map(str, HEADS)))
    # On the large graphs, PyG's messages take gigabytes at the greater widths.
    for width in HEADS if in_cache else (7, 16, 64):
        for heads in HEADS[width] if in_cache else [min(HEADS[width], key=lambda h: abs(h - 8))]:
            yield from run_kernels("attention", "--widths", width, "--heads", heads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the hopgrad-bench program")
    parser.add_argument("--no-compile", action="store_true", help="do not time torch.compile")
    arguments = parser.parse_args()
    speed_ups: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for node_count, distribution in GRAPHS:
        edges = generate_edges(node_count, node_count * DEGREE // 2, distribution == "power-law")
        baselines = Baselines(torch.from_numpy(edges.T), node_count, not arguments.no_compile)
        with tempfile.TemporaryDirectory() as directory:
            graph = Path(directory) / "graph.npz"
            np.savez(graph, edges=edges, node_labels=np.zeros(node_count, np.int64))
            for row in run_hopgrad_benchmarks(arguments.bench, graph, node_count < 10_000):
                kernel, width, heads = row["kernel"], row["width"], row["heads"]
                if kernel in ("squash", "dropout") and distribution != "uniform":
                    continue  # these kernels do not depend on the edges
                hopgrad_ms = row["forward_ms"] + row["backward_ms"]
                baseline_ms = baselines.time_kernel(kernel, width, heads)
                shape = f"{heads} × {width // heads}" if kernel == "attention" else f"width {width}"
                case = f"{node_count} {distribution}" + (
                    "" if kernel == "sparse_softmax" else f", {shape}"
                )
                speed_up = min(baseline_ms) / hopgrad_ms
                speed_ups[kernel].append((speed_up, baseline_ms[0] / hopgrad_ms, case))
                times = ", ".join(f"{ms:.3g}" for ms in baseline_ms)
                print(f"{kernel}, {case}: {hopgrad_ms:.3g} ms against {times}", file=sys.stderr)

    print("| Kernel | Cases | Geometric mean | Over eager mode only | Smallest | Its case |")
    print("|---" * 6 + "|")
    for kernel, cases in speed_ups.items():
        means = (statistics.geometric_mean(float(c[i]) for c in cases) for i in (0, 1))
        cells = [kernel, len(cases), *(f"{x:.1f}×" for x in (*means, min(cases)[0])), min(cases)[2]]
        print("| " + " | ".join(map(str, cells)) + " |")
    print(f"\n{torch.get_num_threads()} threads; PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()

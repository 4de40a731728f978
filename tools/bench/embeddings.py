"""Times `hopgrad embed` and the baseline methods sequentially, and evaluates their embeddings.

hopgrad's time includes reading and writing. A baseline's time covers only its computation,
after a warm-up on a small graph. Prints a Markdown table.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from embedding_baselines import BASELINES, Matrix
from epochs import measure
from scipy import io, sparse
from torch_geometric.io import read_planetoid_data
from torch_geometric.utils import to_scipy_sparse_matrix

DATASETS = ["blogcatalog", "pubmed"]


def load_adjacency(hopgrad: Path, dataset: str) -> Matrix:
    measure(hopgrad, "info", dataset, "--json")  # downloads the data set if it is missing
    directory = Path(measure(hopgrad, "datasets", "--json")["folder"])
    if dataset == "blogcatalog":
        matrix = io.loadmat(directory / "blogcatalog" / "blogcatalog.mat")["network"]
    else:
        data = read_planetoid_data(str(directory / "planetoid"), dataset)
        matrix = to_scipy_sparse_matrix(data.edge_index)
    return sparse.csr_matrix(matrix, dtype=np.float64)


def time_methods(hopgrad: Path, dataset: str, output_path: Path) -> dict[str, list[str]]:
    def evaluate_embeddings(seconds: float) -> list[str]:
        scores = measure(
            hopgrad, "evaluate", output_path, dataset, "--shares", "0.5", "--json", "--quiet"
        )
        return [f"{seconds:.2f}", f"{100 * scores['scores'][0]['micro_f1']:.1f}"]

    adjacency = load_adjacency(hopgrad, dataset)
    rows = {}
    for name, flags in {"hopgrad": [], "hopgrad, `fast`": ["--preset", "fast"]}.items():
        start = time.perf_counter()
        measure(hopgrad, "embed", dataset, "--out", output_path, "--json", "--quiet", *flags)
        rows[name] = evaluate_embeddings(time.perf_counter() - start)
    warm_up_graph = sparse.csr_matrix(sparse.diags([1.0, 1.0], [-1, 1], (600, 600)))
    for name, embed in BASELINES.items():
        print(f"Timing {name} on {dataset}", file=sys.stderr)
        embed(warm_up_graph)
        start = time.perf_counter()
        embeddings = embed(adjacency)
        seconds = time.perf_counter() - start
        np.save(output_path, embeddings)
        rows[name] = evaluate_embeddings(seconds)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hopgrad", type=Path, help="the hopgrad program")
    hopgrad = parser.parse_args().hopgrad
    with TemporaryDirectory() as directory:
        results = [
            time_methods(hopgrad, name, Path(directory) / f"{name}.npy") for name in DATASETS
        ]
    print("| |" + "".join(f" {name} (s) | Micro-F1 |" for name in DATASETS))
    print("|---|" + "---|---|" * len(DATASETS))
    for name in results[0]:
        print(f"| {name} | " + " | ".join(cell for rows in results for cell in rows[name]) + " |")


if __name__ == "__main__":
    main()

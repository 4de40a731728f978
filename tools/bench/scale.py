"""Times whole commands with default settings, and two baselines, on generated power-law graphs.

A graph has ten edges and 64 features for each node. Prints a Markdown table.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from epochs import Result, measure
from generate import Array, assign_communities

GENERATOR = Path(__file__).with_name("generate.py")
BASELINE_SCRIPT = Path(__file__).with_name("scale_baselines.py")


def score_nearest_neighbours(embeddings: Array) -> float:
    """Returns the fraction of 500 nodes whose nearest neighbour by cosine is in their community.

    A linear classifier would be limited by the dimension: 128 dimensions cannot separate classes
    that each consist of hundreds of communities.
    """
    node_count = len(embeddings)
    embeddings = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-9)
    sample = np.random.default_rng(0).choice(node_count, 500, replace=False)
    cosines = embeddings[sample] @ embeddings.T
    cosines[np.arange(len(sample)), sample] = -np.inf
    nearest = cosines.argmax(1)
    communities = assign_communities(node_count)
    return float(np.mean(communities[nearest] == communities[sample]))


def run_jobs(hopgrad: Path, node_count: int, directory: Path, jobs: list[str]) -> None:
    graph, run = directory / "graph.npz", directory / "run"
    embeddings, predictions = directory / "embeddings.npy", directory / "predictions.csv"
    subprocess.run([sys.executable, GENERATOR, graph, "--nodes", str(node_count)], check=True)

    def run_hopgrad(*command: object) -> Result:
        start = time.perf_counter()
        result = measure(hopgrad, *command, "--json", "--quiet")
        return result | {"seconds": time.perf_counter() - start}

    def run_baseline(*command: object) -> Result:
        return measure(sys.executable, "-W", "ignore", BASELINE_SCRIPT, *command)

    def add_embedding_score(result: Result) -> Result:
        return result | {"test_accuracy": score_nearest_neighbours(np.load(embeddings))}

    runners = {
        "train": lambda: run_hopgrad("train", graph, "--out", run),
        "predict": lambda: run_hopgrad("predict", run, graph, "--out", predictions),
        "GraphSAGE": lambda: run_baseline("graphsage", graph),
        "embed": lambda: add_embedding_score(run_hopgrad("embed", graph, "--out", embeddings)),
        "ProNE": lambda: add_embedding_score(run_baseline("prone", graph, "--out", embeddings)),
    }
    for job in jobs or runners:
        result = runners[job]()
        accuracy = f"{100 * result['test_accuracy']:.1f}" if "test_accuracy" in result else ""
        cells = [node_count, job, f"{result['seconds']:.1f}", f"{result['peak_mib']:.0f}", accuracy]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hopgrad", type=Path, help="the hopgrad program")
    parser.add_argument("--nodes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--jobs", nargs="+", default=[], help="the jobs to run (default: all)")
    arguments = parser.parse_args()
    print("| Nodes | Job | Seconds | Peak MiB | Accuracy |\n|---|---|---|---|---|")
    for node_count in arguments.nodes:
        with tempfile.TemporaryDirectory() as directory:
            run_jobs(arguments.hopgrad, node_count, Path(directory), arguments.jobs)


if __name__ == "__main__":
    main()

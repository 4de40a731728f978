"""Generates the benchmarks' graphs. Run as a program, writes a graph with features and labels."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
CLASS_COUNT, FEATURE_COUNT, COMMUNITY_SIZE = 8, 64, 500


def generate_edges(node_count: int, edge_count: int, power_law: bool) -> Array:
    """Returns an [edge_count, 2] array. The power law has exponent 2.5, and hubs at random ids."""
    random = np.random.default_rng(0)
    ranks = random.random((edge_count, 2)) ** (3 if power_law else 1) * node_count
    return random.permutation(node_count)[ranks.astype(np.int64)]


def assign_communities(node_count: int) -> Array:
    return np.arange(node_count) % max(node_count // COMMUNITY_SIZE, 1)


def generate_labelled_graph(node_count: int, edge_count: int) -> dict[str, Array]:
    """Half of the edges are inside single-class communities. Feature means depend on the class."""
    random = np.random.default_rng(1)
    pairs = generate_edges(node_count, edge_count, power_law=True)
    community = assign_communities(node_count)
    community_count = community.max() + 1
    internal_edges = np.flatnonzero(random.random(edge_count) < 0.5)
    members = random.integers(node_count // community_count, size=len(internal_edges))
    pairs[internal_edges, 1] = community[pairs[internal_edges, 0]] + community_count * members
    labels = community % CLASS_COUNT
    features = random.standard_normal((node_count, FEATURE_COUNT), np.float32)
    features += 0.2 * random.standard_normal((CLASS_COUNT, FEATURE_COUNT), np.float32)[labels]
    return {"edges": pairs, "node_features": features, "node_labels": labels}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="an .npz file")
    parser.add_argument("--nodes", dest="node_count", type=int, default=1_000_000)
    arguments = parser.parse_args()
    graph = generate_labelled_graph(arguments.node_count, 10 * arguments.node_count)
    np.savez(arguments.out, **graph)

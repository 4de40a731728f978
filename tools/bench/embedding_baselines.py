"""Baseline embedding methods. Each maps a symmetric 0/1 adjacency matrix to [nodes, 128]."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from gensim.models import Word2Vec
from nodevectors import ProNE
from pyg_baseline import SparseOperand
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

Matrix = Any
DIMENSION = 128


def embed_prone(adjacency: Matrix) -> Matrix:
    # ProNE's two steps, without the dictionary of rows that fit_transform also builds.
    return ProNE.chebyshev_gaussian(
        adjacency, ProNE.pre_factorization(adjacency, DIMENSION, 0.75), DIMENSION, mu=0.2
    )


def embed_deepwalk(adjacency: Matrix) -> Matrix:
    """10 walks of length 80 per node, and one epoch of skip-gram with a window of 10."""
    random = np.random.default_rng(0)
    degrees = np.diff(adjacency.indptr)
    walks = [np.concatenate([random.permutation(np.flatnonzero(degrees)) for _ in range(10)])]
    for _ in range(79):
        current_nodes = walks[-1]
        walks.append(
            adjacency.indices[
                adjacency.indptr[current_nodes] + random.integers(degrees[current_nodes])
            ]
        )
    with TemporaryDirectory() as directory:
        corpus = Path(directory) / "walks"  # with a corpus file, gensim's threads share no lock
        np.savetxt(corpus, np.stack(walks, 1), fmt="%d")
        model = Word2Vec(
            corpus_file=str(corpus),
            vector_size=DIMENSION,
            window=10,
            min_count=0,
            sg=1,
            epochs=1,
            workers=torch.get_num_threads(),
        )
    embeddings = np.zeros((len(degrees), DIMENSION))
    embeddings[[int(key) for key in model.wv.index_to_key]] = model.wv.vectors
    return embeddings


def build_transition_matrix(rows: Matrix) -> SparseOperand:
    transition = (sparse.diags(1 / rows.sum(1).A1.clip(min=1)) @ rows).tocoo()
    return SparseOperand(
        torch.sparse_coo_tensor(
            np.stack([transition.row, transition.col]),
            transition.data,
            transition.shape,
            dtype=torch.float32,
        )
    )


def embed_fastrp(adjacency: Matrix) -> Matrix:
    """A degree-weighted random projection of the transition matrix: P^3 + 4 P^4."""
    transition = build_transition_matrix(adjacency)
    degrees = torch.tensor(adjacency.sum(1), dtype=torch.float32).clamp(min=1)
    powers = [torch.randn(len(degrees), DIMENSION).sign() * degrees**-0.6]
    for _ in range(4):
        powers.append(transition.multiply(powers[-1]))
    return (functional.normalize(powers[3]) + 4 * functional.normalize(powers[4])).numpy()


def embed_dlegr(adjacency: Matrix) -> Matrix:
    """The basic DLEGR reconstruction, with 15 steps per order and no pretraining."""
    rows = adjacency + sparse.eye(adjacency.shape[0], format="csr")
    transition = build_transition_matrix(rows)
    degree_fractions = torch.tensor(rows.sum(1) / rows.sum(), dtype=torch.float32)
    embedding_table = nn.Parameter(0.1 * torch.randn(len(degree_fractions), DIMENSION))
    encode, decode = nn.Linear(DIMENSION, DIMENSION), nn.Linear(DIMENSION, DIMENSION)
    decode.weight.data = nn.init.orthogonal_(encode.weight).data.T.clone()

    def propagate_features(x: Tensor, order: int) -> Tensor:
        return propagate_features(transition.multiply(x), order - 1) if order else x

    encodings = []
    for order in range(1, 5):
        layers = {"params": [*encode.parameters(), *decode.parameters()], "lr": 0.003}
        optimiser = torch.optim.Adam([{"params": [embedding_table]}, layers], lr=0.03, fused=True)
        for _ in range(15):
            q = (
                functional.normalize(
                    decode(encode(propagate_features(embedding_table, order).tanh())).tanh()
                )
                / 0.15
            )
            k = functional.normalize(embedding_table)
            mu = degree_fractions.T @ k
            sigma = k.T @ (k * degree_fractions) - mu.T @ mu
            optimiser.zero_grad()
            (q * (mu + q @ sigma / 2 - propagate_features(k, order))).sum(1).mean().backward()
            optimiser.step()
        with torch.no_grad():
            encoding = transition.multiply(
                encode(propagate_features(embedding_table, order).tanh())
            )
            encoding -= encoding.mean(0)
            encodings.append(encoding / encoding.norm(dim=1).mean())
    concatenated = torch.cat(encodings, 1)
    eigenvalues, eigenvectors = torch.linalg.eigh(concatenated.T @ concatenated)
    return (
        concatenated @ (eigenvectors[:, -DIMENSION:] * eigenvalues[-DIMENSION:] ** -0.25)
    ).numpy()


BASELINES = {
    "DLEGR in PyTorch": embed_dlegr,
    "DeepWalk": embed_deepwalk,
    "ProNE": embed_prone,
    "FastRP": embed_fastrp,
}

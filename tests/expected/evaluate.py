"""Writes evaluate.json: scikit-learn's F1 scores of some noisy vectors, with half of the labels."""

import numpy as np
import scipy.sparse as sp
from records import save
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize

random = np.random.default_rng(0)
vectors = random.normal(size=(120, 4)).round(2)
labels = vectors + random.normal(size=vectors.shape) > [0, 0.5, 1, 1.5]
x, y = normalize(vectors[labels.any(1)]), labels[labels.any(1)]


def scores(seed):
    train, test = np.split(np.random.RandomState(seed).permutation(len(x)), [len(x) // 2])
    model = OneVsRestClassifier(LogisticRegression(C=4, tol=1e-8)).fit(x[train], y[train])
    logits = model.decision_function(x[test])
    best = (-logits).argsort(1).argsort(1) < y[test].sum(1, keepdims=True)
    return [f1_score(y[test], p, average=a) for p in (best, logits > 0) for a in ("micro", "macro")]


if __name__ == "__main__":
    stored = sp.csr_matrix(labels)
    save(
        "evaluate",
        {
            "vectors": vectors.flatten().tolist(),
            "labels": [4, stored.indptr.tolist(), stored.indices.tolist(), []],
            "scores": np.mean([scores(seed) for seed in range(3)], 0).tolist(),
        },
    )

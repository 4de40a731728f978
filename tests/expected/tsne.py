"""Writes tsne.json: scikit-learn's t-SNE of six overlapping clusters, and its trustworthiness."""

import numpy as np
from records import save
from sklearn.manifold import TSNE, trustworthiness

random = np.random.default_rng(0)
vectors = (np.tile(2 * random.normal(size=(6, 8)), (50, 1)) + random.normal(size=(300, 8))).round(2)
points = TSNE(random_state=0).fit_transform(vectors).astype(float).round(3)
save(
    "tsne",
    {
        "vectors": vectors.flatten().tolist(),
        "map": points.flatten().tolist(),
        "trustworthiness": trustworthiness(vectors, points, n_neighbors=10),
    },
)

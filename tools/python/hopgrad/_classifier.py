import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._estimator import Estimator, Path, Progress
from ._files import SUBSETS, Dataset, parse_ids
from ._inputs import Graph, build_graph
from ._tables import Array, convert_to_string

# The read options of `fit` that later calls inherit. The model's schema stores the others.
INHERITED_OPTIONS = ("id", "label_id", "namespace", "ignore", "label_separator")


class MAGCN(Estimator):
    """Classifies the nodes of a graph, as `hopgrad train` and `hopgrad predict` do.

    `settings` are that command's flags with underscores, such as `hops=3` or `model="gcn"`. `X` is
    a graph: an array of edges, a SciPy matrix, a DataFrame, a NetworkX graph, a PyTorch
    Geometric `Data`, or what `load` returns. Results have a row for each node; see `nodes_of`.
    A method's `options` are the keyword arguments of `load` other than its paths.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        tune: int = 0,
        runs: int = 1,
        shares: Sequence[float] | None = None,
        directed: bool | None = None,
        seed: int = 0,
        device: str = "cpu",
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        self.preset, self.tune, self.runs, self.shares = preset, tune, runs, shares
        self.directed, self.seed, self.device, self.verbose = directed, seed, device, verbose
        vars(self).update(settings)

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        features: Any = None,
        weights: Any = None,
        split: Any = None,
        unknown: Any = (),
        report: Path | None = None,
        checkpoint: Path | None = None,
        resume: bool = False,
        restart: bool = False,
        **options: Any,
    ) -> "MAGCN":
        """Trains, and sets `metrics_`. Without a split, one is drawn by `shares`.

        A label of None, NaN or -1 is unknown, by the command line's rule. `unknown` names further
        such labels, and `unknown=""` makes -1 a class. `report` is the path of an HTML report.
        `checkpoint` is that of a checkpoint, which `resume` continues and `restart` discards.
        """
        request = self._make_request(self._make_job_request(report, checkpoint, resume, restart))
        graph = build_graph(
            X,
            {**options, "unknown": unknown},
            y=y,
            features=features,
            weights=weights,
            split=split,
            directed=self.directed,
        )
        with Progress(self.verbose) as progress:
            training = _core.train(graph.data, request, self._get_shares(), progress)
        self._set_model(training.get_model())
        self._options = {name: options[name] for name in INHERITED_OPTIONS if name in options}
        if graph.classes.keys() >= set(self._model.classes):
            self.classes_ = np.array([graph.classes[name] for name in self._model.classes])
        self.nodes_ = graph.nodes
        self.metrics_: dict[str, Any] = json.loads(training.serialise_metrics())
        keys = ("training_accuracy", "validation_accuracy", "test_accuracy")
        self.accuracy_ = {name: self.metrics_[key] for name, key in zip(SUBSETS, keys, strict=True)}
        if report is not None:
            training.write_report(os.fspath(report))
        return self

    def compare(
        self,
        X: Any,
        y: Any = None,
        *,
        features: Any = None,
        weights: Any = None,
        split: Any = None,
        unknown: Any = (),
        runs: int = 3,
        **options: Any,
    ) -> dict[str, Any]:
        """The JSON of `hopgrad train --compare`, as a dict. It does not fit this estimator."""
        request = self._make_request(self._make_job_request(), runs)
        graph = build_graph(
            X,
            {**options, "unknown": unknown},
            y=y,
            features=features,
            weights=weights,
            split=split,
            directed=self.directed,
        )
        with Progress(self.verbose) as progress:
            return dict(
                json.loads(_core.compare(graph.data, request, self._get_shares(), progress))
            )

    def score(
        self, X: Any, y: Any = None, *, features: Any = None, weights: Any = None, **options: Any
    ) -> float:
        """The accuracy on all labelled nodes, including any that the model was trained on."""
        if y is None and hasattr(X, "edge_index"):  # PyTorch Geometric
            y = X.y
        graph = self._build_graph(X, features, weights, options, y)
        metrics = json.loads(self._model.predict(graph.data, self.device)[2])
        if "accuracy" not in metrics:
            raise _core.Error("score needs labels, but no node has one; give y")
        return float(metrics["accuracy"])

    def explain(
        self, X: Any, node: Any, *, features: Any = None, weights: Any = None, **options: Any
    ) -> dict[str, Any]:
        """The JSON of `hopgrad inspect --node`, as a dict. Ids and classes in it are strings.

        If the graph has id namespaces, `node` may be a tuple (namespace, id).
        """
        graph = self._build_graph(X, features, weights, options)
        namespace, node_id = options.get("namespace") or "", node
        if graph.data.namespaces and isinstance(node, tuple):
            namespace, node_id = node
        index = graph.data.find_node(convert_to_string(node_id), namespace)
        if index is None:
            raise _core.Error(f"node must be an id of the graph, got {node!r}")
        return dict(json.loads(self._model.explain(graph.data, index, self.device)))

    def predict_proba(
        self, X: Any, *, features: Any = None, weights: Any = None, **options: Any
    ) -> Array:
        """[nodes, classes], in the order of `classes_`."""
        return self._predict(X, features, weights, options)[0]

    def predict(
        self, X: Any, *, features: Any = None, weights: Any = None, **options: Any
    ) -> Array:
        """A class for each node; with multi-label data, a 0 or 1 for each class."""
        indicators = self._predict(X, features, weights, options)[1]
        return (
            indicators
            if self._model.multi_label
            else np.asarray(self.classes_[indicators.argmax(1)])
        )

    def save(self, path: Path) -> None:
        """Writes the model file that the command line and C++ read too."""
        self._require_fitted("_model")
        self._model.save(os.fspath(path))

    @classmethod
    def load(cls, path: Path) -> "MAGCN":
        model = _core.Model.load(os.fspath(path))
        estimator = cls(directed=model.directed, **json.loads(model.serialise_settings()))
        estimator._set_model(model)
        return estimator

    def _set_model(self, model: _core.Model) -> None:
        self._model, self._options = model, {}
        self.classes_ = parse_ids(model.classes)
        self.settings_: dict[str, Any] = json.loads(model.serialise_settings())

    def _make_request(
        self, job: _core.JobRequest, runs: int | None = None
    ) -> _core.TrainingRequest:
        if self.preset not in (None, "paper"):
            raise _core.Error(f"preset must be 'paper' or None, got {self.preset!r}")
        settings = self._serialise_settings("tune", "runs", "shares")
        return _core.TrainingRequest(
            job, self.preset == "paper", settings, self.tune, self.runs if runs is None else runs
        )

    def _get_shares(self) -> list[float]:
        shares = [] if self.shares is None else list(self.shares)
        if shares and not (len(shares) == 3 and min(shares) >= 0 and sum(shares) < 1 + 1e-9):
            raise _core.Error(
                f"shares must be three fractions with a sum of at most 1, got {self.shares}"
            )
        return shares

    def _build_graph(
        self, x: Any, features: Any, weights: Any, options: dict[str, Any], y: Any = None
    ) -> Graph:
        self._require_fitted("_model")
        if not isinstance(x, Dataset):
            options = {**getattr(self, "_options", {}), **options}  # absent from older pickles
        return build_graph(x, options, y=y, features=features, weights=weights, like=self._model)

    def _predict(self, x: Any, features: Any, weights: Any, options: dict[str, Any]) -> list[Array]:
        graph = self._build_graph(x, features, weights, options)
        results = self._model.predict(graph.data, self.device)[:2]
        return [result.reshape(len(graph.nodes), -1)[graph.node_indices] for result in results]

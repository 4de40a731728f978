"""What the estimators share: scikit-learn's handling of parameters, and progress."""

import functools
import inspect
import json
import os
import sys
import time
from typing import Any, TypeVar

from . import _core

Path = str | os.PathLike[str]
Self = TypeVar("Self", bound="Estimator")


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return make_not_fitted_error, self.args


@functools.cache
def get_not_fitted_class() -> type[NotFittedError]:
    """A subclass of scikit-learn's NotFittedError too, if scikit-learn is installed."""
    try:
        from sklearn import exceptions
    except ImportError:
        return NotFittedError
    return type(
        "NotFittedError", (NotFittedError, exceptions.NotFittedError), {"__module__": "hopgrad"}
    )


def make_not_fitted_error(*args: Any) -> NotFittedError:
    return get_not_fitted_class()(*args)


class Progress:
    """One line on standard error that rewrites itself. A job of under a second shows none."""

    def __init__(self, verbose: bool) -> None:
        self.verbose, self.start, self.width = verbose, time.monotonic(), 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.show("")

    def __call__(self, done: float | None, text: str) -> None:
        if self.verbose and done is None:
            self.show("")
            print(text, file=sys.stderr)
        elif self.verbose and done is not None and time.monotonic() - self.start > 1:
            self.show(f"{min(done, 1):4.0%}  {text}")

    def show(self, line: str) -> None:
        if line or self.width:
            print(f"\r{line:<{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)


class Estimator:
    """Parameters are the attributes whose names neither start nor end with an underscore."""

    seed: int
    device: str

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self: Self, **params: Any) -> Self:
        inspect.signature(type(self)).bind(**params)
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = type(self)().get_params()
        changed = (
            f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults.get(k))
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator  # only scikit-learn calls this

        return BaseEstimator().__sklearn_tags__()

    def _make_job_request(
        self,
        report: Path | None = None,
        checkpoint: Path | None = None,
        resume: bool = False,
        restart: bool = False,
    ) -> _core.JobRequest:
        if "" in (report, checkpoint):
            raise _core.Error("report and checkpoint must be paths or None, got ''")
        report_path, checkpoint_path = os.fspath(report or ""), os.fspath(checkpoint or "")
        return _core.JobRequest(
            self.seed, self.device, report_path, checkpoint_path, resume, restart
        )

    def _serialise_settings(self, *other_parameters: str) -> str:
        """The parameters of the job's option table that are set, as JSON."""
        excluded = {"preset", "directed", "seed", "device", "verbose", *other_parameters}
        settings = {
            k: v for k, v in self.get_params().items() if k not in excluded and v is not None
        }
        return json.dumps(settings, default=lambda value: value.tolist())  # NumPy's types

    def _require_fitted(self, attribute: str) -> None:
        if attribute not in vars(self):
            raise make_not_fitted_error(f"this {type(self).__name__} is not fitted; call fit first")

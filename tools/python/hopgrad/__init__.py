"""Deep learning on graphs: MAGCN classifies nodes, and DLEGR embeds them and predicts links."""

from ._classifier import MAGCN
from ._core import Error, dataset_names, set_threads
from ._core import version as __version__
from ._embedding import DLEGR, LinkPredictor
from ._estimator import NotFittedError
from ._files import Dataset, load
from ._inputs import nodes_of

__all__ = [
    "DLEGR",
    "MAGCN",
    "Dataset",
    "Error",
    "LinkPredictor",
    "NotFittedError",
    "__version__",
    "dataset_names",
    "load",
    "nodes_of",
    "set_threads",
]

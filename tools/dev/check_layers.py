"""Checks that every #include follows the layer order of docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ENGINE_DATA_TYPES = (
    "engine/csr.",
    "engine/random.",
    "engine/sparse.",
    "engine/tensor.",
    "engine/buffer_pool.",
)
MAY_INCLUDE = {
    "kernels": ("kernels/",),
    "engine": ("kernels/", "engine/"),
    "nn": ("kernels/", "engine/", "nn/"),
    "datasets": ("kernels/", *ENGINE_DATA_TYPES, "datasets/"),
    "models": ("kernels/", "engine/", "nn/", "datasets/", "models/"),
    "tools": ("kernels/", "engine/", "nn/", "datasets/", "models/", "tools/"),
}
# A file may include its own group and earlier ones. It belongs to its longest matching prefix.
INNER_ORDER = {
    "datasets": (
        "io/",
        "text/",
        "graph/",
        "",
        "formats/",
        "features/",
        "ingest/",
        "catalog/",
        "sample.",
        "load.",
    ),
    "models": (
        "",
        "config/",
        "training/",
        "embedding/",
        "links/",
        "inference/",
        "inspection/",
        "tasks/",
    ),
}
BACK_ENDS = ("kernels/cpu/", "kernels/cuda/")
VENDOR_HEADERS = ("hwy/", "cblas.", "f77blas.", "omp.", "xmmintrin.", "cuda", "cublas", "cusparse")
HEAVY_HEADERS = ("CLI/", "nlohmann/")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def get_inner_rank(path: str) -> int:
    layer, _, rest = path.partition("/")
    order = INNER_ORDER.get(layer, ("",))
    return order.index(max((prefix for prefix in order if rest.startswith(prefix)), key=len))


def find_violation(file: str, bracket: str, header: str) -> str | None:
    layer = file.split("/")[0]
    if bracket == "<":
        if header.startswith(VENDOR_HEADERS) and not file.startswith(BACK_ENDS):
            return "only a back end may include a vendor's header"
        if header.startswith(HEAVY_HEADERS) and layer != "tools" and not file.endswith(".cpp"):
            return "it must stay out of the library's headers"
    elif header.endswith(".inc"):  # the build makes these
        return None
    elif not header.startswith(MAY_INCLUDE[layer]):
        return f"{layer} may not include it"
    elif header.startswith(f"{layer}/") and get_inner_rank(header) > get_inner_rank(file):
        return f"it comes later in the order inside {layer}"
    elif header.startswith(BACK_ENDS) and layer not in ("kernels", "tools"):
        return f"{layer} must not know its device"
    return None


def list_violations(root: Path) -> Iterator[str]:
    for layer in MAY_INCLUDE:
        for path in sorted((root / layer).rglob("*")):
            if path.suffix not in (".cpp", ".hpp", ".cu", ".cuh"):
                continue
            file = path.relative_to(root).as_posix()
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                if (found := INCLUDE.match(line)) and (
                    reason := find_violation(file, found[1], found[2])
                ):
                    yield f"{file}:{number}: {found[2]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(list_violations(Path(__file__).parents[2])) or None)

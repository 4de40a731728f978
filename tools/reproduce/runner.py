"""Runs hopgrad once for each distinct command, and caches the results on disk."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Cell = str | Callable[[], str]


class Runner:
    def __init__(self, hopgrad: Path, output_directory: Path) -> None:
        self.hopgrad = hopgrad
        # Each build of the program has its own cache.
        self.directory = output_directory / hashlib.sha256(hopgrad.read_bytes()).hexdigest()[:12]
        self.directory.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self, arguments: Iterable[object], suffix: str) -> Path:
        key = "\n".join(map(str, arguments)).encode()
        return self.directory / (hashlib.sha256(key).hexdigest()[:16] + suffix)

    def run(self, *arguments: object) -> Result:
        """Returns the command's JSON. Uses one thread, because commands run concurrently."""
        cache_path = self.get_cache_path(arguments, ".json")
        if not cache_path.exists():
            sys.stderr.write(f"hopgrad {' '.join(map(str, arguments))}\n")
            command = [str(self.hopgrad), *map(str, arguments), "--json", "--quiet", "--threads=1"]
            output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
            temporary_path = cache_path.with_suffix(f".{id(output)}.part")
            temporary_path.write_bytes(output)
            temporary_path.replace(cache_path)
        result: Result = json.loads(cache_path.read_bytes())
        return result


def format_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]], *, timed: bool = False
) -> str:
    """Returns a Markdown table. Callable cells are evaluated concurrently unless `timed`."""
    with ThreadPoolExecutor(1 if timed else os.cpu_count()) as pool:
        cells = pool.map(lambda c: c if isinstance(c, str) else c(), chain.from_iterable(rows))
    lines = [header, ["---"] * len(header), *([next(cells) for _ in row] for row in rows)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)

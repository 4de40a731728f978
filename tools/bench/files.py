"""Times reading tables and writing embeddings, beside pandas. Prints Markdown tables.

Reading is timed from the files to a `Dataset`, and for pandas to a table with factorised ids and
categories, without starting Python. hopgrad also builds the adjacency matrix and scales the
features. Each time is the best of three runs.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from epochs import measure

REPEAT_COUNT = 3
TABLES = {
    "text": "edges with text ids",
    "integer": "edges with integer ids",
    "nodes": "nodes by 50 columns",
}


def make_edge_table(row_count: int, has_text_ids: bool) -> pd.DataFrame:
    """Sources are uniform, and targets follow a power law. Text ids come with ISO times."""
    random = np.random.default_rng(0)
    node_count = row_count // 10
    ids = pd.Series(random.permutation(node_count))
    times = pd.Series(1_700_000_000 + np.sort(random.integers(10**7, size=row_count)))
    if has_text_ids:
        ids, times = (9 * ids).map("user_{}".format), pd.to_datetime(times, unit="s")
    return pd.DataFrame(
        {
            "source": ids.iloc[random.integers(node_count, size=row_count)].array,
            "target": ids.iloc[(node_count * random.random(row_count) ** 2).astype(int)].array,
            "amount": random.lognormal(4, 1.5, row_count).round(2),
            "time": times,
        }
    )


def make_node_table(row_count: int) -> pd.DataFrame:
    """An id, a label, 35 measurements, 8 counts and 5 categories."""
    random = np.random.default_rng(0)
    columns: dict[str, object] = {
        "id": np.arange(row_count),
        "label": random.integers(2, size=row_count),
    }
    columns |= {f"x{i}": random.normal(i, 1 + i, row_count).round(4) for i in range(35)}
    columns |= {f"n{i}": random.poisson(3 + 20 * i, row_count) for i in range(8)}
    words = np.array(["north", "south", "east", "west", "centre", "abroad"])
    columns |= {f"c{i}": words[random.integers(2 + i, size=row_count)] for i in range(5)}
    return pd.DataFrame(columns)


def read_with_pandas(path: Path, engine: str) -> dict[str, float]:
    start = time.perf_counter()
    table = pd.read_csv(path, engine=engine)
    if "source" in table:
        if pd.api.types.is_string_dtype(table["time"]):
            table["time"] = pd.to_datetime(table["time"], format="ISO8601")
        _, ids = pd.factorize(pd.concat([table["source"], table["target"]], ignore_index=True))
    else:
        for name in table.select_dtypes(exclude="number"):
            table[name].factorize()
        _, ids = table["id"].factorize()
    return {"read_seconds": time.perf_counter() - start, "nodes": len(ids)}


def compare_reading(hopgrad: Path, kind: str, path: Path, row_count: int) -> None:
    no_edges = path.with_name("no_edges.csv")
    no_edges.touch()
    files = ("--edges", no_edges, "--nodes", path) if kind == "nodes" else ("--edges", path)
    commands = {"hopgrad": (hopgrad, "info", *files, "--json")} | {
        f"pandas, `{engine}` engine": (sys.executable, __file__, path, "--engine", engine)
        for engine in ("pyarrow", "c")
    }
    runs = [[measure(*command) for command in commands.values()] for _ in range(REPEAT_COUNT)]
    best = [min(side, key=lambda run: run["read_seconds"]) for side in zip(*runs, strict=True)]
    if len({run["nodes"] for run in best}) != 1:
        sys.exit("The readers disagree about the number of nodes")
    print(
        f"\n| {row_count:,} {TABLES[kind]} | Seconds | Times hopgrad's | MiB |\n|---|---|---|---|"
    )
    for name, run in zip(commands, best, strict=True):
        ratio = run["read_seconds"] / best[0]["read_seconds"]
        print(f"| {name} | {run['read_seconds']:.2f} | {ratio:.1f} | {run['peak_mib']:.0f} |")


def compare_writing(hopgrad: Path, edges: Path, out: Path) -> None:
    command = (hopgrad, "embed", "--edges", edges, "--preset", "fast", "--json", "--quiet")
    ours = min(measure(*command, "--out", out)["write_seconds"] for _ in range(REPEAT_COUNT))
    table = pd.read_csv(out, index_col="id").astype(np.float32)
    theirs = []
    for _ in range(REPEAT_COUNT):
        start = time.perf_counter()
        table.to_csv(out)
        theirs.append(time.perf_counter() - start)
    print(f"\n| Writing {len(table)} embeddings | Seconds | Times hopgrad's |\n|---|---|---|")
    print(
        f"| hopgrad | {ours:.2f} | 1.0 |\n| pandas | {min(theirs):.2f} | {min(theirs) / ours:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the hopgrad program")
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the edge tables")
    parser.add_argument("--engine", help="instead, read the table at that path with pandas")
    parser.add_argument("--generate", choices=TABLES, help="instead, write a table to that path")
    args = parser.parse_args()
    if args.engine:
        print(json.dumps(read_with_pandas(args.path, args.engine)))
    elif args.generate:
        kind, rows = args.generate, args.rows
        table = make_node_table(rows) if kind == "nodes" else make_edge_table(rows, kind == "text")
        table.to_csv(args.path, index=False)
        print("{}")
    else:
        with TemporaryDirectory() as directory:
            # In another process, since a child's peak memory starts at its parent's.
            path = Path(directory) / "table.csv"
            for kind in TABLES:
                row_count = args.rows // 10 if kind == "nodes" else args.rows
                measure(
                    sys.executable, __file__, path, "--generate", kind, "--rows", str(row_count)
                )
                compare_reading(args.path, kind, path, row_count)
            measure(sys.executable, __file__, path, "--generate", "text", "--rows", "500000")
            compare_writing(args.path, path, Path(directory) / "embeddings.csv")


if __name__ == "__main__":
    main()

"""Reruns the experiments of docs/results.md, and writes their tables.

Each command's result is cached, so the script resumes after an interruption.
"""

import argparse
from pathlib import Path

from dlegr_tables import DlegrTables
from magcn_tables import MagcnTables
from runner import Runner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hopgrad", type=Path, help="the hopgrad program")
    parser.add_argument("--out", type=Path, required=True, help="the output directory")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("tables", nargs="*", help="the tables to compute (default: all)")
    arguments = parser.parse_intermixed_args()
    runner = Runner(arguments.hopgrad.resolve(), arguments.out.resolve())
    magcn, dlegr = MagcnTables(runner, arguments.runs), DlegrTables(runner)
    builders = {
        "default": magcn.build_default_table,
        "tuned": magcn.build_tuning_table,
        "ablation": magcn.build_ablation_table,
        "paper": magcn.build_paper_table,
        "heads": magcn.build_heads_table,
        "citeseer": magcn.build_citeseer_table,
        "shares": dlegr.build_fractions_table,
        "links": dlegr.build_links_table,
        "warm_start": dlegr.build_warm_start_table,
        "sweeps": dlegr.build_sweeps_table,
    }
    if not set(arguments.tables) <= set(builders):
        parser.error(
            f"tables must be among {', '.join(builders)}, got {' '.join(arguments.tables)}"
        )
    # Download every data set first, so that concurrent commands do not download the same file.
    for dataset in runner.run("datasets")["datasets"]:
        runner.run("info", dataset["name"])
    tables = []
    for name in arguments.tables or builders:
        tables.append(builders[name]())
        print(tables[-1], flush=True)
        (arguments.out / "tables.md").write_text("\n".join(tables), encoding="utf-8")


if __name__ == "__main__":
    main()

"""Times a training epoch in hopgrad and in PyTorch Geometric, sequentially.

Prints a Markdown table. Run it with `make bench`, on an otherwise idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

Result = dict[str, Any]

CASES = [
    ("magcn", "cora"),
    ("magcn", "citeseer"),
    ("magcn", "pubmed"),
    ("gat", "cora"),
    ("gcn", "cora"),
]
HEADINGS = [
    "Model",
    "Data",
    "PyG eager (ms)",
    "PyG compiled (ms)",
    "hopgrad (ms)",
    "Speed-up",
    "All rows (ms)",
    "All-rows speed-up",
    "PyG (MiB)",
    "hopgrad (MiB)",
    "All rows (MiB)",
]


def measure(*command: object) -> Result:
    """Runs `command`, and returns its JSON output with its peak resident memory as `peak_mib`."""
    with subprocess.Popen(
        [str(argument) for argument in command], stdout=subprocess.PIPE
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed with status {process.returncode}")
    return {**json.loads(output), "peak_mib": usage.ru_maxrss / 1024}


def time_case(hopgrad: Path, model: str, dataset: str) -> Result:
    print(f"Timing {model} on {dataset}", file=sys.stderr)
    train = [hopgrad, "train", dataset, "--model", model, "--preset", "paper"]
    train += ["--epochs", "300", "--patience", "0", "--runs", "3", "--json", "--quiet"]
    hopgrad_run = measure(*train)
    all_rows = measure(*train, "--all-rows")
    directory = Path(measure(hopgrad, "datasets", "--json")["folder"]) / "planetoid"
    script = Path(__file__).with_name("pyg_baseline.py")
    baseline = [sys.executable, "-W", "ignore", script, directory, json.dumps(hopgrad_run)]
    return {
        "hopgrad": hopgrad_run,
        "all_rows": all_rows,
        "eager": measure(*baseline),
        "compiled": measure(*baseline, "--compile", "default"),
    }


def format_row(result: Result) -> list[str]:
    hopgrad_run, all_rows = result["hopgrad"], result["all_rows"]
    baselines = result["eager"], result["compiled"]
    fastest = min(baseline["epoch_ms"] for baseline in baselines)
    return [
        hopgrad_run["model"].upper(),
        hopgrad_run["dataset"].capitalize(),
        *(f"{baseline['epoch_ms']:.4g}" for baseline in baselines),
        f"{hopgrad_run['epoch_ms']:.3g}",
        f"{fastest / hopgrad_run['epoch_ms']:.0f}×",
        f"{all_rows['epoch_ms']:.3g}",
        f"{fastest / all_rows['epoch_ms']:.0f}×",
        f"{min(baseline['peak_mib'] for baseline in baselines):.0f}",
        f"{hopgrad_run['peak_mib']:.0f}",
        f"{all_rows['peak_mib']:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hopgrad", type=Path, help="the hopgrad program")
    parser.add_argument("--out", type=Path, help="also write all measurements to this JSON file")
    arguments = parser.parse_args()

    results = [time_case(arguments.hopgrad, model, dataset) for model, dataset in CASES]
    if arguments.out:
        arguments.out.write_text(json.dumps(results, indent=2) + "\n")
    for row in [HEADINGS, ["---"] * len(HEADINGS), *map(format_row, results)]:
        print("| " + " | ".join(row) + " |")
    hopgrad_run = results[0]["hopgrad"]
    print(
        f"\n{hopgrad_run['threads']} threads; {hopgrad_run['instruction_set']}; "
        f"OpenBLAS kernel {hopgrad_run['blas_kernel']}; {results[0]['eager']['versions']}"
    )


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Checks and times the CUDA back end on this machine's GPU, and writes one JSON file.

The exit status is 0 if no step failed, 1 if a step failed, and 77 if there is no GPU to check.
"""

import argparse
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BASELINE_SCRIPT = ROOT / "tools" / "bench" / "pyg_baseline.py"
TIME_LIMIT_SECONDS = 450
# On a GPU dense features can be faster, and they let torch.compile capture whole graphs.
BASELINE_MODES = {
    "eager": [],
    "eager, dense features": ["--dense-features"],
    "compiled, dense features": ["--dense-features", "--compile", "default"],
    "compiled to CUDA graphs": ["--dense-features", "--compile", "reduce-overhead"],
}


class StepRunner:
    """Runs steps within one deadline, and saves the report after each step."""

    def __init__(self, path: Path, has_deadline: bool) -> None:
        self.path, self.has_deadline = path, has_deadline
        self.steps: dict[str, dict[str, Any]] = {}
        self.speed_ups: dict[str, float] = {}
        self.deadline = time.monotonic() + TIME_LIMIT_SECONDS

    def record_step(self, name: str, status: str, **details: Any) -> None:
        self.steps[name] = {"status": status, **details}
        print(f"{status:8}{name}", details.get("reason", ""), flush=True)
        self.save_report()

    def save_report(self) -> None:
        report = {"speed_up_over_pyg": self.speed_ups, "steps": self.steps}
        self.path.write_text(json.dumps(report, indent=1) + "\n")

    def run_step(
        self, name: str, *command: object, timeout: float = 60, optional: bool = False
    ) -> Any:
        """Returns the JSON output of `command`. An optional step that fails counts as skipped."""
        failure = "skipped" if optional else "failed"
        start = time.monotonic()
        timeout = min(timeout, self.deadline - start)
        if self.has_deadline and timeout < 5:
            return self.record_step(name, failure, reason="the deadline has passed")
        with subprocess.Popen(
            [str(argument) for argument in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,  # so that killpg also kills the command's children
        ) as process:
            try:
                output, errors = process.communicate(timeout=timeout if self.has_deadline else None)
            except subprocess.TimeoutExpired:
                return self.record_step(name, failure, reason=f"timed out after {timeout:.0f} s")
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            reason = errors.strip()[-3000:] or f"exit status {process.returncode}"
            return self.record_step(name, failure, reason=reason)
        result = json.loads(output)
        self.record_step(name, "passed", seconds=round(time.monotonic() - start, 1), result=result)
        return result


def check_under_sanitizer(runner: StepRunner, check: Path) -> None:
    sanitizer = shutil.which("compute-sanitizer")
    for tool, subcommand in [("memcheck", "ops"), ("memcheck", "training"), ("racecheck", "ops")]:
        name = f"{subcommand} under {tool}"
        if not sanitizer:
            runner.record_step(name, "skipped", reason="compute-sanitizer is not installed")
            continue
        flags = ["--tool", tool, "--error-exitcode", "1", "--log-file", "/dev/stderr"]
        if tool == "racecheck":  # slow, and only gather_kernel uses shared memory
            flags += ["--kernel-name", "kns=gather_kernel"]
        runner.run_step(name, sanitizer, *flags, check, subcommand, "--small", timeout=50)


def time_epochs(runner: StepRunner, hopgrad: Path, datasets: list[str], directory: Path) -> None:
    train = ["--preset", "paper", "--device", "cuda", "--epochs", "300", "--patience", "0"]
    train += ["--json", "--quiet"]
    hopgrad_runs = {}
    for dataset in datasets:
        runner.run_step(f"epoch on {dataset}", hopgrad, "train", dataset, *train)
        # PyTorch Geometric computes every row, so --all-rows compares equal work.
        hopgrad_runs[dataset] = runner.run_step(
            f"epoch on {dataset}, all rows", hopgrad, "train", dataset, *train, "--all-rows"
        )
    if not importlib.util.find_spec("torch_geometric"):
        return runner.record_step(
            "PyG epochs", "skipped", reason="torch_geometric is not installed"
        )
    python = [sys.executable, "-W", "ignore"]
    for mode, flags in BASELINE_MODES.items():
        for dataset, run in hopgrad_runs.items():
            if not run:
                continue
            command = [*python, BASELINE_SCRIPT, directory, json.dumps(run), "--seconds", "2"]
            name = f"PyG epoch on {dataset}, {mode}"
            if result := runner.run_step(name, *command, *flags, timeout=70, optional=bool(flags)):
                ratio = result["epoch_ms"] / run["epoch_ms"]
                runner.speed_ups[dataset] = min(ratio, runner.speed_ups.get(dataset, ratio))
    return runner.save_report()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hopgrad", type=Path, default=ROOT / "bin" / "hopgrad")
    parser.add_argument("--check", type=Path, default=ROOT / "bin" / "hopgrad-gpu-check")
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--small", action="store_true", help="tiny sizes, no real data or deadline")
    arguments = parser.parse_args()
    hopgrad, check = arguments.hopgrad.resolve(), arguments.check.resolve()
    sizes = ["--small"] if arguments.small else []

    runner = StepRunner(arguments.out, has_deadline=not arguments.small)
    if not runner.run_step("device", check, "device", optional=True):
        print("0 passed, 0 failed, 1 skipped")
        return 77
    listing = json.loads(subprocess.check_output([hopgrad, "datasets", "--json"]))
    present = {dataset["name"] for dataset in listing["datasets"] if dataset["present"]}
    datasets = [] if arguments.small else [name for name in ("cora", "pubmed") if name in present]

    runner.run_step("ops", check, "ops", *sizes)
    for dataset in datasets or ["sample"]:
        runner.run_step(f"training on {dataset}", check, "training", "--data", dataset, *sizes)
    runner.run_step("kernel timings", check, "kernels", *sizes)
    if not arguments.small:
        check_under_sanitizer(runner, check)
    if len(datasets) < 2:
        runner.record_step("epochs", "skipped", reason="requires Cora and Pubmed in $HOPGRAD_DATA")
    else:
        time_epochs(runner, hopgrad, datasets, Path(listing["folder"]) / "planetoid")

    for dataset, ratio in runner.speed_ups.items():
        print(f"A MAGCN epoch on all rows of {dataset} is {ratio:.1f}× as fast as PyG's best")
    counts = Counter(step["status"] for step in runner.steps.values())
    print(f"Wrote {arguments.out}")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())

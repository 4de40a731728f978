"""Times a command alone and as concurrent processes, with all threads and with one."""

import argparse
import resource
import statistics
import subprocess
import time
from pathlib import Path

COMMANDS = ["train cora", "train pubmed --preset paper --epochs 200", "link pubmed"]


def time_processes(command: list[str], process_count: int) -> tuple[float, float]:
    """Returns the elapsed seconds, and the CPU seconds of all processes together."""

    def get_cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, cpu_start = time.perf_counter(), get_cpu_seconds()
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(process_count)]
    if any([process.wait() for process in processes]):  # noqa: C419 (waits for every process)
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, get_cpu_seconds() - cpu_start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hopgrad", type=Path, help="the hopgrad program")
    parser.add_argument("--processes", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Command | Processes | Elapsed (s) | With one thread (s) | CPU time ratio |")
    print("|---|---|---|---|---|")
    for subcommand in COMMANDS:
        command = [str(arguments.hopgrad), *subcommand.split(), "--quiet"]
        for process_count in arguments.processes:
            samples = [
                time_processes(command, process_count)
                + time_processes([*command, "--threads=1"], process_count)
                for _ in range(arguments.repeats)
            ]
            elapsed, cpu, serial, serial_cpu = map(statistics.median, zip(*samples, strict=True))
            times = f"{elapsed:.2f} | {serial:.2f} | {cpu / serial_cpu:.2f}"
            print(f"| `{subcommand}` | {process_count} | {times} |", flush=True)


if __name__ == "__main__":
    main()

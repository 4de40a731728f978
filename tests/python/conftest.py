import json
import os
import random
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("HOPGRAD_BUILD", ROOT / "build")).resolve()


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """The working directory, with the files that the manual speaks of."""
    draw = random.Random(0)
    nodes = ["account,balance,colour,risk"]
    edges = ["from,to,weight"]
    for i in range(150):
        risk = "" if i % 7 == 6 else ("low", "high")[i % 2]
        colour = draw.choice(["red", "blue", ("red", "blue")[i % 2], ""])
        nodes.append(f"u{i},{1000 * (i % 2 + draw.random()):.2f},{colour},{risk}")
        edges += [f"u{i},u{2 * draw.randrange(75) + i % 2},{draw.randint(1, 9)}" for _ in range(3)]
    for name in ("accounts.csv", "accounts2.csv"):
        (tmp_path / name).write_text("\n".join(nodes) + "\n")
    for name in ("transfers.csv", "tomorrow.csv", "friends.csv", "edges.csv"):
        (tmp_path / name).write_text("\n".join(edges) + "\n")
    (tmp_path / "build").symlink_to(BUILD)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(directory):
    def run(arguments):
        words = [BUILD / "hopgrad", *arguments.split(), "--json", "--quiet"]
        return json.loads(subprocess.check_output(words))

    return run


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")

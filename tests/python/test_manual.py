"""Runs the manual's commands and Python, and follows its links."""

import re
import shutil
import subprocess
from importlib.metadata import version

import hopgrad
import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("build/")]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda p: p.name
)
def test_examples_run(page, cli):
    code = "".join(blocks(page, "python"))
    for dataset in cli("datasets")["datasets"]:
        if not dataset["present"] and dataset["name"] in code + " ".join(commands(page)):
            pytest.skip(f"{dataset['name']} is not in HOPGRAD_DATA")
    if "--device cuda" in " ".join(commands(page)) and not shutil.which("nvidia-smi"):
        pytest.skip("there is no GPU")
    for command in commands(page):
        result = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert result.returncode == 0, (command, result.stderr)
    exec(code, {})


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                anchors = [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
                assert anchor in anchors, (page.name, path, anchor)


def test_the_wheel_has_the_version_of_the_library():
    assert version("hopgrad") == hopgrad.__version__

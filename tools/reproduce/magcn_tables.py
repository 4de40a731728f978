"""The tables about node classification."""

import csv
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from runner import Cell, Result, Runner, format_table

PLANETOID = ["cora", "citeseer", "pubmed"]
HEADER = ["", "Cora", "Citeseer", "Pubmed"]
PAPER = ["--preset", "paper"]
OTHER_GRAPHS = {
    "amazon_photo": [],
    "facebook": ["--label", "page_type"],
    "actor": [],
    "tolokers": [],
}
ABLATIONS = [
    "--squash",
    "--no-own-capsule",
    "--no-residual",
    "--no-skip",
    "--smoothing 1",
    "--no-encode",
    "--consistency 0",
    "--hop-decay 0",
    "--node-dropout 0",
    "--no-calibrate",
    "--routing add",
]


def format_score(result: Result, subset: str = "test") -> str:
    key = f"{subset}_auroc" if result[f"{subset}_auroc"] else f"{subset}_accuracy"
    return f"{100 * result[key]:.1f} ± {100 * result[key + '_std']:.1f}"


class MagcnTables:
    def __init__(self, runner: Runner, runs: int) -> None:
        self.runner, self.runs = runner, runs
        self.data_directory = Path(runner.run("datasets")["folder"])

    def compute_cell(self, *arguments: object, runs: int = 0, paper: str = "") -> str:
        score = format_score(self.runner.run("train", *arguments, "--runs", runs or self.runs))
        return f"{score} ({paper})" if paper else score

    def make_row(
        self, name: str, flags: Sequence[object], paper: Sequence[str] = ("", "", "")
    ) -> list[Cell]:
        compute = self.compute_cell
        pairs = zip(PLANETOID, paper, strict=False)
        return [name, *(partial(compute, data, *flags, paper=score) for data, score in pairs)]

    def get_graph_arguments(self, name: str) -> list[object]:
        """Returns the arguments that load a local graph, or [] if its directory is missing."""
        directory = self.data_directory / name
        return [directory, *OTHER_GRAPHS[name]] if directory.exists() else []

    def build_default_table(self) -> str:
        graphs: dict[str, list[object]] = {name: [name] for name in PLANETOID}
        for name in OTHER_GRAPHS:
            if arguments := self.get_graph_arguments(name):
                graphs[name] = [*arguments, "--shares", "15,5,80"]
        cells = [partial(self.compute_cell, *arguments) for arguments in graphs.values()]
        return format_table("The default", list(graphs), [cells])

    def build_tuning_table(self) -> str:
        directory = self.runner.directory / "tuned"
        trial_counts = {"pubmed": 15, "cora": 40, "citeseer": 40}
        cells = [
            partial(self.compute_cell, name, "--tune", n, "--no-report", "--out", directory / name)
            for name, n in trial_counts.items()
        ]
        header = [f"{name}, {n} trials" for name, n in trial_counts.items()]
        return format_table("Tuning", header, [cells])

    def build_paper_table(self) -> str:
        rows = [
            self.make_row("MAGCN", PAPER, ["83.8", "73.3", "79.6"]),
            self.make_row("`--routing global`", [*PAPER, "--routing", "global"]),
            self.make_row(
                "`--routing add`", [*PAPER, "--routing", "add"], ["82.6", "72.3", "79.0"]
            ),
            self.make_row("`--hops 2`", [*PAPER, "--hops", 2], ["83.4", "72.6", "79.2"]),
            self.make_row("`--hops 4`", [*PAPER, "--hops", 4], ["83.6", "72.8", "79.5"]),
            self.make_row("GAT", [*PAPER, "--model", "gat"], ["83.0", "72.5", "79.0"]),
            self.make_row("GCN", [*PAPER, "--model", "gcn"], ["81.5", "70.3", "79.0"]),
            self.make_row("MLP", [*PAPER, "--model", "mlp"]),
        ]
        return format_table("Published hyperparameters", HEADER, rows)

    def build_heads_table(self) -> str:
        rows = [
            self.make_row(f"{n} × {64 // n}", [*PAPER, "--heads", n, "--width", 64 // n], [score])
            for n, score in {1: "83.5", 2: "83.6", 4: "83.4"}.items()
        ]
        return format_table("Attention heads", ["Heads × width", "Cora"], rows)

    def build_citeseer_table(self) -> str:
        def compute_validation_cell(flags: str) -> str:
            arguments = ["citeseer", *PAPER, *flags.split(), "--runs", self.runs]
            return format_score(self.runner.run("train", *arguments), "validation")

        changes = [
            "",
            "--scaling none",
            "--weight-decay 0.01",
            "--calibrate",
            "--no-squash",
            "--residual",
            "--residual --hop-decay 0.5",
            "--residual --hop-decay 0.5 --no-squash --weight-decay 0.01",
        ]
        rows: list[list[Cell]] = [
            [f"`{flags}`" if flags else "None", partial(compute_validation_cell, flags)]
            for flags in changes
        ]
        return format_table("The preset on Citeseer", ["Change", "Validation accuracy"], rows)

    def write_development_split(self, name: str) -> list[object]:
        """Writes the public split with its unused nodes as test nodes. Returns its arguments."""
        directory = self.runner.get_cache_path([name], "")
        self.runner.run("train", name, "--model", "mlp", "--epochs", 1, "--out", directory)
        with (directory / "predictions.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["split"] != "test"]
        lines = (f"{row['id']},{row['split'] or 'test'}\n" for row in rows)
        (directory / "development.csv").write_text("id,split\n" + "".join(lines), encoding="utf-8")
        return [name, "--split", directory / "development.csv"]

    def build_ablation_table(self) -> str:
        graphs = {name: self.write_development_split(name) for name in PLANETOID}
        for name in ("actor", "amazon_photo"):
            if arguments := self.get_graph_arguments(name):
                graphs[name] = [*arguments, "--shares", "15,5,30", "--seed", 100]
        rows: list[list[Cell]] = []
        for flags in ["", *ABLATIONS]:
            cells = [
                partial(self.compute_cell, *arguments, *flags.split(), runs=2)
                for arguments in graphs.values()
            ]
            rows.append([f"`{flags}`" if flags else "None", *cells])
        return format_table("Ablation", ["Change", *graphs], rows)

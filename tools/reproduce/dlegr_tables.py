"""The tables about embeddings and links, all with `--preset paper`."""

from functools import partial

from runner import Cell, Result, Runner, format_table

GRAPHS = ["cora", "ppi", "wiki", "wikipedia", "blogcatalog"]
SWEEPS: dict[str, list[float]] = {
    "--orders": [1, 2, 3, 5, 6],
    "--epsilon": [0.2, 0.5, 1, 2],
    "--depth": [3, 4, 5],
}


class DlegrTables:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    def embed_graph(self, graph: str, *flags: object) -> Result:
        output_path = self.runner.get_cache_path([graph, *flags], ".npy")
        return self.runner.run("embed", graph, "--preset", "paper", *flags, "--out", output_path)

    def format_f1(self, graph: str, train_fractions: str, *flags: object) -> str:
        embeddings = self.embed_graph(graph, *flags)["out"]
        scores = self.runner.run("evaluate", embeddings, graph, "--shares", train_fractions)[
            "scores"
        ]
        return " | ".join(f"{100 * s['micro_f1']:.1f} / {100 * s['macro_f1']:.1f}" for s in scores)

    def build_warm_start_table(self) -> str:
        def format_cells(graph: str) -> str:
            # --warm-start is redundant, but avoids a cached time from a concurrent run.
            warm, cold = (
                self.embed_graph(graph, flag)["seconds"] for flag in ("--warm-start", "--cold")
            )
            scores = (self.format_f1(graph, "0.5", flag) for flag in ("--warm-start", "--cold"))
            return f"{warm:.2f} | {cold:.2f} | " + " | ".join(scores)

        rows: list[list[Cell]] = [[graph, partial(format_cells, graph)] for graph in GRAPHS[:3]]
        return format_table(
            "Warm starts", ["", "Warm (s)", "Cold (s)", "Warm F1", "Cold F1"], rows, timed=True
        )

    def build_fractions_table(self) -> str:
        rows: list[list[Cell]] = [
            [graph, partial(self.format_f1, graph, "0.1,0.3,0.5,0.7,0.9")] for graph in GRAPHS
        ]
        return format_table("Training fractions", ["", "10%", "30%", "50%", "70%", "90%"], rows)

    def build_links_table(self) -> str:
        def format_scores(graph: str) -> str:
            result = self.runner.run("link", graph, "--preset", "paper", "--scorer", "hadamard")
            return " | ".join(
                f"{100 * result[key]:.1f}" for key in ("auroc", "average_precision", "f_score")
            )

        rows: list[list[Cell]] = [[graph, partial(format_scores, graph)] for graph in GRAPHS]
        return format_table("Links", ["", "AUROC", "Average precision", "F-score"], rows)

    def build_sweeps_table(self) -> str:
        rows: list[list[Cell]] = [
            [
                f"`{flag} {value}`",
                *(partial(self.format_f1, graph, "0.5", flag, value) for graph in GRAPHS[:3]),
            ]
            for flag, values in SWEEPS.items()
            for value in values
        ]
        return format_table("Hyperparameter sweeps", ["Change", *GRAPHS[:3]], rows)

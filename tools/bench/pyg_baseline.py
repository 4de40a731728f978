"""Times hopgrad's models, implemented efficiently with PyTorch Geometric's standard operations.

Features stay sparse, sparse transposes are built once, Adam is fused, and nothing is prepared
inside the timed loop. An epoch is one training step and one validation pass, as in hopgrad. The
settings come from hopgrad's own JSON, so both sides train the same model. Prints one JSON object.
"""

# PyTorch is not installed for linting, so its classes and decorators have the type Any.
# mypy: allow-subclassing-any, allow-untyped-decorators

import argparse
import json
import statistics
import time
from typing import Any

import torch
import torch_geometric
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.io import read_planetoid_data
from torch_geometric.nn import GATConv, GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops, scatter, softmax

Settings = dict[str, Any]
WARM_UP_EPOCHS = 4  # torch.compile compiles during these epochs


class CachedTranspose(torch.autograd.Function):
    """matrix @ dense, without the transposition that PyTorch repeats in every backward pass."""

    @staticmethod
    def forward(context: Any, dense: Tensor, matrix: Tensor, transposed: Tensor | None) -> Tensor:
        context.transposed = transposed
        return matrix @ dense

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed @ gradient.contiguous(), None, None


class SparseOperand:
    def __init__(self, coo: Tensor) -> None:
        coo = coo.coalesce()
        entry_indices = torch.arange(coo.values().numel(), device=coo.device)
        flipped = torch.sparse_coo_tensor(coo.indices().flip(0), entry_indices, coo.shape[::-1])
        self.matrix = coo.to_sparse_csr()
        self.order = flipped.coalesce().values()
        self.transposed = coo.t().coalesce().to_sparse_csr()
        # MKL requires 32-bit indices; PyTorch would otherwise convert them on every call.
        self.matrix, self.transposed = (
            torch.sparse_csr_tensor(
                m.crow_indices().int(), m.col_indices().int(), m.values(), m.shape
            )
            for m in (self.matrix, self.transposed)
        )

    @staticmethod
    def replace_values(pattern: Tensor, values: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(
            pattern.crow_indices(), pattern.col_indices(), values, pattern.shape
        )

    @torch.compiler.disable
    def multiply(self, dense: Tensor, dropout: float = 0.0) -> Tensor:
        if dropout == 0:
            return CachedTranspose.apply(dense, self.matrix, self.transposed)
        values = functional.dropout(self.matrix.values(), dropout)
        transposed = self.replace_values(self.transposed, values.index_select(0, self.order))
        return CachedTranspose.apply(dense, self.replace_values(self.matrix, values), transposed)


def make_glorot_parameter(*shape: int) -> nn.Parameter:
    weight = nn.Parameter(torch.empty(shape))
    torch_geometric.nn.inits.glorot(weight)
    return weight


class Model(nn.Module):
    """The models' base class: holds the edges with self-loops, and computes dropout(X) W."""

    def __init__(self, x: Tensor, edges: Tensor, settings: Settings) -> None:
        super().__init__()
        self.node_count, self.dropout_rate = len(x), settings["dropout"]
        self.hidden_width = settings.get("heads", 1) * settings["width"]
        self.edges = add_self_loops(edges, num_nodes=self.node_count)[0]
        self.features = x if settings["dense_features"] else SparseOperand(x.to_sparse())
        self.weight = make_glorot_parameter(x.shape[1], self.hidden_width)

    def project_features(self) -> Tensor:
        if isinstance(self.features, SparseOperand):
            return self.features.multiply(self.weight, self.dropout_rate if self.training else 0.0)
        return self.apply_dropout(self.features) @ self.weight

    def apply_dropout(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.dropout_rate, self.training)

    def build_square_matrix(self, edges: Tensor, values: Tensor) -> Tensor:
        return torch.sparse_coo_tensor(edges, values, (self.node_count, self.node_count)).coalesce()

    def get_decayed_parameters(self) -> list[nn.Parameter]:
        return list(self.parameters())


class Magcn(Model):
    def __init__(self, x: Tensor, edges: Tensor, class_count: int, settings: Settings) -> None:
        super().__init__(x, edges, settings)
        self.iterations = settings["iterations"]
        self.target_weights = make_glorot_parameter(settings["heads"], settings["width"])
        self.source_weights = make_glorot_parameter(settings["heads"], settings["width"])
        self.capsules = make_glorot_parameter(
            settings["hops"], self.hidden_width, self.hidden_width
        )
        self.classify = GCNConv(self.hidden_width, class_count, cached=True)
        reachable = step = self.build_square_matrix(self.edges, x.new_ones(self.edges.shape[1]))
        self.masks = [reachable.indices()]
        for _ in range(settings["hops"] - 1):
            reachable = (reachable @ step).coalesce()
            self.masks.append(reachable.indices())

    @staticmethod
    def squash(z: Tensor) -> Tensor:
        squared = (z * z).sum(-1, keepdim=True)
        return z * (torch.sqrt(squared + 1e-12) / (1 + squared))

    def forward(self) -> Tensor:
        x = self.project_features().view(self.node_count, *self.target_weights.shape)
        s, t = (x * self.target_weights).sum(-1), (x * self.source_weights).sum(-1)
        hops = []
        for row, column in self.masks:
            scores = functional.leaky_relu(s.index_select(0, row) + t.index_select(0, column), 0.2)
            weights = self.apply_dropout(softmax(scores, row, num_nodes=self.node_count))
            messages = weights[..., None] * x.index_select(0, column)
            hops.append(scatter(messages, row, dim_size=self.node_count).flatten(1))
        children = self.apply_dropout(functional.elu(torch.stack(hops))) @ self.capsules
        with torch.no_grad():
            routing_logits = children.new_zeros(len(hops), self.node_count, 1)
            for _ in range(self.iterations - 1):
                parent = self.squash((routing_logits.softmax(0) * children).sum(0))
                routing_logits = routing_logits + (parent * children).sum(-1, keepdim=True)
        parent = self.squash((routing_logits.softmax(0) * children).sum(0))
        return self.classify(self.apply_dropout(parent), self.edges)


class Gat(Model):
    def __init__(self, x: Tensor, edges: Tensor, class_count: int, settings: Settings) -> None:
        super().__init__(x, edges, settings)
        shared = {"dropout": self.dropout_rate, "add_self_loops": False}
        self.first = GATConv(self.hidden_width, settings["width"], settings["heads"], **shared)
        self.first.lin = nn.Identity()  # project_features() replaces it, with sparse features
        self.second = GATConv(self.hidden_width, class_count, **shared)

    def forward(self) -> Tensor:
        hidden = functional.elu(self.first(self.project_features(), self.edges))
        return self.second(self.apply_dropout(hidden), self.edges)


class Gcn(Model):
    """GCNConv's arithmetic as sparse products, which is faster than GCNConv itself."""

    def __init__(self, x: Tensor, edges: Tensor, class_count: int, settings: Settings) -> None:
        super().__init__(x, edges, settings)
        self.normalised_adjacency = SparseOperand(
            self.build_square_matrix(*gcn_norm(edges, num_nodes=self.node_count))
        )
        self.second = make_glorot_parameter(self.hidden_width, class_count)

    def forward(self) -> Tensor:
        hidden = self.normalised_adjacency.multiply(self.project_features()).relu()
        return self.normalised_adjacency.multiply(self.apply_dropout(hidden) @ self.second)

    def get_decayed_parameters(self) -> list[nn.Parameter]:
        return [self.weight]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", help="the directory of the Planetoid files")
    parser.add_argument(
        "run", type=json.loads, help="the JSON of a `hopgrad train` run to replicate"
    )
    parser.add_argument("--seconds", type=float, default=5, help="the minimum timed duration")
    parser.add_argument("--compile", metavar="MODE", help="a mode of torch.compile")
    parser.add_argument("--dense-features", action="store_true")
    arguments = parser.parse_args()
    run = arguments.run
    settings = run["settings"] | {"dense_features": arguments.dense_features}
    torch.set_num_threads(run["threads"])
    torch.manual_seed(0)

    data = read_planetoid_data(arguments.directory, run["dataset"]).to(run["device"])
    if settings["scaling"] != "none":
        data.x = functional.normalize(data.x, p=2 if settings["scaling"] == "unit-length" else 1)
    model_class = {"magcn": Magcn, "gat": Gat, "gcn": Gcn}[run["model"]]
    model = model_class(data.x, data.edge_index, int(data.y.max()) + 1, settings).to(run["device"])
    del data.x
    decayed_parameters = model.get_decayed_parameters()
    other_parameters = [
        p for p in model.parameters() if all(p is not q for q in decayed_parameters)
    ]
    groups = [
        {"params": decayed_parameters, "weight_decay": settings["weight_decay"]},
        {"params": other_parameters},
    ]
    optimiser = torch.optim.Adam(groups, settings["learning_rate"], fused=True)
    logits = torch.compile(model, mode=arguments.compile) if arguments.compile else model
    training, validation = (mask.nonzero()[:, 0] for mask in (data.train_mask, data.val_mask))
    training_labels, validation_labels = data.y[training], data.y[validation]

    def run_epoch() -> tuple[float, float]:
        start = time.perf_counter()
        model.train()
        torch.compiler.cudagraph_mark_step_begin()  # a CUDA graph may now overwrite its outputs
        functional.cross_entropy(logits()[training], training_labels).backward()
        optimiser.step()
        optimiser.zero_grad()
        model.eval()
        torch.compiler.cudagraph_mark_step_begin()
        with torch.no_grad():
            loss = functional.cross_entropy(logits()[validation], validation_labels).item()
        return time.perf_counter() - start, loss

    losses = [run_epoch()[1] for _ in range(WARM_UP_EPOCHS)]
    durations: list[float] = []
    while len(durations) < 5 or sum(durations) < arguments.seconds:
        seconds, loss = run_epoch()
        durations.append(seconds)
        losses.append(loss)
    result = {
        "epoch_ms": 1000 * statistics.median(durations),
        "validation_loss": min(losses),
        "versions": f"PyTorch {torch.__version__}, PyTorch Geometric {torch_geometric.__version__}",
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()

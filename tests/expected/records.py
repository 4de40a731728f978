"""What the scripts in this folder share. tests/support/expected.hpp reads their records."""

import json
from pathlib import Path

import torch

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)


def record(inputs, result, transposed=()):
    """The inputs, the result, and the gradients of sum(result[i] * cos(i)).

    `transposed` numbers the inputs that PyTorch stores as [outputs, inputs].
    """
    weights = torch.arange(result.numel()).double().cos()
    gradients = torch.autograd.grad((result.flatten() * weights).sum(), inputs)

    def flat(tensors):
        return [(x.T if i in transposed else x).flatten().tolist() for i, x in enumerate(tensors)]

    outcome = [result.flatten().tolist(), *flat(gradients)]
    return {
        "inputs": flat(inputs),
        "outcome": [[float(f"{x:.13g}") for x in part] for part in outcome],
    }


def save(name, records):
    lines = (
        f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in records.items()
    )
    Path(__file__).with_name(f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

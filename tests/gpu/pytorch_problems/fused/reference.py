import torch


def run(x: torch.Tensor) -> torch.Tensor:
    return x * torch.sigmoid(x) + 1

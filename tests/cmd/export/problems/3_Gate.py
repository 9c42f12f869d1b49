import torch
from torch import nn

rows, width = 8, 96


class Model(nn.Module):
    """Gates its input, in one pass, except for the sigmoid."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.parts = nn.ModuleList([nn.PReLU(width)])
        self.bias = nn.Parameter(torch.randn(width))
        super(Model, self).train(False)

    def forward(
        self,
        x: torch.Tensor,
        shift: float,
        mode: str,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The forward pass, except
for nothing."""  # fmt: skip
        gated = self.parts[0](x + self.bias)
        return gated, (torch.sigmoid if mode == "soft" else torch.sign)(gated) + shift


def get_inputs() -> list[object]:
    return [torch.randn(rows, width), 0.25, "soft"]


def get_init_inputs() -> list[int]:
    return [width]

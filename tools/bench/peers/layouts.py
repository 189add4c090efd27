"""The memory layouts in which PyTorch was measured to run the convolutions fastest."""

import functools

import torch
from network import Network
from torch import Tensor, nn
from torch.nn import functional


def _pointwise(layer: nn.Conv1d, x: Tensor) -> Tensor:
    return functional.linear(x.mT, layer.weight.squeeze(2), layer.bias).mT


def _depthwise(layer: nn.Conv1d, x: Tensor) -> Tensor:
    image = x.unsqueeze(2).contiguous(memory_format=torch.channels_last)
    taps, padding = layer.weight.unsqueeze(2), (0, layer.padding[0])
    return functional.conv2d(image, taps, layer.bias, 1, padding, 1, layer.groups).squeeze(2)


def use_channels_last(network: Network) -> None:
    """All but the Conformer's front end, whose backward pass would take twice as long."""
    if not network.is_conformer:
        network.parts.encoder_embed.to(memory_format=torch.channels_last)
    for layer in network.parts.encoder.modules():
        if isinstance(layer, nn.Conv1d):
            layer.forward = functools.partial(
                _pointwise if layer.groups == 1 else _depthwise, layer
            )

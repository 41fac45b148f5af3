# SPDX-License-Identifier: LGPL-2.1-or-later
"""The network that is distilled: in floating point, then in integers, and its file."""
import hashlib
import re
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
import torch.nn.functional as F
from torch import Tensor, nn

INPUTS = 24  # The luma and chroma of 4x4 pixels.
MAX_ACTIVATION = 127
MAX_WEIGHT = 63
# AVX2 adds the products of one kernel row and 16 channels in two lanes of 16 bits. The weights of
# one sign that meet in a lane may add up to this, less what rounding can add.
MAX_LANE_WEIGHT = 32767 // MAX_ACTIVATION - 12


def levels() -> Tensor:
    """The input for each value of luma and of chroma. A logarithm turns dim light into an offset,
    which filters ignore more easily than a factor."""
    values = torch.arange(256.)
    luma = torch.stack([values * 5 // 4, values * 5 // 8 + 21, values * 9 // 32 + 56]).amin(0)
    colour = values - 128
    return torch.stack([luma, 64 + (colour + 3 * colour.clamp(-42, 42)) // 4])


def arrange(table: Tensor, luma: Tensor, chroma: Tensor) -> Tensor:
    """The first layer's input: 16 of luma, then four pairs of Cb and Cr, both row by row."""
    luma, chroma = (row[plane.round().clamp(0, 255).long()]
                    for row, plane in zip(table, (luma, chroma)))
    pairs = F.pixel_unshuffle(chroma, 2).unflatten(1, (2, 4)).transpose(1, 2).flatten(1, 2)
    return torch.cat([F.pixel_unshuffle(luma, 4), pairs], 1)


def rounded(x: Tensor) -> Tensor:
    return x + (x.round() - x).detach()


def convolve(x: Tensor, weight: Tensor, stride: int) -> Tensor:
    """Repeats the edge, so that a picture's border looks like no feature."""
    if weight.shape[-1] == 3:
        x = torch.cat([x[:, :, :1], x, x[:, :, -1:]], 2)
        x = torch.cat([x[..., :1], x, x[..., -1:]], 3)
    return F.conv2d(x, weight, stride=stride)


class Layer(nn.Module):
    """A convolution with ReLU, from text such as "3 48+": 3x3, to 48 channels, plus its input.
    "2/2 96" is 2x2 with a stride of 2."""

    def __init__(self, text: str, inputs: int):
        super().__init__()
        match = re.fullmatch(r"(1|3|2/2) (\d+)(\+?)", text.strip())
        if not match:
            raise SystemExit(f'"{text}" is no layer such as "1 64", "3 64+" or "2/2 96"')
        self.size, self.stride = int(match[1][0]), 2 if match[1] == "2/2" else 1
        self.channels, self.shortcut = int(match[2]), bool(match[3])
        weight = F.normalize(torch.randn(self.channels, inputs * self.size ** 2), dim=1)
        self.weight = nn.Parameter(weight.view(self.channels, inputs, self.size, self.size))
        self.norm = nn.BatchNorm2d(self.channels, momentum=.05)
        nn.init.constant_(self.norm.weight, .4 if self.shortcut else 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(convolve(x, self.weight, self.stride))
        return F.relu(y + x if self.shortcut else y)


class IntegerLayer(nn.Module):
    """A Layer on whole numbers. One of them stands for `unit` in its output, and a whole input x
    stands for x * input_unit + input_zero."""

    def __init__(self, layer: Layer, input_unit: Tensor, input_zero: float, unit: Tensor):
        super().__init__()
        self.size, self.stride, self.channels = layer.size, layer.stride, layer.channels
        self.shortcut, self.input_unit, self.unit = layer.shortcut, input_unit, unit
        self.centre = -input_zero / input_unit.view(1, -1, 1, 1)
        norm = layer.norm
        assert norm.running_var is not None and norm.running_mean is not None
        self.gain = (norm.weight / (norm.running_var + norm.eps).sqrt() / unit).detach()
        self.weight = nn.Parameter(layer.weight.detach().clone())
        self.bias = nn.Parameter((norm.bias - norm.running_mean * self.gain * unit).detach())

    def lane_weight(self, weights: Tensor) -> Tensor:
        """For each output, the largest sum of weights of one sign that AVX2 adds in one lane."""
        padded = F.pad(weights, (0, 0, 0, 0, 0, -weights.shape[1] % 16))
        lanes = padded.unflatten(1, (-1, 4, 2, 2))
        return torch.maximum(*(signed.relu().sum((2, 4, 6)).amax((1, 2, 3))
                               for signed in (lanes, -lanes)))

    def integers(self) -> tuple[Tensor, Tensor, Tensor]:
        """The weights, biases and scales."""
        weight = self.weight * self.gain.view(-1, 1, 1, 1) * self.input_unit.view(1, -1, 1, 1)
        with torch.no_grad():
            scale = torch.maximum(weight.abs().amax((1, 2, 3)) / MAX_WEIGHT,
                                  self.lane_weight(weight) / MAX_LANE_WEIGHT)
            scale = scale.clamp(min=1e-5)
        weight = rounded(weight / scale.view(-1, 1, 1, 1))
        bias = self.bias / self.unit / scale - (weight * self.centre).sum((1, 2, 3))
        return weight, rounded(bias), scale

    def forward(self, x: Tensor) -> Tensor:
        weight, bias, scale = self.integers()
        y = rounded((convolve(x, weight, self.stride) + bias.view(-1, 1, 1)) * scale.view(-1, 1, 1))
        return (y + x if self.shortcut else y).clamp(0, MAX_ACTIVATION)


class Student(nn.Module):
    def __init__(self, shape: str):
        super().__init__()
        layers: list[Layer] = []
        for text in shape.split(","):
            layers.append(Layer(text, layers[-1].channels if layers else INPUTS))
        halvings = [i for i, layer in enumerate(layers) if layer.stride == 2]
        if len(halvings) != 2:
            raise SystemExit(f'"{shape}" needs two layers of 2/2, for cells of 16 pixels')
        self.early = halvings[1] - 1  # The last layer with cells of 8 pixels.
        # Classifiers ignore a feature's gain. Left free, it drifts until the feature is lost.
        # The bias stays free, or a channel of huge, rare values forms to do its job, and the other
        # channels' weights round to nothing beside it.
        layers[-1].norm.weight.requires_grad_(False)
        self.layers = nn.ModuleList(layers)
        self.is_rounded = False

    def forward(self, x: Tensor) -> list[Tensor]:
        """Each layer's output, in the units of floating point."""
        x = (x if self.is_rounded else x / 32 - 2).contiguous(memory_format=torch.channels_last)
        outputs = []
        for layer in self.layers:
            x = layer(x)
            outputs.append(x * layer.unit.view(-1, 1, 1) if self.is_rounded else x)
        return outputs

    @torch.no_grad()
    def round(self, x: Tensor) -> None:
        """Turns to integers, in units at which few of the crops `x` reach the limit anywhere."""
        units = [output.amax((2, 3)).quantile(.95, 0).clamp(min=.1) / MAX_ACTIVATION
                 for output in self.eval()(x)]
        # A shortcut adds whole numbers, so both of its ends have one unit.
        shortcuts = [i for i, layer in enumerate(self.layers) if layer.shortcut]
        for i in shortcuts + shortcuts[::-1]:
            units[i] = units[i - 1] = torch.maximum(units[i], units[i - 1])
        inputs = [torch.full((INPUTS,), 1 / 32, device=x.device)] + units
        self.layers = nn.ModuleList(IntegerLayer(layer, inputs[i], 0 if i else -2, units[i])
                                    for i, layer in enumerate(self.layers))
        self.is_rounded = True

    @torch.no_grad()
    def save(self, path: Path) -> None:
        weights, biases, scales = zip(*(layer.integers() for layer in self.layers))
        tensors = {
            "network.layers": np.array([(layer.size, layer.stride, layer.channels, layer.shortcut)
                                        for layer in self.layers], np.uint32),
            "network.biases": torch.cat(biases).round().int().cpu().numpy(),
            "network.scales": torch.cat(scales).cpu().numpy(),
            "network.weights": torch.cat([weight.permute(0, 2, 3, 1).flatten()
                                          for weight in weights]).round().char().cpu().numpy(),
        }
        raw = safetensors.numpy.save(tensors, {
            "format": "nbclassify-network", "version": "1",
            "network_layers": str(len(self.layers)), "checksum": "0" * 64})
        path.write_bytes(raw.replace(b"0" * 64, hashlib.sha256(raw).hexdigest().encode(), 1))

#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Distils networks for `nbclassify train --network` from a folder of photographs."""
import argparse
import contextlib
import time
from collections import deque
from pathlib import Path
from typing import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import Dinov2Model

from photos import CROP, Photos
from student import Student, arrange, levels

SHIPPED = {
    "net": "1 48,2/2 64,3 64+,2/2 128,3 128+,3 128+,1 192",
    "net-large": "1 48,3 48+,2/2 96,3 96+,2/2 160,3 160+,3 160+,3 160+,1 384,1 384+,1 256",
}
EARLY_BLOCK, BLOCKS = 2, (6, 9, 12)
EARLY_WEIGHT, LIGHT_WEIGHT = .1, .5  # Of those losses. The others have 1.
MUON_RATE, ADAM_RATE = .012, .004
# The teacher is dear, so each batch serves three times: at once, and this many batches later.
DELAYS = (0, 12, 24)
ROUNDED_SHARE, ROUNDED_RATE = .03, .01  # Of the time, at the end, and of the rates.


def standardize(x: Tensor) -> Tensor:
    return F.batch_norm(x, None, None, training=True)


class Teacher:
    """Gives the standardized tokens of some of its blocks, one for each cell of 16 pixels."""

    def __init__(self, name: str, blocks: list[int], photos: Photos):
        self.blocks = blocks
        self.type = torch.float16 if photos.device == "cuda" else torch.float32
        self.model = Dinov2Model.from_pretrained(name).to(photos.device, self.type).eval()
        self.width, depth = self.model.config.hidden_size, self.model.config.num_hidden_layers
        if not all(1 <= block <= depth for block in blocks):
            raise SystemExit(f"--blocks: the teacher has blocks 1 to {depth}")
        self.zero = torch.tensor([.485, .456, .406], device=photos.device).view(3, 1, 1)
        self.spread = torch.tensor([.229, .224, .225], device=photos.device).view(3, 1, 1)
        # The student cannot know where a cell lies, so the mean is taken for each place.
        sample = torch.cat([self.tokens(photos.crops()[0]) for _ in range(8)]).float()
        self.mean = sample.mean(0).to(self.type)
        self.deviation = sample[:, 1:].var(0).mean(0).sqrt().to(self.type)

    @torch.no_grad()
    def tokens(self, crops: Tensor) -> Tensor:
        side = CROP // 16 * self.model.config.patch_size
        pixels = (F.interpolate(crops, side, mode="bilinear") - self.zero) / self.spread
        states = self.model(pixels.to(self.type), output_hidden_states=True).hidden_states
        return torch.cat([F.layer_norm(states[block], (self.width,))
                          for block in (EARLY_BLOCK, *self.blocks)], 2)

    def answer(self, crops: Tensor) -> list[Tensor]:
        """The early block's cells, the other blocks' cells, and the crop as a whole."""
        tokens = (self.tokens(crops) - self.mean) / self.deviation
        early, cells = tokens[:, 1:, :self.width], tokens[:, 1:, self.width:]
        whole = torch.cat([cells.mean(1), tokens[:, 0, -self.width:]], 1)
        return [early.bfloat16(), cells.bfloat16(), standardize(whole.float())]


def orthogonalize(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1, by Newton-Schulz steps (Jordan et al., Muon, 2024)."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-9)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Pupil:
    """A student with its heads, its optimizers and its own stream on the GPU."""

    def __init__(self, shape: str, teacher: Teacher, device: str):
        width, n_blocks = teacher.width, len(teacher.blocks)
        self.student = Student(shape).to(device)
        early, last = (self.student.layers[i].channels for i in (self.student.early, -1))
        self.heads = nn.ModuleList([nn.Conv2d(early, width, 2, 2),
                                    nn.Linear(last, n_blocks * width),
                                    nn.Linear(last, (n_blocks + 1) * width)]).to(device)
        self.device = device
        self.rate, self.adam_rate = (torch.zeros((), device=device) for _ in range(2))
        self.losses = torch.zeros(4, device=device)
        self.stream = torch.cuda.Stream() if device == "cuda" else None
        self.prepare()

    def prepare(self) -> None:
        self.filters = [layer.weight for layer in self.student.layers]
        self.momenta = [torch.zeros_like(weight) for weight in self.filters]
        others = [value for value in self.student.parameters() if value.ndim == 1]
        self.adam = torch.optim.AdamW(others + list(self.heads.parameters()), self.adam_rate,
                                      (.9, .99), fused=True, capturable=self.device == "cuda")
        self.replay: Callable[[], None] | None = None

    def measure(self, x: Tensor, light: Tensor, early: Tensor, cells: Tensor,
                whole: Tensor) -> Tensor:
        with torch.autocast(self.device, torch.bfloat16, not self.student.is_rounded, False):
            outputs = self.student(x)
        last = outputs[-1].flatten(2).mT.float()
        # What a classifier gets: the root of a mean, of one cell or of many.
        of_cells = standardize((last + .05).sqrt().flatten(0, 1)).view_as(last)
        of_whole = standardize((last.mean(1) + .05).sqrt())
        with torch.autocast(self.device, torch.bfloat16, cache_enabled=False):
            guesses = (self.heads[0](outputs[self.student.early]).flatten(2).mT,
                       self.heads[1](of_cells))
        # A head can ignore features that tell of the light, but a classifier taught by day cannot.
        correlations = standardize(light).T @ of_whole / len(light)
        return torch.stack([EARLY_WEIGHT * F.mse_loss(guesses[0], early).float(),
                            F.mse_loss(guesses[1], cells).float(),
                            F.mse_loss(self.heads[2](of_whole), whole),
                            LIGHT_WEIGHT * correlations.square().sum(0).mean()])

    def learn(self, inputs: list[Tensor]) -> None:
        self.student.zero_grad()
        self.heads.zero_grad()
        losses = self.measure(*inputs)
        losses.sum().backward()
        with torch.no_grad():
            self.losses.lerp_(losses, .02)
            self.adam_rate.copy_(self.rate * ADAM_RATE)
            self.adam.step()
            for weight, momentum in zip(self.filters, self.momenta):
                momentum.lerp_(weight.grad, .05)
                update = orthogonalize(weight.grad.lerp(momentum, .95).flatten(1))
                rows = weight.flatten(1) - MUON_RATE * self.rate * update
                weight.copy_(F.normalize(rows, dim=1).view_as(weight))

    def step(self, inputs: list[Tensor], rate: float) -> None:
        """`inputs` must be the same tensors each time: a GPU replays the step as one graph."""
        if self.stream:
            self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream) if self.stream else contextlib.nullcontext():
            self.rate.fill_(rate)
            if self.replay:
                self.replay()
                return
            self.learn(inputs)
            if self.stream:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=self.stream):
                    self.learn(inputs)
                self.replay = graph.replay


def train(pupils: dict[str, Pupil], teacher: Teacher, photos: Photos, seconds: float,
          top_rate: float) -> None:
    """The rate rises for a moment, and then falls in a line to nothing."""
    inputs: list[Tensor] = []
    batches: deque[list[Tensor]] = deque(maxlen=max(DELAYS) + 1)
    table = levels().to(photos.device)
    start, done, steps, reported = 0., 0., 0, 0
    while done < 1:
        clean, compressed = photos.crops()
        batches.appendleft([clean, compressed, *teacher.answer(clean)])
        for delay in DELAYS:
            clean, compressed, *answers = batches[delay % len(batches)]
            luma, chroma, light = photos.spoil(clean, compressed)
            fresh = [arrange(table, luma, chroma), light, *answers]
            for pupil in pupils.values():
                if pupil.stream:
                    torch.cuda.current_stream().wait_stream(pupil.stream)
            inputs = inputs or [tensor.clone() for tensor in fresh]
            for old, new in zip(inputs, fresh):
                old.copy_(new)
            steps += 1
            for pupil in pupils.values():
                pupil.step(inputs, top_rate * min(steps / 100, 1) * (1 - done))
        start = start or time.monotonic()  # The first steps spend long on setting up.
        done = (time.monotonic() - start) / seconds
        if int(done * 5) > reported:
            reported = int(done * 5)
            for name, pupil in pupils.items():
                print(f"{name}: step {steps}, losses",
                      *(f"{loss:.3f}" for loss in pupil.losses.tolist()), flush=True)
    if photos.device == "cuda":
        torch.cuda.synchronize()


def distil(pupils: dict[str, Pupil], teacher: Teacher, photos: Photos, seconds: float,
           output: Path) -> None:
    train(pupils, teacher, photos, seconds * (1 - ROUNDED_SHARE), 1)
    luma, chroma, _ = photos.spoil(*photos.crops())
    torch.backends.cudnn.benchmark = False  # The rest is too short to repay it.
    for name, pupil in pupils.items():
        pupil.student.round(arrange(levels().to(photos.device), luma, chroma))
        pupil.student.save(output / f"{name}.nbn")  # In case the rest is cut short.
        pupil.prepare()
    train(pupils, teacher, photos, seconds * ROUNDED_SHARE, ROUNDED_RATE)
    for name, pupil in pupils.items():
        pupil.student.save(output / f"{name}.nbn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photographs, with no labels")
    parser.add_argument("output", type=Path, help="the folder for NAME.nbn")
    parser.add_argument("--shape", nargs=2, action="append", metavar=("NAME", "LAYERS"),
                        help=f"a network to make, such as net '{SHIPPED['net']}' "
                        "(default: the two that are shipped)")
    parser.add_argument("--teacher", default="facebook/dinov2-small", help="a name or a folder")
    parser.add_argument("--blocks", type=int, nargs="+", default=list(BLOCKS), metavar="N",
                        help="the teacher's blocks for the last layer (default: %(default)s)")
    parser.add_argument("--rare", default="", metavar="TEXT",
                        help="draw photographs less often if their path holds this")
    parser.add_argument("--minutes", type=float, default=8.5)
    parser.add_argument("--batch", type=int, default=256)
    options = parser.parse_args()

    options.output.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    photos = Photos(options.photos, options.rare, options.batch, device)
    teacher = Teacher(options.teacher, options.blocks, photos)
    pupils = {name: Pupil(shape, teacher, device)
              for name, shape in options.shape or SHIPPED.items()}
    distil(pupils, teacher, photos, options.minutes * 60, options.output)


if __name__ == "__main__":
    main()

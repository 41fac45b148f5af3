# SPDX-License-Identifier: LGPL-2.1-or-later
"""Random crops of photographs: clean for the teacher, and spoilt for the student."""
import io
import math
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor

SIDE = 256  # Of a stored photograph.
CROP = 160
# Full-range BT.601, without the offsets.
TO_YUV = [[.299, .587, .114], [-.168736, -.331264, .5], [.5, -.418688, -.081312]]


def read(path: Path) -> tuple[np.ndarray, float]:
    """The photograph and two compressed copies, squeezed into squares, and its aspect ratio."""
    dice = random.Random(path.name)
    image = Image.open(path).convert("RGB")
    ImageOps.exif_transpose(image, in_place=True)
    copies = [image.resize((SIDE, SIDE), Image.Resampling.LANCZOS)]
    # WebP is a video codec's key frame, with H.264's kind of prediction and deblocking.
    for codec in ("JPEG", "WEBP"):
        file = io.BytesIO()
        copies[0].save(file, codec, quality=dice.randint(15, 70))
        copies.append(Image.open(file).convert("RGB"))
    return np.array(copies), image.width / image.height


def mix_channels(matrix: Tensor, pictures: Tensor) -> Tensor:
    return (matrix @ pictures.flatten(2)).unflatten(2, pictures.shape[2:])


class Photos:
    def __init__(self, folder: Path, rare: str, batch: int, device: str):
        paths = sorted(path for path in folder.rglob("*")
                       if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".webp"))
        if not paths:
            raise SystemExit(f"{folder} holds no JPEG, PNG or WebP photographs")
        with ThreadPoolExecutor() as pool:
            pixels, aspects = zip(*pool.map(read, paths))
        self.batch, self.device = batch, device
        self.pixels = torch.from_numpy(np.stack(pixels)).to(device).permute(0, 1, 4, 2, 3)
        self.aspects = torch.tensor(aspects, device=device)
        self.chances = torch.tensor([.3 if rare and rare in str(path) else 1. for path in paths],
                                    device=device)
        self.to_yuv = torch.tensor(TO_YUV, device=device)
        self.to_rgb = self.to_yuv.inverse()
        self.across = torch.linspace(-1, 1, CROP, device=device).expand(CROP, CROP)
        steps = torch.arange(8., device=device)
        self.dct = F.normalize(torch.cos(steps[:, None] * (steps + .5) * math.pi / 8), dim=1)
        self.coarseness = 1 + (steps[:, None] + steps) / 3

    def between(self, low: float, high: float, channels: int = 1) -> Tensor:
        return torch.empty(self.batch, channels, 1, 1, device=self.device).uniform_(low, high)

    def factor(self, low: float, high: float, channels: int = 1) -> Tensor:
        return self.between(math.log(low), math.log(high), channels).exp()

    def sometimes(self, chance: float) -> Tensor:
        return (self.between(0, 1) < chance).float()

    def slope(self) -> Tensor:
        """A plane that rises in a random direction, from about -1 to 1."""
        angle = self.between(0, 2 * math.pi)
        return angle.cos() * self.across + angle.sin() * self.across.T

    def cut(self) -> Tensor:
        """Scaled, stretched, turned and mirrored crops, and their compressed copies: 6 channels."""
        which = torch.multinomial(self.chances, self.batch, replacement=True)
        copy = torch.randint(1, 3, which.shape, device=self.device)
        source = torch.cat([self.pixels[which, 0], self.pixels[which, copy]], 1) / 255
        angle = self.between(-1, 1) * (.15 + 3 * self.sometimes(.4))
        zoom = self.factor(.35, 1.7)
        stretch = self.factor(.85, 1.18) ** (1 + 4 * self.sometimes(.2))
        x = self.across * zoom * stretch * (1 - 2 * self.sometimes(.5))
        y = self.across.T * zoom / stretch
        aspect = self.aspects[which].view(-1, 1, 1, 1)
        grid = torch.cat([(x * angle.cos() - y * angle.sin()) / aspect.clamp(min=1),
                          (x * angle.sin() + y * angle.cos()) * aspect.clamp(max=1)], 1)
        grid += self.between(-1, 1, 2) * (1.1 - zoom).clamp(min=.2)
        return F.grid_sample(source, grid.permute(0, 2, 3, 1), padding_mode="reflection",
                             align_corners=False)

    def crops(self) -> tuple[Tensor, Tensor]:
        """RGB from 0 to 1: clean crops, and the same ones from compressed copies."""
        crops = self.cut()
        pasted = (self.slope() > self.between(-.4, .6)) & (self.slope() > self.between(-1, .2))
        share = torch.maximum(pasted * self.sometimes(.35),
                              self.between(0, .5) * self.sometimes(.1))
        crops = crops.lerp(crops.roll(1, 0), share)
        # Other hues and weaker colours stand in for what the photographs do not show.
        hue = (self.between(-math.pi, math.pi) * self.sometimes(.15)).flatten()
        saturation = (self.factor(.3, 1.3) ** self.sometimes(.4)).flatten()
        turn = torch.eye(3, device=self.device).repeat(self.batch, 1, 1)
        turn[:, 1, 1] = turn[:, 2, 2] = saturation * hue.cos()
        turn[:, 1, 2], turn[:, 2, 1] = -saturation * hue.sin(), saturation * hue.sin()
        clean, compressed = (mix_channels(self.to_rgb @ turn @ self.to_yuv, half).clamp(0, 1)
                             for half in crops.chunk(2, 1))
        return clean, compressed

    def quantize(self, plane: Tensor, step: Tensor) -> Tensor:
        """Rounds the cosine transform of each 8x8 block, as a codec does after the camera."""
        blocks = plane.unfold(2, 8, 8).unfold(3, 8, 8)
        steps = step[..., None, None] * self.coarseness
        rounded = (self.dct @ blocks @ self.dct.T / steps).round() * steps
        return (self.dct.T @ rounded @ self.dct).transpose(3, 4).reshape(plane.shape)

    def spoil(self, clean: Tensor, compressed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Luma and 4:2:0 chroma from 0 to 255, of crops as a poor camera in poor light has them,
        and numbers for that light: its strength, its two tints, night and noise."""
        spoilt = self.sometimes(.8)
        night = spoilt * self.sometimes(.3)
        rgb = clean.lerp(compressed, spoilt * self.sometimes(.4))
        blurred = F.avg_pool2d(rgb, 3, 1, 1, count_include_pad=False)
        rgb = rgb.lerp(blurred, self.between(-.6, 1) * spoilt * self.sometimes(.5)).clamp(0, 1)
        haze = self.between(0, .5) * spoilt * self.sometimes(.25)
        rgb = rgb ** (self.factor(.7, 1.5) ** spoilt) * (1 - haze) + haze * self.between(.3, .8)
        gain = self.factor(.35, 1.35) * self.factor(.5, 1) ** night * self.factor(.78, 1.28, 3)
        rgb = rgb * gain ** spoilt * (1 + self.slope() * self.between(0, .3) * spoilt)
        noise = self.between(0, 1) ** (2 - night) * spoilt * 10 / 255
        yuv = mix_channels(self.to_yuv, (rgb + torch.randn_like(rgb) * noise * (1 - night))
                           .clamp(0, 1)) * 255
        luma = yuv[:, :1] + torch.randn_like(yuv[:, :1]) * noise * night * 255
        luma = luma.lerp(self.quantize(luma, self.factor(2, 14)), spoilt * self.sometimes(.3))
        light = torch.cat([mix_channels(self.to_yuv, gain.log() * spoilt), night, noise], 1)
        return luma, F.avg_pool2d(yuv[:, 1:], 2) * (1 - night) + 128, light.flatten(1)

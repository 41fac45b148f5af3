"""For scale: a small convolutional network in ONNX Runtime, with one output for each tile.

It has 62,000 weights, which are random, and takes 0.5 billion multiplications a frame."""

import numpy as np
import onnxruntime

from graph import Graph
from peer import HEIGHT, N_CLASSES, WIDTH, Trial

CHANNELS = (6, 16, 32, 64, 64)


def network(g):
    random = np.random.default_rng(0)
    luma = g.SpaceToDepth(g.floats(g.Reshape("luma", [1, 1, HEIGHT, WIDTH])), blocksize=2)
    chroma = g.Transpose(g.Reshape("chroma", [1, HEIGHT // 2, WIDTH // 2, 2]), perm=[0, 3, 1, 2])
    layer = g.Concat(luma, g.floats(chroma), axis=1)
    for before, after in zip(CHANNELS, CHANNELS[1:]):
        layer = g.Relu(g.Conv(layer, random.normal(0, 0.05, (after, before, 3, 3)),
                              np.zeros(after), strides=[2, 2], pads=[1, 1, 1, 1]))
    return g.ArgMax(g.Conv(layer, random.normal(0, 0.05, (N_CLASSES, CHANNELS[-1], 1, 1))), axis=1)


if __name__ == "__main__":
    graph = Graph()
    Trial().report(onnxruntime.__version__, graph.compile(network(graph)))

"""The peer that is ONNX Runtime: features like `texture` and Gaussian naive Bayes, as one graph."""

import numpy as np
import onnxruntime

from graph import Graph
from peer import CELL_ROWS, COLUMNS, FLOOR, N_CLASSES, ROWS, WIDTH, Trial


def adder(n, n_outputs):
    """A matrix that sums every n in a row. Matrix products are the runtime's fastest reduction."""
    return np.kron(np.eye(n_outputs), np.ones((n, 1)))


class Texture(Graph):
    """Level 0 is the frame, 1 half its size and 2 a quarter. Pixels stay 8 bits wide for as long as
    there are many, which is several times faster than convolutions and pooling."""

    def cell_rows(self, image, level):
        """Sums the differences in each row of cells, and gives floats."""
        n = 4 >> level
        if n > 1:
            rows = self.Reshape(image, [CELL_ROWS, n, WIDTH >> level])
            image = self.MatMulInteger(np.ones((1, n), np.uint8), rows)
        return self.floats(image)

    def across(self, image, n, scale=1):
        """The mean of every n in a row."""
        return self.MatMul(self.Reshape(image, [-1, 12 * n]), adder(n, 12) * scale / n)

    def tiles(self, image, width, n_rows, n_summed=1):
        """From `n_rows` rows a cell, each a sum of `n_summed`. The last row of tiles has three rows
        of cells, and counts its last twice."""
        cells = self.Reshape(image, [CELL_ROWS, n_rows * width])
        padded = self.Pad(cells, [0, 0, 1, 0], mode="edge")
        rows = self.ReduceSum(self.Reshape(padded, [ROWS, 4 * n_rows, width]), [1], keepdims=0)
        return self.across(rows, width // COLUMNS, 1 / (4 * n_rows * n_summed))

    def mean_steps(self, image, level, directions):
        return [self.tiles(self.cell_rows(step, level), WIDTH >> level, 1, 4 >> level)
                for step in self.steps(image, level, directions)]

    def halve(self, image, level):
        def half_product(a, b):
            zero = np.uint8(0)
            return self.QLinearMatMul(a, 1.0, zero, b, 1.0, zero, 2.0, zero)

        rows = half_product(np.ones((1, 2), np.uint8), self.Reshape(image, [-1, 2, WIDTH >> level]))
        return half_product(self.Reshape(rows, [-1, 32]), adder(2, 16).astype(np.uint8))

    def steps(self, image, level, directions):
        """Absolute differences across, down and along both diagonals, in pairs of rows."""
        width = WIDTH >> level
        pairs = self.Reshape(image, [-1, 2 * width])
        even, odd = (self.Slice(pairs, [start], [start + width], [1]) for start in (0, width))
        even_on = self.Slice(pairs, [1], [width + 1], [1])
        # A negative margin crops.
        odd_on = self.Pad(pairs, [0, -width - 1, 0, 1], mode="edge")
        ends = ((even, even_on), (even, odd), (even, odd_on), (even_on, odd))
        return [self.Sub(self.Max(*ends[i]), self.Min(*ends[i])) for i in directions]

    def colours(self, tiny):
        wide = [self.floats(plane) for plane in tiny]
        means = [self.tiles(plane, WIDTH // 4, 2) for plane in wide]

        def covariance(a, b):
            return self.Sub(self.tiles(self.Mul(wide[a], wide[b]), WIDTH // 4, 2),
                            self.Mul(means[a], means[b]))

        spreads = [self.Sqrt(self.Add(self.Relu(covariance(i, i)), FLOOR**2)) for i in range(3)]
        return [*means, *map(self.Log, spreads),
                *(self.Div(covariance(a, b), self.Mul(spreads[a], spreads[b]))
                  for a, b in ((0, 1), (0, 2), (1, 2)))]

    def direction(self, means):
        p, q = self.Sub(*means[:2]), self.Sub(*means[2:])
        return self.Div(self.Sqrt(self.Add(self.Mul(p, p), self.Mul(q, q))),
                        self.Add(self.Mean(*means), FLOOR))

    def energy(self, means):
        return self.Log(self.Add(self.Mean(*means), FLOOR))

    def textures(self, luma, small, tiny):
        cells = [self.across(self.cell_rows(step, 0), 8) for step in self.steps(luma, 0, range(4))]
        fine = [self.tiles(cell, WIDTH // 8, 1, 4) for cell in cells]
        coarse = self.mean_steps(small[0], 1, range(4))
        dominance = self.Add(self.Abs(self.Sub(*cells[:2])), self.Abs(self.Sub(*cells[2:])))
        return [
            self.energy(fine), self.energy(coarse),
            self.energy(self.mean_steps(tiny[0], 2, (2, 3))),
            self.direction(fine), self.direction(coarse),
            self.Sub(self.energy(fine[2:]), self.energy(fine[:2])),
            self.Sub(self.energy([self.tiles(dominance, WIDTH // 8, 1, 4)]), self.energy(fine)),
            *(self.energy(self.mean_steps(plane, 1, (0, 1))) for plane in small[1:]),
        ]

    def features(self):
        """A row for each tile."""
        chroma = self.Transpose(self.Reshape("chroma", [-1, 2]))
        small = [self.halve("luma", 0), *(self.Gather(chroma, i) for i in range(2))]
        tiny = [self.halve(plane, 1) for plane in small]
        columns = self.colours(tiny) + self.textures("luma", small, tiny)
        return self.Transpose(self.Reshape(self.Concat(*columns, axis=0), [len(columns), -1]))


def bayes(graph, features, examples, classes):
    """The log likelihoods are two matrix products."""
    centre = examples.mean(0)
    groups = [examples[classes == i] - centre for i in range(N_CLASSES)]
    means = np.array([group.mean(0) for group in groups]).T
    variances = np.array([group.var(0) for group in groups]).T + 1e-6
    biases = np.log(np.bincount(classes)) - (means**2 / variances + np.log(variances)).sum(0) / 2
    x = graph.Sub(features, centre)
    scores = graph.Gemm(graph.Mul(x, x), -0.5 / variances, graph.Gemm(x, means / variances, biases))
    return graph.ArgMax(scores, axis=1)


def main():
    trial, graph = Trial(), Texture()
    features = graph.features()
    measure = graph.compile(features)
    classify = graph.compile(bayes(graph, features, measure(trial.frame), trial.classes))
    trial.report(onnxruntime.__version__, classify, measure)


if __name__ == "__main__":
    main()

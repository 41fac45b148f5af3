"""The peer that is OpenCV with scikit-learn: the features of opencv.cpp, and GaussianNB."""

import functools

import cv2
import numpy as np
import sklearn
from sklearn.naive_bayes import GaussianNB

from peer import CELL_ROWS, COLUMNS, FLOOR, HEIGHT, N_FEATURES, ROWS, WIDTH, Trial


@functools.cache
def buffer(use, shape, dtype=np.uint8):
    """Kept from frame to frame."""
    return np.zeros(shape, dtype)


def halve(image, use="half"):
    half = buffer(use, (image.shape[0] // 2, image.shape[1] // 2), image.dtype)
    return cv2.resize(image, half.shape[::-1], half, interpolation=cv2.INTER_AREA)


def shrink(image, n_rows):
    while len(image) > n_rows:
        image = halve(image)
    return image


def widen(image, use):
    floats = buffer(use, image.shape, np.float32)
    np.copyto(floats, image)
    return floats


def tile_means(image):
    """The last row of tiles has three rows of cells, and counts its last twice."""
    cells = shrink(image, CELL_ROWS)
    padded = buffer("padded", (4 * ROWS, cells.shape[1]), cells.dtype)
    cv2.copyMakeBorder(cells, 0, 1, 0, 0, cv2.BORDER_REPLICATE, padded)
    floats = widen(halve(padded), "floats")
    return cv2.resize(halve(floats), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)


def steps(image, direction):
    """Absolute differences across, down and along both diagonals, in pairs of rows."""
    even, odd = image[0::2], image[1::2]
    out = buffer("steps", even.shape)
    cv2.absdiff(even[:, 1:] if direction % 2 else even[:, :-1],
                (even[:, 1:], odd[:, 1:], odd[:, 1:], odd[:, :-1])[direction], out[:, :-1])
    return out


def log_level(level):
    return np.log(level + FLOOR)


def colours(tiny):
    wide = [widen(plane, i) for i, plane in enumerate(tiny)]
    means = [tile_means(plane) for plane in wide]
    product = buffer("product", wide[0].shape, np.float32)

    def covariance(a, b):
        return tile_means(cv2.multiply(wide[a], wide[b], product)) - means[a] * means[b]

    deviations = [np.sqrt(np.maximum(covariance(i, i), 0) + FLOOR**2) for i in range(3)]
    return [*means, *np.log(deviations), *(covariance(a, b) / (deviations[a] * deviations[b])
                                           for a, b in ((0, 1), (0, 2), (1, 2)))]


def textures(luma, small, tiny):
    cells = buffer("cells", (4, CELL_ROWS, WIDTH // 8))
    for i, cell in enumerate(cells):
        cv2.resize(shrink(steps(luma, i), CELL_ROWS), cell.shape[::-1], cell)
    fine = [tile_means(cell) for cell in cells]
    coarse = [tile_means(steps(small[0], i)) for i in range(4)]
    energy = [log_level(sum(means) / 4) for means in (fine, coarse)]
    dominance = cv2.add(cv2.absdiff(cells[0], cells[1], cells[0]),
                        cv2.absdiff(cells[2], cells[3], cells[2]), cells[0])
    return [
        *energy,
        log_level((tile_means(steps(tiny[0], 2)) + tile_means(steps(tiny[0], 3))) / 2),
        *(cv2.magnitude(m[0] - m[1], m[2] - m[3]) / (sum(m) / 4 + FLOOR) for m in (fine, coarse)),
        log_level((fine[2] + fine[3]) / 2) - log_level((fine[0] + fine[1]) / 2),
        log_level(tile_means(dominance)) - energy[0],
        *(log_level((tile_means(steps(plane, 0)) + tile_means(steps(plane, 1))) / 2)
          for plane in small[1:]),
    ]


def measure(nv12):
    luma, chroma = nv12[:HEIGHT], nv12[HEIGHT:].reshape(HEIGHT // 2, WIDTH // 2, 2)
    planes = list(buffer("chroma", (2, *chroma.shape[:2])))
    small = [halve(luma, "small"), *cv2.split(chroma, planes)]
    tiny = [halve(plane, i) for i, plane in enumerate(small)]
    # A feature a row, transposed: GaussianNB sums over the features faster that way.
    return np.array(colours(tiny) + textures(luma, small, tiny)).reshape(N_FEATURES, -1).T


def main():
    cv2.setNumThreads(1)
    sklearn.set_config(assume_finite=True)
    trial = Trial()
    bayes = GaussianNB().fit(measure(trial.frame), trial.classes)
    trial.report(f"{cv2.__version__}, {sklearn.__version__}",
                 lambda nv12: bayes.predict(measure(nv12)), measure)


if __name__ == "__main__":
    main()

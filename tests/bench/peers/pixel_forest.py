"""A random forest on every pixel's filter responses, as in ilastik's pixel classification."""

import pathlib

import numpy as np
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import jaccard_score

N_TREES = 100
N_EXAMPLES = 30000
# To save time, the forest is scored on every third pixel of every third row.
SPARSE = np.s_[1::3, 1::3]


def read(path):
    return np.asarray(Image.open(path).convert("RGB"))


def respond(picture):
    """Smoothed colour, gradient and the Hessian's eigenvalues at five scales: 60 a pixel."""
    return multiscale_basic_features(picture, sigma_min=1, sigma_max=16, channel_axis=-1,
                                     num_workers=1)


def measure(path: pathlib.Path, n_pixels=None):
    """The responses and labels of the sparse pixels, or of so many random ones."""
    responses = respond(read(path))
    labels = np.asarray(Image.open(path.parents[1] / "masks" / f"{path.stem}.png"))
    where = SPARSE if n_pixels is None else tuple(
        np.random.default_rng(0).integers(0, labels.shape, (n_pixels, 2)).T)
    return responses[where].reshape(-1, responses.shape[2]).copy(), labels[where].ravel()


def fit(measured):
    each = N_EXAMPLES // len(measured)
    return RandomForestClassifier(N_TREES, random_state=0).fit(
        *(np.concatenate([part[:each] for part in parts]) for parts in zip(*measured)))


def mean_iou(forest, measured):
    responses, labels = map(np.concatenate, zip(*measured))
    return jaccard_score(labels, forest.predict(responses), average="macro")


def label(forest, picture):
    responses = respond(picture)
    return forest.predict(responses.reshape(-1, responses.shape[2]))

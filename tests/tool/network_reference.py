"""The integer network in NumPy, from docs/features.md and with none of the project's code."""

import hashlib
import json

import numpy as np

DTYPES = {"F32": "<f4", "U32": "<u4", "I32": "<i4", "U8": "u1", "I8": "i1", "U64": "<u8"}
TINY = [(3, 1, 16, 0), (3, 1, 16, 1), (2, 2, 48, 0), (1, 1, 32, 0), (3, 1, 32, 1), (2, 2, 16, 0),
        (3, 1, 16, 1), (1, 1, 80, 0)]


def read(path):
    """The tensors and the metadata of a safetensors file."""
    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header = json.loads(raw[8:start])
    metadata = header.pop("__metadata__")
    return {name: np.frombuffer(raw[start:][slice(*tensor["data_offsets"])],
                                DTYPES[tensor["dtype"]]).reshape(tensor["shape"]).copy()
            for name, tensor in header.items()}, metadata


def write(path, tensors, metadata):
    header, data = {"__metadata__": {**metadata, "checksum": "0" * 64}}, b""
    for name, values in tensors.items():
        dtype, = (key for key, known in DTYPES.items() if values.dtype == known)
        header[name] = {"dtype": dtype, "shape": values.shape,
                        "data_offsets": [len(data), len(data) + values.nbytes]}
        data += values.tobytes()
    text = json.dumps(header).encode()
    raw = len(text).to_bytes(8, "little") + text + data
    path.write_bytes(raw.replace(b"0" * 64, hashlib.sha256(raw).hexdigest().encode(), 1))


def write_random(path, layers=TINY):
    """Weights that mean nothing, scaled so that most channels are neither dead nor full."""
    random = np.random.default_rng(0)
    weights, biases, scales, inputs = [], [], [], 24
    for size, _, channels, shortcut in layers:
        own = random.integers(-15, 16, (channels, size * size * inputs))
        weights.append(own.ravel())
        biases.append(-40 * own.sum(1) + random.integers(0, 2000, channels) * (1 - shortcut))
        scales.append(random.uniform(.05, .2, channels) / own.shape[1] ** .5)
        inputs = channels
    write(path, {"network.layers": np.array(layers, "<u4"),
                 "network.biases": np.concatenate(biases).astype("<i4"),
                 "network.scales": np.concatenate(scales).astype("<f4"),
                 "network.weights": np.concatenate(weights).astype("i1")},
          {"format": "nbclassify-network", "version": "1", "network_layers": str(len(layers))})


def cover(middles, lengths, n, total):
    """Weights [stretch][index] of stretches in 256ths. What lies outside falls to the ends."""
    lengths = np.maximum(lengths, 256).reshape(-1, 1)
    covered = np.clip(np.arange(n + 1) * 256 - (middles[:, None] - lengths // 2), 0, lengths)
    before = (covered * total + lengths // 2) // lengths
    before[:, 0], before[:, -1] = 0, total
    return np.diff(before).astype(float)


def resample(plane, steps, sizes):
    down, across = (cover((2 * np.arange(size) + 1) * step >> 9, np.array(step >> 8), n, 256)
                    for step, size, n in zip(steps, sizes, plane.shape))
    return (down @ plane @ across.T).astype(int) + 32768 >> 16


def luma_input(y):
    return np.minimum.reduce([y * 5 // 4, y * 5 // 8 + 21, y * 9 // 32 + 56])


def chroma_input(c):
    return 64 + (c + 3 * np.clip(c, -42, 42)) // 4


def first_map(planes, steps, sizes, black, matrix):
    """[row][column][24], from planes of 4:2:0."""
    luma = resample(planes[0], steps, sizes)
    cb, cr = (resample(plane, steps, sizes // 2) - 128 for plane in planes[1:])
    terms = [row[1] * cb + row[2] * cr + 2048 for row in matrix]
    y = np.clip(matrix[0][0] * (luma - black) + terms[0].repeat(2, 0).repeat(2, 1) >> 12, 0, 255)
    y, c = luma_input(y), chroma_input(np.clip(np.stack(terms[1:], -1) >> 12, -128, 127))
    rows, columns = sizes // 4
    return np.concatenate([part.reshape(rows, -1, columns, 4).swapaxes(1, 2)
                           .reshape(rows, columns, -1) for part in (y, c)], -1)


def layers_of(tensors):
    """Each layer's weights [out][in][row][column], biases, scales, stride and shortcut."""
    weights, biases, scales = (tensors[f"network.{name}"]
                               for name in ("weights", "biases", "scales"))
    inputs = 24
    for size, stride, channels, shortcut in tensors["network.layers"].tolist():
        own, weights = np.split(weights, [channels * size * size * inputs])
        yield (own.reshape(channels, size, size, inputs).transpose(0, 3, 1, 2).copy(),
               biases[:channels], scales[:channels], stride, shortcut)
        biases, scales, inputs = biases[channels:], scales[channels:], channels


def run_layers(tensors, x, depth):
    for weights, biases, scales, stride, shortcut in list(layers_of(tensors))[:depth]:
        size = weights.shape[-1]
        padded = np.pad(x.astype(float), [(size // 3,) * 2] * 2 + [(0, 0)], "edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (0, 1))
        sums = np.tensordot(windows[::stride, ::stride], np.moveaxis(weights, 0, 3), 3) + biases
        y = np.rint(sums.astype(np.float32) * scales).astype(int)
        x = np.clip(y + x if shortcut else y, 0, 127)
    return x


def root(x):
    """The kernels' square root: two Newton steps in single precision, with a fused multiply-add."""
    y = (0x5f375a86 - (x.view(np.uint32) >> 1)).astype(np.uint32).view(np.float32)
    for _ in range(2):
        y = y * ((x * np.float32(-.5) * y).astype(float) * y + 1.5).astype(np.float32)
    return x * y


def features(tensors, planes, tile=None, scale=1, size=None, depth=None, black=0,
             matrix=4096 * np.eye(3, dtype=int)):
    """[sample][feature] of each tile, or with `size` of the whole picture."""
    shape = np.array(planes[0].shape)
    steps = shape * 65536 // size if size else np.full(2, int(65536 / scale))
    sizes = np.full(2, size) if size else np.ceil(shape * scale / 16).astype(int) * 16
    cells = run_layers(tensors, first_map(planes, steps, sizes, black, matrix), depth)
    weights = []
    for length, step, view, n in zip(shape, steps, sizes, cells.shape):
        origins = np.arange(0, length, tile or length)
        start, covered = ((pixels << 24) // (step * view // n)
                          for pixels in (origins, np.minimum(tile or length, length - origins)))
        weights.append(cover(start + covered // 2, covered, n, 4096))
    sums = np.einsum("ay,yxc,bx->abc", weights[0], cells, weights[1], optimize=True)
    return root(sums.astype(np.float32).reshape(-1, cells.shape[2]) * np.float32(2 ** -24) + 1)

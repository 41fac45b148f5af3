"""Networks as other runtimes take them: ours from its .nbn file, and MobileNetV2-0.35."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from network_reference import layers_of

MOBILENET_SIDE = 224
# Expansion, channels, repeats and stride of each stage, at 0.35 of the published width.
MOBILENET_STAGES = [(1, 8, 1, 1), (6, 8, 2, 2), (6, 16, 3, 2), (6, 24, 4, 2), (6, 32, 3, 1),
                    (6, 56, 3, 2), (6, 112, 1, 1)]


class Onnx:
    """graph.Relu(x) adds a node and gives its name. Arrays become constants."""

    def __init__(self):
        self.nodes, self.constants = [], []

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*inputs, **attributes):
            names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"],
                                               **attributes))
            return self.nodes[-1].output[0]
        return add

    def save(self, path, kind, shape, output):
        graph = helper.make_graph(
            self.nodes, "peer", [helper.make_tensor_value_info("x", kind, shape)],
            [helper.make_tensor_value_info(output, kind, [1, None, None, None])], self.constants)
        path.write_bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)],
                                           ir_version=9).SerializeToString())


def write_onnx(path, tensors, shape):
    """With QuantizeLinear and DequantizeLinear around each operator, as quantizers leave it. It
    takes and gives bytes, channels last, and pads with zeros, which runtimes do fastest."""
    g, one = Onnx(), np.float32(1)

    def rounded(x, zero=0):
        return g.DequantizeLinear(g.QuantizeLinear(x, one, np.uint8(zero)), one, np.uint8(zero))

    x = g.DequantizeLinear(g.Transpose("x", perm=[0, 3, 1, 2]), one, np.uint8(0))
    for weights, biases, scales, stride, shortcut in layers_of(tensors):
        y = g.Conv(x, g.DequantizeLinear(weights, scales, np.zeros(len(scales), "i1"), axis=0),
                   g.DequantizeLinear(biases, scales, np.zeros_like(biases), axis=0),
                   strides=[stride] * 2, pads=[weights.shape[-1] // 3] * 4)
        x = rounded(g.Add(rounded(y, 128), x) if shortcut else y)
    del g.nodes[-1], g.constants[-2:]
    g.save(path, TensorProto.UINT8, shape, g.Transpose(g.nodes[-1].output[0], perm=[0, 2, 3, 1]))


def write_ncnn(param, binary, tensors):
    """As ncnn2int8 leaves it: bytes between convolutions, and floats around a shortcut."""
    layers, lines, data, x = list(layers_of(tensors)), ["Input x 0 1 x"], b"", "x"
    for i, (weights, biases, scales, stride, shortcut) in enumerate(layers):
        size = weights.shape[-1]
        stays_bytes = not shortcut and i + 1 < len(layers) and not layers[i + 1][-1]
        if shortcut:
            lines.append(f"Split s{i} 1 2 {x} a{i} b{i}")
        lines.append(f"Convolution c{i} 1 1 {f'a{i}' if shortcut else x} c{i} 0={len(scales)} "
                     f"1={size} 3={stride} 4={size // 3} 5=1 6={weights.size} "
                     f"8={102 if stays_bytes else 2} 9={1 - shortcut}")
        x = f"r{i}" if shortcut else f"c{i}"
        if shortcut:
            lines += [f"BinaryOp p{i} 2 1 c{i} b{i} p{i} 0=0", f"ReLU r{i} 1 1 p{i} r{i}"]
        data += (0x000D4B38).to_bytes(4, "little") + weights.tobytes() + np.concatenate(
            [biases * scales, 1 / scales, np.ones(1 + stays_bytes)]).astype("<f4").tobytes()
    n_blobs = sum(int(line.split()[3]) for line in lines)
    param.write_text("\n".join(["7767517", f"{len(lines)} {n_blobs}", *lines]) + "\n")
    binary.write_bytes(data)
    return x


def write_mobilenet(path):
    """In floats, with random weights, up to its 1,280 pooled features."""
    g, random = Onnx(), np.random.default_rng(0)

    def convolve(x, inputs, outputs, size=1, stride=1, groups=1, relu=True):
        shape = outputs, inputs // groups, size, size
        y = g.Conv(x, random.normal(0, (2 / np.prod(shape[1:])) ** .5, shape).astype("f4"),
                   np.zeros(outputs, "f4"), strides=[stride] * 2, pads=[size // 2] * 4,
                   group=groups)
        return g.Clip(y, np.float32(0), np.float32(6)) if relu else y

    x, inputs = convolve("x", 3, 16, 3, 2), 16
    for expansion, channels, repeats, first_stride in MOBILENET_STAGES:
        for stride in [first_stride] + [1] * (repeats - 1):
            wide = inputs * expansion
            y = convolve(x, inputs, wide) if expansion > 1 else x
            y = convolve(convolve(y, wide, wide, 3, stride, wide), wide, channels, relu=False)
            x, inputs = g.Add(x, y) if stride == 1 and inputs == channels else y, channels
    g.save(path, TensorProto.FLOAT, [1, 3, MOBILENET_SIDE, MOBILENET_SIDE],
           g.GlobalAveragePool(convolve(x, inputs, 1280)))

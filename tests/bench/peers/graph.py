"""Builds an ONNX graph whose input is an NV12 frame, and runs it on one thread."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from peer import HEIGHT, WIDTH


class Graph:
    """graph.Add(a, b) adds a node and gives the name of its output. An input that is no name
    becomes a constant, with any floats as float32."""

    def __init__(self):
        self.nodes, self.constants = [], []

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*inputs, **attributes):
            output = f"{operator}{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, [self.name_of(value) for value in inputs],
                                               [output], **attributes))
            return output
        return add

    def floats(self, value):
        return self.Cast(value, to=TensorProto.FLOAT)

    def compile(self, output):
        """A function from a frame to `output`. The planes are "luma" and "chroma"."""
        inputs = [helper.make_tensor_value_info(name, TensorProto.UINT8, [n_rows, WIDTH])
                  for name, n_rows in (("luma", HEIGHT), ("chroma", HEIGHT // 2))]
        graph = helper.make_graph(self.nodes, "peer", inputs,
                                  [helper.make_empty_tensor_value_info(output)], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options,
                                               ["CPUExecutionProvider"])
        return lambda nv12: session.run(None, {"luma": nv12[:HEIGHT], "chroma": nv12[HEIGHT:]})[0]

"""Times the networks in nbclassify and in other runtimes, in turns. tests/bench/run calls this.

nbclassify's time is the whole element's on 1080p NV12. A peer does the same job as its users would,
with OpenCV and NumPy before and after the network, and is also timed on the network alone. Its last
map must follow that of the NumPy reference."""

import argparse
import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

import cv2
import ncnn
import numpy as np
import onnxruntime
import openvino
from onnxruntime import quantization

import network_graphs as graphs
import network_reference as reference

WIDTH, HEIGHT = 1920, 1088
N_AXES = 28  # Of the classifier that training makes.
LEAST_CORRELATION = .95
ZONES = {"4K zone first": 320, "4K zone last": 320, "4K zone large": 1080}


def in_onnxruntime(path, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda x: session.run(None, {"x": x})[0]


def in_openvino(path, threads):
    request = openvino.Core().compile_model(path, "CPU", {
        "INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_HYPER_THREADING": True}).create_infer_request()
    return lambda x: request.infer([x], share_inputs=True, share_outputs=True)[0]


def in_ncnn(folder, tensors, threads):
    output = graphs.write_ncnn(folder / "param", folder / "bin", tensors)
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.load_param(str(folder / "param"))
    net.load_model(str(folder / "bin"))

    def run(x):
        extractor, planar = net.create_extractor(), x[0].transpose(2, 0, 1).astype("f4", order="C")
        extractor.input("x", ncnn.Mat(planar))
        return np.array(extractor.extract(output)[1]).transpose(1, 2, 0)[None]
    return run


class Job:
    """NV12 -> the first map, and the last map -> labels, by tables and with no colour matrix."""

    def __init__(self, picture):
        yuv = cv2.cvtColor(cv2.resize(cv2.imread(picture), (WIDTH, HEIGHT)), cv2.COLOR_BGR2YCrCb)
        self.luma, self.chroma = yuv[..., 0].copy(), yuv[::2, ::2, :0:-1].reshape(-1, WIDTH).copy()
        self.tables = (reference.luma_input(np.arange(256)).astype("u1"),
                       reference.chroma_input(np.arange(-128, 128)).astype("u1"))
        self.roots = np.sqrt(np.arange(1, 257, dtype="f4"))
        self.axes = np.random.default_rng(0).normal(size=(1024, N_AXES)).astype("f4")

    def first_map(self):
        rows = [cv2.LUT(plane, table).view("i4").reshape(HEIGHT // 4, -1, WIDTH // 4)
                for plane, table in zip((self.luma, self.chroma), self.tables)]
        return cv2.merge([part[:, i] for part in rows for i in range(part.shape[1])]
                         ).view("u1")[None]

    def labels(self, cells):
        cells = cells.reshape(-1, cells.shape[-1])
        roots = cv2.LUT(cells, self.roots) if cells.dtype == "u1" else np.sqrt(cells + 1)
        return (roots @ self.axes[:cells.shape[1]]).argmax(1)


def median_us(work, seconds):
    times, end = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1e6


def compare(options, name, ours, peers):
    """`ours` gives microseconds. Prints the medians of the rounds' ratios."""
    rounds = [(ours(), [median_us(work, options.seconds) for work in peers.values()])
              for _ in range(options.rounds)]
    ratios = np.median([np.divide(theirs, own) for own, theirs in rounds], 0)
    print(f"{name}: {np.median([own for own, _ in rounds]):,.0f} µs;",
          ", ".join(f"{peer} {ratio:.2f}" for peer, ratio in zip(peers, ratios)), flush=True)


def bench(options, suite, case):
    return json.loads(subprocess.check_output([
        options.build / "gst/tool/nbclassify", "bench", suite, "--json", "--only", case, "--input",
        options.picture, "--seconds", str(options.seconds)]))["results"][0]


def two_threads_us(options, name):
    result = bench(options, "scaling", f"1080p {name}")
    return result["one_thread_us"] / result["two_threads_speedup"]


def compare_network(options, folder, name):
    tensors, _ = reference.read(options.build / f"models/{name}.nbn")
    job = Job(options.picture)
    x = job.first_map()
    # The peers pad with zeros, so they are compared away from the edges.
    inner = np.s_[6:18, 6:18]
    expected = reference.run_layers(tensors, x[0, :96, :96], None)[inner]
    graphs.write_onnx(folder / "net.onnx", tensors, x.shape)
    for threads in options.threads:
        peers = {}
        for peer, run in (("ONNX Runtime", in_onnxruntime(folder / "net.onnx", threads)),
                          ("OpenVINO", in_openvino(folder / "net.onnx", threads)),
                          ("ncnn", in_ncnn(folder, tensors, threads))):
            correlation = np.corrcoef(run(x)[0][inner].ravel(), expected.ravel())[0, 1]
            if not correlation >= LEAST_CORRELATION:
                sys.exit(f"{peer} runs another network: its map correlates by {correlation:.2f}")
            peers[peer] = lambda run=run: job.labels(run(job.first_map()))
            peers[f"{peer} alone"] = lambda run=run: run(x)
        compare(options, f"{name}, {threads} thread(s)",
                lambda: bench(options, "frame", name)["cache_us"] if threads == 1
                else two_threads_us(options, name), peers)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, x):
        self.inputs = iter([{"x": x}])

    def get_next(self):
        return next(self.inputs, None)


def compare_zones(options, folder):
    """A peer also cuts the zone out of the frame, scales it and converts its colours."""
    frame = cv2.cvtColor(cv2.resize(cv2.imread(options.picture), (3840, 2160)),
                         cv2.COLOR_BGR2YUV_I420)
    luma, chroma = frame[:2160], frame[2160:].reshape(1080, 1920, 2)
    side = graphs.MOBILENET_SIDE

    def crop(size):
        return cv2.dnn.blobFromImage(cv2.cvtColorTwoPlane(
            cv2.resize(luma[:size, :size], (side, side)),
            cv2.resize(chroma[:size // 2, :size // 2], (side // 2, side // 2)),
            cv2.COLOR_YUV2RGB_NV12), 1 / 255)

    graphs.write_mobilenet(folder / "floats.onnx")
    quantization.quantize_static(folder / "floats.onnx", folder / "bytes.onnx",
                                 Calibration(crop(320)), per_channel=True,
                                 activation_type=quantization.QuantType.QUInt8)
    runs = {f"{peer} in {kind}": load(folder / f"{kind}.onnx", 1)
            for peer, load in (("ONNX Runtime", in_onnxruntime), ("OpenVINO", in_openvino))
            for kind in ("bytes", "floats")}
    for case, size in ZONES.items():
        compare(options, f"{case} against MobileNetV2-0.35",
                lambda: bench(options, "frame", case)["cache_us"],
                {peer: lambda run=run: run(crop(size)) for peer, run in runs.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--build", type=pathlib.Path, required=True)
    parser.add_argument("--seconds", type=float, default=.4)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, nargs="+", choices=(1, 2), default=(1, 2))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__}, "
          f"ncnn {ncnn.__version__}. A peer's figure is its time over nbclassify's.")
    with tempfile.TemporaryDirectory() as folder:
        for name in "net", "net-large":
            compare_network(options, pathlib.Path(folder), name)
        compare_zones(options, pathlib.Path(folder))


if __name__ == "__main__":
    main()

"""Times a network in PyTorch on a GPU: in half precision, channels last and as one CUDA graph, from
a 1080p NV12 frame in pinned memory to each tile's label on the host.

Usage: network_torch.py FILE.nbn..."""

import pathlib
import statistics
import sys
import time

import torch
import torch.nn.functional as F

import network_reference as reference

WIDTH, HEIGHT, N_CLASSES, N_FRAMES = 1920, 1088, 10, 300


def on_gpu(array):
    return torch.from_numpy(array).cuda().half()


def classify(frame, layers, classes):
    luma, chroma = frame[:HEIGHT], frame[HEIGHT:]
    x = torch.cat([plane.view(HEIGHT // 4, -1, WIDTH // 4, 4).transpose(1, 2).flatten(2)
                   for plane in (luma, chroma)], 2).half()[None].permute(0, 3, 1, 2) / 2
    for weights, biases, stride, shortcut in layers:
        settings = [stride] * 2, [weights.shape[-1] // 3] * 2, [1, 1], 1
        x = (torch.cudnn_convolution_add_relu(x, weights, x, 1, biases, *settings) if shortcut
             else torch.cudnn_convolution_relu(x, weights, biases, *settings))
    return F.conv2d((x + 1).sqrt(), classes).argmax(1).byte()


def median_us(path):
    layers = [(on_gpu(weights * scales[:, None, None, None])
               .contiguous(memory_format=torch.channels_last), on_gpu(biases * scales), *rest)
              for weights, biases, scales, *rest in reference.layers_of(reference.read(path)[0])]
    classes = torch.randn(N_CLASSES, len(layers[-1][1]), 1, 1).cuda().half()
    pinned = torch.randint(256, (HEIGHT * 3 // 2, WIDTH), dtype=torch.uint8).pin_memory()
    frame, graph, times = pinned.cuda(), torch.cuda.CUDAGraph(), []
    classify(frame, layers, classes)
    with torch.cuda.graph(graph):
        labels = classify(frame, layers, classes)
    for _ in range(N_FRAMES):
        started = time.perf_counter()
        frame.copy_(pinned, non_blocking=True)
        graph.replay()
        labels.cpu()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1e6


if __name__ == "__main__":
    torch.backends.cudnn.benchmark = True
    for name in sys.argv[1:]:
        print(f"{name}: {median_us(pathlib.Path(name)):.0f} µs on {torch.cuda.get_device_name()}, "
              f"PyTorch {torch.__version__}")

#!/usr/bin/env python3
"""The service's figures in the manual. It needs tests/service on PYTHONPATH.

load: 16 cameras with four watches each, alone and beside browsers that have stalled.
correction: from a click to the new model's first result, at 500 examples.
soak: memory, threads and descriptors while cameras and the broker drop out.
parking: PKLot's 40 bays, from 40 labelled pictures of bays; needs NBCLASSIFY_TEST_DATA."""

import argparse
import contextlib
import csv
import datetime
import itertools
import os
import pathlib
import random
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np
from PIL import Image
from rig import Broker, MjpegCamera, Service, free_port, wait_for

CLIP = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
WIDTH, HEIGHT = 640, 360
# Each camera's watches: a kind, and a box in parts of the picture.
WATCHES = {"crossing": ("state", (0.4, 0.25, 0.7, 0.6)), "path": ("state", (0.7, 0.3, 1, 0.7)),
           "lawn": ("anomaly", (0, 0.55, 0.5, 1)), "ground": ("coverage", (0, 0, 1, 1))}


class H264Camera:
    def __init__(self, folder: pathlib.Path) -> None:
        self.port, self.clip = free_port(), folder / "clip.h264"
        self.url = f"rtsp://127.0.0.1:{self.port}/yard"
        if not self.clip.exists():
            subprocess.run(["ffmpeg", "-v", "error", "-r", "15", "-i", CLIP, "-frames:v", "300",
                            "-s", f"{WIDTH}x{HEIGHT}", "-b:v", "600k", "-g", "30", "-bf", "0",
                            "-preset", "veryfast", "-aud", "1", self.clip], check=True)
        self.start()

    def start(self) -> None:
        script = pathlib.Path(__file__).with_name("h264_camera.py")
        self.process = subprocess.Popen([sys.executable, script, self.clip, str(self.port)],
                                        stdout=subprocess.PIPE)
        assert self.process.stdout and self.process.stdout.readline()

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


def read_clip(count: int) -> list[Image.Image]:
    pixels = subprocess.check_output(["ffmpeg", "-v", "error", "-i", CLIP, "-frames:v", str(count),
                                      "-s", f"{WIDTH}x{HEIGHT}", "-pix_fmt", "rgb24", "-f",
                                      "rawvideo", "-"])
    return [Image.fromarray(frame)
            for frame in np.frombuffer(pixels, np.uint8).reshape(-1, HEIGHT, WIDTH, 3)]


def write_examples(folder: pathlib.Path, watch: str, frames: list[Image.Image]) -> None:
    """As if they had been taught, ten minutes apart. A state is the clip's first or second half."""
    kind, box = WATCHES[watch]
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[260:340, 20:260], mask[150:200, 380:620], mask[0:50, 280:480] = 1, 2, 3
    for number, frame in enumerate(frames):
        label = {"state": ["early", "late"][2 * number // len(frames)], "anomaly": "normal",
                 "coverage": "images"}[kind]
        stem = time.strftime("%Y%m%dT%H%M%S.000000Z", time.gmtime(1.7e9 + 600 * number))
        (folder / label).mkdir(parents=True, exist_ok=True)
        cut = frame.crop([round(part * side) for part, side in zip(box, [WIDTH, HEIGHT] * 2)])
        cut.save(folder / label / f"{stem}.jpg", quality=90)
        if kind == "coverage":
            (folder / "masks").mkdir(exist_ok=True)
            (folder / "classes.json").write_text('["-", "grass", "road", "wall"]')
            Image.fromarray(mask).save(folder / f"masks/{stem}.png")


def configure(service: Service, uris: list[str], frames: list[Image.Image], broker: Broker) -> str:
    """Every watch has examples and a model of its own."""
    text = f"[mqtt]\nurl={broker.url}\n"
    for number, uri in enumerate(uris):
        text += f"[camera {number}]\nuri={uri}\nfps=2\n"
        for watch, (kind, (left, top, right, bottom)) in WATCHES.items():
            text += (f"[watch {watch} {number}]\ncamera={number}\nkind={kind}\n"
                     f"polygon={left} {top} {right} {top} {right} {bottom} {left} {bottom}\n")
            write_examples(service.folder / f"examples/{watch} {number}", watch, frames)
    return text


def await_all(service: Service, field: str = "confidence") -> None:
    """Until every watch has its newest model, and by default a result of it."""
    while any(watch["learning"] or watch[field] is None
              for watch in service.get("state")["watches"].values()):
        time.sleep(1)


def usage(service: Service) -> dict[str, float]:
    folder = pathlib.Path(f"/proc/{service.process.pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    ticks = (folder / "stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return {"time": time.monotonic(), "cpu": sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
            "MB": int(status["VmRSS"].split()[0]) * 1024 / 1e6,
            "peak": int(status["VmHWM"].split()[0]) * 1024 / 1e6,
            "threads": int(status["Threads"]), "descriptors": len(os.listdir(folder / "fd")),
            "frames": sum(each["frames"] for each in service.get("state")["cameras"].values())}


def start_broker(service: Service, stack: contextlib.ExitStack) -> Broker:
    broker = Broker(service.folder).start()
    stack.callback(broker.stop)
    return broker


def start_camera(service: Service, stack: contextlib.ExitStack) -> H264Camera:
    camera = H264Camera(service.folder)
    stack.callback(camera.stop)
    return camera


def load(service: Service, stack: contextlib.ExitStack, seconds: float = 60) -> None:
    def measure(title: str) -> None:
        first = usage(service)
        time.sleep(seconds)
        last = usage(service)
        span = last["time"] - first["time"]
        print(f"{title}: {(last['cpu'] - first['cpu']) / span:.2f} cores, {last['MB']:.0f} MB "
              f"(at most {last['peak']:.0f}), {last['threads']} threads, "
              f"{(last['frames'] - first['frames']) / span / 16:.2f} frames a second a camera")

    camera = start_camera(service, stack)
    camera.stop()
    service.start(configure(service, [camera.url] * 16, read_clip(300)[::30],
                            start_broker(service, stack)))
    await_all(service, "ready")
    camera.start()
    await_all(service)
    time.sleep(5)
    measure("16 cameras")
    for _ in range(24):
        browser = stack.enter_context(socket.socket())
        browser.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        browser.connect(("127.0.0.1", service.port))
        browser.sendall(b"GET /api/picture?camera=0 HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
    seconds = min(seconds, 25)
    measure("and 24 browsers that ask for pictures and read none")


def correction(service: Service, stack: contextlib.ExitStack, seconds: float = 0) -> None:
    frames = read_clip(494)
    frames[0].save(service.folder / "yard.png")
    service.start(configure(service, ["yard.png"], frames, start_broker(service, stack)))
    await_all(service)
    for watch in ["crossing 0", "lawn 0", "ground 0"]:
        spans = []
        for example in service.get("examples", watch=watch)["examples"][:5]:
            first = usage(service)
            if watch == "ground 0":
                query = {"watch": watch, "picture": example["picture"]}
                mask = service.get("mask", classes="grass;road;wall", **query)
                service.request("POST", "/api/mask", mask, classes="road;grass;wall", **query,
                                headers={"Content-Type": "application/octet-stream"})
            else:
                service.post("teach", watches=[watch], label="late")
            wait_for(lambda: service.watch(watch)["learning"], False)
            last = usage(service)
            spans.append((last["time"] - first["time"], last["cpu"] - first["cpu"]))
        print(f"{service.watch(watch)['kind']}, {service.watch(watch)['n_examples']} examples: "
              f"live after at most {max(span for span, _ in spans):.2f} s, "
              f"with {max(cpu for _, cpu in spans):.2f} s of CPU time")
    print(f"At most {usage(service)['peak']:.0f} MB")


def soak(service: Service, stack: contextlib.ExitStack, seconds: float = 1800) -> None:
    """Each round takes all away, for so long that a silence is noticed, and brings it back."""
    broker, dying, hanging = (start_broker(service, stack), start_camera(service, stack),
                              start_camera(service, stack))
    frames = read_clip(300)[::30]
    mjpeg = MjpegCamera(lambda: random.choice(frames))
    stack.callback(mjpeg.stop)
    service.start(configure(service, [dying.url, dying.url, hanging.url, mjpeg.url], frames,
                            broker))
    await_all(service)
    end = time.monotonic() + seconds
    print("round     MB  threads  descriptors")
    for number in itertools.count():
        now = usage(service)
        print(f"{number:5} {now['MB']:6.1f} {now['threads']:8} {now['descriptors']:12}", flush=True)
        if now["time"] > end:
            break
        draw, mjpeg.draw = mjpeg.draw, None
        dying.stop()
        hanging.process.send_signal(signal.SIGSTOP)
        broker.stop()
        wait_for(lambda: any(each["online"] for each in service.get("state")["cameras"].values()),
                 False)
        mjpeg.draw = draw
        dying.start()
        hanging.stop()
        hanging.start()
        broker.start()
        await_all(service)
        for camera in range(4):
            broker.expect(f"nbclassify/camera/{camera}/status", "online")
        time.sleep(15)


def add_car_park(service: Service, part: str) -> list[dict[str, str]]:
    """Plays a part of the data as a camera. Returns each frame's labels, by watch."""
    source = pathlib.Path(os.environ["NBCLASSIFY_TEST_DATA"], "pklot", part)
    with open(source / "regions.csv") as file:
        rows = list(csv.DictReader(file))
    frames = sorted((source / "images").iterdir())
    (service.folder / part).mkdir(exist_ok=True)
    for path in frames:
        taken = datetime.datetime.strptime(path.stem, "%Y-%m-%d_%H_%M_%S").timestamp()
        os.utime(shutil.copy(path, service.folder / part), (taken, taken))
    service.post("camera", name="car park", uri=part, fps=0.01)
    bays = {row["polygon"]: f"bay {number + 1}" for number, row in enumerate(rows[:40])}
    text = (service.folder / "nbclassify.conf").read_text().split("[watch")[0]
    for polygon, name in bays.items():
        corners = np.array(polygon.split(), float).reshape(-1, 2) / Image.open(frames[0]).size
        text += (f"[watch {name}]\ncamera=car park\nexamples=bays\nclasses=free;busy\npolygon="
                 + " ".join(f"{part:.4f}" for part in corners.flat) + "\n")
    service.configure(text)
    wait_for(lambda: bool(service.watch("bay 40") and service.camera("car park")["online"]))
    return [{bays[row["polygon"]]: row["label"] for row in rows if row["file"] == path.name}
            for path in frames]


def look_at(service: Service, number: int, count: int) -> Any:
    wait_for(lambda: service.watch("bay 1")["learning"], False)
    return service.post("hold", camera="car park", position=(number + 0.5) / count)


def parking(service: Service, stack: contextlib.ExitStack, seconds: float = 0) -> None:
    """On each training frame in turn, two or three bays are labelled, 40 in all: those that are
    wrong or not known, and else the least sure. Ties go by chance."""
    for seed in range(5):
        chance = random.Random(seed)
        frames = add_car_park(service.start(""), "train")
        for number, truth in enumerate(frames):
            view = look_at(service, number, len(frames))
            seen = view["watches"]
            order = sorted(chance.sample(list(truth), len(truth)), key=lambda bay: (
                seen[bay]["label"] == truth[bay], seen[bay]["confidence"] or 0))
            if number == 0:
                order = [next(bay for bay in order if truth[bay] == label)
                         for label in ["free", "busy"]]
            for bay in order[:40 * (number + 1) // len(frames) - 40 * number // len(frames)]:
                service.post("teach", watches=[bay], label=truth[bay], picture=view["picture"])
        frames = add_car_park(service, "test")
        pairs = [(sight["label"], truth[bay]) for number, truth in enumerate(frames)
                 for bay, sight in look_at(service, number, len(frames))["watches"].items()]
        print(f"{service.watch('bay 1')['n_examples']} labelled: "
              f"{statistics.mean(found == truth for found, truth in pairs):.1%} of {len(pairs)} "
              f"right, {sum(found is None for found, _ in pairs)} not known; "
              f"{service.get('examples', watch='bay 1')['recipe']}", flush=True)
        service.stop()
        shutil.rmtree(service.folder / "examples")


PARTS = {part.__name__: part for part in [load, correction, soak, parking]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the nbclassify command")
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("seconds", type=float, nargs="*", help="of load or soak")
    options = parser.parse_args()
    os.environ["no_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        service = Service(options.program, pathlib.Path(folder))
        stack.callback(service.stop)
        PARTS[options.part](service, stack, *options.seconds)


if __name__ == "__main__":
    main()

"""A service, cameras and a broker on loopback, for its tests and its benchmark."""

import http.client
import http.server
import io
import itertools
import json
import pathlib
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse

import numpy as np
from PIL import Image, ImageDraw

PATIENCE = 60
# Around the gate of scene(), and around its lawn.
GATE = "0.3 0.3 0.7 0.3 0.7 0.75 0.3 0.75"
LAWN = "0.02 0.45 0.28 0.45 0.28 0.98 0.02 0.98"
seeds = itertools.count()


def wait_for(probe, expected=True):
    deadline = time.monotonic() + PATIENCE
    while (found := probe()) != expected:
        assert time.monotonic() < deadline, f"{found!r} never became {expected!r}"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def make_certificate(folder):
    """cert.pem and key.pem, for 127.0.0.1."""
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                   "-subj /CN=box -addext subjectAltName=IP:127.0.0.1 -keyout key.pem "
                   "-out cert.pem".split(), cwd=folder, check=True, capture_output=True)


def scene(gate="closed", light=1.0, box=False):
    """A drive between lawns, 320x240, with fresh noise. A red `box` lies on the left lawn."""
    grain = np.random.default_rng(0).normal(0, 1, (240, 320, 1))
    pixels = np.where(np.arange(240)[:, None, None] < 96, (120, 170, 230) + 2 * grain,
                      (70, 140, 55) + 14 * grain)
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    draw.polygon([(140, 96), (180, 96), (228, 240), (92, 240)], (128, 126, 122))
    draw.rectangle((100, 80, 108, 172), (90, 60, 40))
    draw.rectangle((212, 80, 220, 172), (90, 60, 40))
    for x in range(112, 210, 12) if gate == "closed" else [110, 206]:
        draw.rectangle((x, 90, x + 5, 168), (235, 230, 220))
    if box:
        draw.rectangle((20, 150, 70, 200), (200, 40, 30))
    tint = (1, 1, 1) if light > 0.7 else (0.9, 0.9, 1.1)
    noise = np.random.default_rng(next(seeds)).normal(0, 1.5, pixels.shape)
    return Image.fromarray((np.asarray(image) * light * tint + noise).clip(0, 255).astype(np.uint8))


class Service:
    """`nbclassify serve` on a folder. Its standard error is in log()."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.errors = tempfile.TemporaryFile("a+")
        self.process, self.port = None, 0
        folder.mkdir(exist_ok=True)

    def start(self, config=None, **options):
        if config is not None:
            self.configure(config)
        self.process = subprocess.Popen(
            [self.program, "serve", self.folder, "--listen", f"127.0.0.1:{self.port}"],
            stdout=subprocess.PIPE, stderr=self.errors, text=True, **options)
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith("Serving "), self.log()
        self.url = line.split()[1]
        self.port = urllib.parse.urlsplit(self.url).port
        return self

    def stop(self, how=signal.SIGTERM):
        process, self.process = self.process, None
        if process:
            process.send_signal(how)
            assert process.wait(PATIENCE) == (-how if how == signal.SIGKILL else 0), self.log()

    def configure(self, text):
        (self.folder / "nbclassify.conf").write_text(text)

    def log(self):
        self.errors.seek(0)
        return self.errors.read()

    def request(self, method, path, body=None, headers={}, **query):
        """Gives the response, with its body as `data`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, f"{path}?{urllib.parse.urlencode(query)}", body, headers)
            response = connection.getresponse()
            response.data = response.read()
        finally:
            connection.close()
        return response

    def get(self, path, **query):
        response = self.request("GET", f"/api/{path}", **query)
        assert response.status == 200, response.data
        is_json = response.getheader("Content-Type") == "application/json"
        return json.loads(response.data) if is_json else response.data

    def post(self, path, status=200, **values):
        response = self.request("POST", f"/api/{path}", json.dumps(values),
                                {"Content-Type": "application/json"})
        assert response.status == status, response.data
        return json.loads(response.data)

    def watch(self, name="gate"):
        return self.get("state")["watches"].get(name, {})

    def camera(self, name="yard"):
        return self.get("state")["cameras"].get(name, {})

    def expect(self, state, name="gate"):
        wait_for(lambda: [self.watch(name).get(key) for key in ("state", "learning")],
                 [state, False])

    def await_frames(self, count, name="yard"):
        first = self.camera(name).get("frames", 0)
        wait_for(lambda: self.camera(name).get("frames", 0) >= first + count)

    def show(self, image, taken=None):
        """To the camera `yard`, if its uri is yard.png."""
        image.save(self.folder / ".new.png", compress_level=1)
        if taken:
            subprocess.run(["touch", "-d", taken, self.folder / ".new.png"], check=True)
        (self.folder / ".new.png").replace(self.folder / "yard.png")
        if self.process:
            self.await_frames(3)

    def teach(self, image, label="", name="gate", taken=None):
        self.show(image, taken)
        self.post("teach", watches=[name], label=label)

    def teach_gate(self, name="gate"):
        for state in ["open", "closed"]:
            self.teach(scene(state), state, name)
        self.expect("closed", name)


class Broker:
    """Mosquitto, with more lines for its configuration. It forgets all when it stops."""

    def __init__(self, folder, lines="allow_anonymous true"):
        self.port, self.process = free_port(), None
        self.config = folder / f"broker-{self.port}.conf"
        self.config.write_text(
            f"user root\nlog_dest none\nlistener {self.port} 127.0.0.1\n{lines}\n")
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.options = ["-h", "127.0.0.1", "-p", str(self.port)]

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        self.process = subprocess.Popen(["env", "PATH=/usr/sbin:/usr/bin:/usr/local/sbin",
                                         "mosquitto", "-c", self.config])
        wait_for(self.listens)
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def publish(self, topic, text, *options):
        subprocess.run(["mosquitto_pub", *self.options, "-t", topic, "-m", text, *options],
                       check=True)

    def retained(self):
        """From each topic to its bytes. A message of our own comes after the last of them."""
        with tempfile.TemporaryFile("a+") as output:
            reader = subprocess.Popen(["mosquitto_sub", *self.options, "-t", "#", "-F", "%x %t",
                                       "--retained-only"], stdout=output)
            wait_for(lambda: self.publish("test/end", "") or reader.poll(), 0)
            output.seek(0)
            pairs = [line.rstrip("\n").split(" ", 1) for line in output]
        return {topic: bytes.fromhex(payload) for payload, topic in pairs}

    def expect(self, topic, text):
        wait_for(lambda: self.retained().get(topic), text and text.encode())


class MjpegCamera:
    """Streams the picture that `draw` gives, ten times a second. With None, it hangs up."""

    def __init__(self, draw):
        self.draw = draw
        camera = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; "
                                 b"boundary=cut\r\n\r\n")
                while draw := camera.draw:
                    draw().save(file := io.BytesIO(), "JPEG", quality=92)
                    self.wfile.write(b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d"
                                     b"\r\n\r\n%b\r\n" % (file.tell(), file.getvalue()))
                    time.sleep(0.1)

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}/video"
        threading.Thread(target=self.server.serve_forever, args=[0.02]).start()

    def stop(self):
        self.draw = None
        self.server.shutdown()
        self.server.server_close()


class RtspCamera:
    """Shows one picture in H.264, behind the password hunter2."""

    def __init__(self, folder):
        self.picture, self.port, self.process = folder / "rtsp.png", free_port(), None
        self.url = f"rtsp://viewer:hunter2@127.0.0.1:{self.port}/yard"

    def show(self, image):
        self.stop()
        image.save(self.picture)
        script = pathlib.Path(__file__).parents[1] / "pipelines/rtsp_camera.py"
        self.process = subprocess.Popen([sys.executable, script, self.picture, str(self.port)],
                                        stdout=subprocess.PIPE)
        assert self.process.stdout.readline()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

"""Cameras that speak HTTP: Motion JPEG, snapshots and HLS."""

import base64
import http.server
import io
import itertools
import json
import signal
import subprocess
import threading
import time

import pytest

slow = pytest.mark.slow


class Request(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.number = next(self.server.numbers)
        try:
            self.server.answer(self)
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass

    def begin(self, kind, size=None):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        if size is not None:
            self.send_header("Content-Length", size)
        self.end_headers()

    def send(self, body, kind="image/jpeg"):
        self.begin(kind, len(body))
        self.wfile.write(body)

    def stream(self, pictures, pause=0.02):
        self.begin("multipart/x-mixed-replace; boundary=cut")
        for picture in pictures:
            self.wfile.write(b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                             b"%b\r\n" % (len(picture), picture))
            if self.server.ended.wait(pause):
                return


@pytest.fixture
def serve(monkeypatch):
    """serve(answer) gives HOST:PORT, where answer(request) replies. With `listening` false,
    connections are refused until serve.listen()."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Request, bind_and_activate=False)
    server.numbers, server.ended = itertools.count(), threading.Event()
    server.server_bind()
    thread = threading.Thread(target=server.serve_forever, args=[0.02])

    def start(answer, listening=True):
        server.answer = answer
        if listening:
            start.listen()
        return f"127.0.0.1:{server.server_port}"

    start.listen = lambda: (server.server_activate(), thread.start())
    yield start
    server.ended.set()
    if thread.is_alive():
        server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def jpeg(paint):
    def encode(letter):
        file = io.BytesIO()
        paint([letter * 4] * 3).save(file, "JPEG", quality=95)
        return file.getvalue()

    return {letter: encode(letter) for letter in "grs"}


def records(watch, *arguments):
    process = watch(*arguments)
    lines, messages = process.communicate()
    assert process.returncode == 0, messages
    return [json.loads(line) for line in lines.splitlines()], messages


def test_motion_jpeg_is_live_from_its_first_frames(watch, serve, jpeg):
    seen = threading.Event()

    def answer(request):
        request.stream([jpeg["g"]] * 3, pause=0.2)
        seen.wait(60)

    process = watch(f"http://{serve(answer)}/video")
    first, second = (json.loads(process.stdout.readline()) for _ in range(2))
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    seen.set()
    assert first["label"] == "grass" and 0 <= first["pts"] <= second["pts"] and second["utc"]


def test_times_follow_the_clock_across_a_restart(watch, serve, jpeg):
    host = serve(lambda request: request.stream([jpeg["gs"[request.number % 2]]] * 3, pause=0.1))
    found, messages = records(watch, f"http://{host}/video", "--frames", 5)
    assert [r["label"] for r in found] == ["grass"] * 3 + ["sky"] * 2
    assert [r["frame"] for r in found] == [0, 1, 2, 3, 4]
    assert found[3]["pts"] - found[2]["pts"] >= 0.5 and "reconnecting" in messages


def test_broken_frames_are_passed_over(watch, serve, jpeg):
    good, other = jpeg["g"], jpeg["s"]
    broken = [other[:len(other) // 2], other[:100], b"\xff\xd8 no picture \xff\xd9", b"busy"]
    pictures = [good, good] + [picture for bad in broken for picture in (bad, good)]
    host = serve(lambda request: request.stream(itertools.cycle(pictures)))
    found, messages = records(watch, f"http://{host}/video", "--frames", 10)
    assert [r["coverage"]["grass"] for r in found] == [1] * 10 and not messages


@pytest.mark.parametrize("length", [100, 300, -300])
def test_the_first_frame_may_be_broken(watch, serve, jpeg, length):
    pictures = itertools.chain([jpeg["s"][:length]], itertools.repeat(jpeg["g"]))
    host = serve(lambda request: request.stream(pictures))
    found, messages = records(watch, f"http://{host}/video", "--frames", 2)
    assert [r["coverage"]["grass"] for r in found] == [1, 1] and not messages


@pytest.mark.parametrize("kind", [b"", b"Content-Type: image/jpg\r\n"], ids=["none", "jpg"])
def test_parts_may_have_no_type_or_a_misspelt_one(watch, serve, jpeg, kind):
    def answer(request):
        request.begin("multipart/x-mixed-replace; boundary=--cut")
        while not request.server.ended.wait(0.02):
            request.wfile.write(b"\r\n--cut\r\n%bContent-Length: %d\r\n\r\n%b"
                                % (kind, len(jpeg["g"]), jpeg["g"]))

    found, messages = records(watch, f"http://{serve(answer)}/stream", "--frames", 3)
    assert [r["coverage"]["grass"] for r in found] == [1] * 3 and not messages


def test_a_camera_may_give_a_length_and_leave_out_the_first_boundary(watch, serve, jpeg):
    def answer(request):
        request.begin("multipart/x-mixed-replace;boundary=123", 2**31 - 1)
        while not request.server.ended.wait(0.02):
            request.wfile.write(b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b"
                                b"\r\n--123\r\n" % (len(jpeg["g"]), jpeg["g"]))

    found, messages = records(watch, f"http://{serve(answer)}/stream", "--frames", 2)
    assert found[0]["pts"] < found[1]["pts"] and found[1]["utc"] and not messages


def test_a_snapshot_is_one_picture_unless_a_rate_is_given(watch, serve, jpeg):
    asked = []

    def answer(request):
        asked.append(time.monotonic())
        request.send(jpeg["ggrs"[request.number]])

    url = f"http://{serve(answer)}/snapshot.cgi"
    assert [r["label"] for r in records(watch, url)[0]] == ["grass"]
    found, messages = records(watch, url, "--fps", 4, "--frames", 3)
    assert [(r["frame"], r["label"]) for r in found] == [(0, "grass"), (1, "road"), (2, "sky")]
    assert found[0]["pts"] < found[1]["pts"] < found[2]["pts"] and found[2]["utc"] and not messages
    assert asked[3] - asked[2] > 0.1 or asked[2] - asked[1] > 0.1


def test_snapshots_go_on_after_one_that_is_cut_off(watch, serve, jpeg):
    bodies = [jpeg["g"], jpeg["s"][:len(jpeg["s"]) // 2], jpeg["r"]]
    host = serve(lambda request: request.send(bodies[request.number]))
    found, _ = records(watch, f"http://{host}/a.jpg", "--fps", 20, "--frames", 2)
    assert [r["label"] for r in found] == ["grass", "road"]


def test_a_file_over_http_is_read_once_and_whole(watch, serve, paint, film, tmp_path):
    body = film(tmp_path / "a.mkv", [paint(["gg"])] * 30).read_bytes()
    host = serve(lambda request: request.send(body, "video/x-matroska"))
    found, messages = records(watch, f"http://{host}/a.mkv")
    assert [r["pts"] for r in found] == [n / 10 for n in range(30)] and not messages


def test_a_camera_that_is_off_at_the_start_is_waited_for_when_asked(watch, serve, jpeg):
    host = serve(lambda request: request.stream(itertools.repeat(jpeg["g"])), listening=False)
    process = watch(f"http://{host}/video")
    assert process.wait() == 1 and "connect" in process.stderr.read()
    process = watch(f"http://{host}/video", "--reconnect", 60, "--frames", 1)
    assert "waiting for it" in process.stderr.readline()
    serve.listen()
    assert json.loads(process.stdout.readline())["label"] == "grass" and process.wait() == 0


def test_no_credential_is_written_anywhere(watch, serve, jpeg, tmp_path):
    def answer(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"me:z@9/9#").decode():
            request.send_response(401)
            request.send_header("WWW-Authenticate", 'Basic realm="camera"')
            request.end_headers()
        elif "loginpas=zz1" in request.path:
            request.send(jpeg["g"])
        else:
            request.send_error(404)

    host = serve(answer)
    [record], _ = records(watch, f"http://me:z@9/9#@{host}/a?channel=2&loginpas=zz1&zz2",
                          "--maps", tmp_path / "maps")
    assert record["source"] == f"http://me@{host}/a?channel=2&loginpas=&"
    assert ["zz" in path.name for path in (tmp_path / "maps").iterdir()] == [False]
    messages = watch(f"http://me:z@9/9#@{host}/u=zz1_p=zz2?k=zz3").communicate()[1]
    assert "Not Found" in messages and "zz" not in messages and "9/9" not in messages


@slow
@pytest.mark.parametrize("kind, extension", [("mpegts", "ts"), ("fmp4", "m4s")])
def test_a_playlist_with_no_end_is_live(watch, serve, paint, film, tmp_path, kind, extension):
    """It is joined after more than two minutes."""
    film(tmp_path / "in.mkv", [paint(["gggg"] * 3)] * 100)
    subprocess.run("ffmpeg -v error -stream_loop 19 -i in.mkv -preset ultrafast -qp 4 -g 10 "
                   f"-hls_time 1 -hls_list_size 0 -hls_segment_type {kind} s.m3u8".split(),
                   cwd=tmp_path, check=True)
    started = time.monotonic()

    def answer(request):
        if not request.path.endswith(".m3u8"):
            return request.send((tmp_path / request.path[1:]).read_bytes(), "video/any")
        first = 150 + int(time.monotonic() - started)
        entries = '#EXT-X-MAP:URI="init.mp4"\n' * (kind == "fmp4") + "".join(
            f"#EXTINF:1.0,\ns{n}.{extension}\n" for n in range(first, first + 3))
        request.send(f"#EXTM3U\n#EXT-X-VERSION:7\n#EXT-X-TARGETDURATION:1\n"
                     f"#EXT-X-MEDIA-SEQUENCE:{first}\n{entries}".encode(),
                     "application/vnd.apple.mpegurl")

    process = watch(f"http://{serve(answer)}/live.m3u8", "--fps", 2)
    found = [json.loads(process.stdout.readline()) for _ in range(10)]
    process.send_signal(signal.SIGTERM)
    assert process.communicate()[1] == "" and process.returncode == 0
    assert all(r["utc"] and r["label"] == "grass" for r in found)
    assert found[-1]["pts"] - found[0]["pts"] >= 4


@slow
def test_a_camera_with_a_frame_every_twelve_seconds_is_followed(watch, serve, jpeg):
    host = serve(lambda request: request.stream([jpeg["gs"[request.number]]] * 9, pause=12))
    found, messages = records(watch, f"http://{host}/video", "--frames", 3)
    assert [r["label"] for r in found] == ["grass"] * 3 and not messages
    assert found[2]["pts"] == pytest.approx(24, abs=3)


def stall_after(request, pictures):
    request.stream(pictures)
    request.server.ended.wait()


@slow
def test_a_camera_that_stalls_is_opened_again(watch, serve, jpeg):
    host = serve(lambda request: stall_after(request, [jpeg["gs"[request.number]]] * 50))
    found, messages = records(watch, f"http://{host}/video", "--frames", 51)
    assert found[-1]["label"] == "sky" and "no frame came for" in messages


@slow
def test_training_takes_what_came_before_a_camera_stalled(nbclassify, serve, jpeg, tmp_path):
    host = serve(lambda request: stall_after(request, [jpeg["g"]] * 50))
    done = nbclassify("train", f"http://{host}/video", "--label", "lawn", "--device", "cpu", "-o",
                      tmp_path / "lawn.nbm")
    assert "the frames that came" in done.stderr
    assert "lawn" in nbclassify("info", tmp_path / "lawn.nbm").stdout

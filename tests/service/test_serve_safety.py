"""Who may use the service, what the page may reach, and the limits."""

import base64
import contextlib
import functools
import http.server
import json
import socket
import ssl
import subprocess
import threading
import urllib.request

import pytest
from rig import free_port, make_certificate, scene, wait_for

JSON = {"Content-Type": "application/json"}


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(f"me:{password}".encode()).decode()}


def test_another_address_needs_a_password(service, nbclassify):
    done = nbclassify("serve", service.folder, "--listen", "0.0.0.0:0", status=1)
    assert "--set-password" in done.stderr and not done.stdout
    assert "--listen" in nbclassify("serve", service.folder, "--listen", "a:b", status=2).stderr


def test_the_password_is_stored_hashed_and_guesses_are_limited(service, nbclassify):
    nbclassify("serve", service.folder, "--set-password", input="short\n", status=1)
    nbclassify("serve", service.folder, "--set-password", input="tür: sésame\n")
    config = service.folder / "nbclassify.conf"
    assert "sésame" not in config.read_text() and config.stat().st_mode & 0o077 == 0
    service.start()

    def status(headers, path="/api/state"):
        return service.request("GET", path, headers=headers).status

    assert [status({}, path) for path in ["/", "/metrics", "/healthz"]] == [401, 401, 200]
    assert status(basic("tür: sésame")) == 200
    assert [status(basic(f"guess {n}")) for n in range(6)] == [401] * 5 + [429]
    assert status(basic("tür: sésame")) == 429


def test_tls_is_an_option(service):
    make_certificate(service.folder)
    service.start("[server]\ncertificate=cert.pem\nkey=key.pem\n")
    context = ssl.create_default_context(cafile=service.folder / "cert.pem")
    assert service.url.startswith("https:")
    assert json.load(urllib.request.urlopen(service.url + "api/state",
                                            context=context))["cameras"] == {}


def test_other_sites_cannot_drive_it(service):
    service.start("[server]\nhosts=box.example\n")
    own = f"127.0.0.1:{service.port}"
    for status, headers in [
        (200, {**JSON, "Origin": f"http://{own}"}),
        (200, {**JSON, "Host": "box.example", "Origin": "https://box.example"}),
        (403, {**JSON, "Host": f"other.example:{service.port}"}),
        (403, {**JSON, "Origin": "http://other.example"}),
        (403, {**JSON, "Origin": "http://127.0.0.1:1"}),
        (403, {**JSON, "Origin": "null"}),
        (403, {**JSON, "Sec-Fetch-Site": "cross-site"}),
        (400, {"Content-Type": "text/plain"}),
    ]:
        assert service.request("POST", "/api/mqtt", "{}", headers).status == status, headers
    page = service.request("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")


def test_the_page_reaches_only_the_folders_that_are_named(service, tmp_path):
    for folder in ["named", "named-not"]:
        (tmp_path / folder).mkdir()
        scene().save(tmp_path / folder / "a.png")
    outside = tmp_path / "named-not/a.png"
    (service.folder / "link.png").symlink_to(outside)
    service.start(f"[server]\nfolders={tmp_path / 'named'}\n")
    for uri in [str(outside), outside.as_uri(), "../named-not", "link.png", ".", "fd://0", "",
                "videotestsrc ! fakesink", f"/dev/video0/../..{outside}"]:
        service.post("camera", 400, name="yard", uri=uri)
    service.post("camera", 400, name="yard", uri="rtsp://127.0.0.1:1/\n[server]\nfolders=/")
    service.post("camera", name="yard", uri=str(tmp_path / "named"))
    service.await_frames(1)
    service.post("watch", name="gate", camera="yard", model=str(outside))
    assert service.watch()["model"] is None
    for path in ["/nbclassify.conf", "/../nbclassify.conf", "/%2e%2e/nbclassify.conf"]:
        assert service.request("GET", path).status in (400, 404)


def test_a_playlist_cannot_name_a_file(service, tmp_path):
    subprocess.run("ffmpeg -v error -f lavfi -i testsrc=d=1:s=64x64 -pix_fmt yuv420p a.ts".split(),
                   cwd=tmp_path, check=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    service.start()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        for name, piece in {"fair": "a.ts", "foul": (tmp_path / "a.ts").as_uri()}.items():
            (tmp_path / f"{name}.m3u8").write_text(
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{piece}\n#EXT-X-ENDLIST\n")
            service.post("camera", name=name,
                         uri=f"http://127.0.0.1:{server.server_port}/{name}.m3u8")
        service.await_frames(1, "fair")
        wait_for(lambda: "other than HTTP" in str(service.camera("foul")["problem"]))
        assert service.camera("foul")["frames"] == 0
        server.shutdown()


def test_names_stay_text(yard, tmp_path):
    name, labels = '../<b>"tür\\" #1', ["../../up", '.{{ "a" }}%2F']
    yard.post("watch", name=name, camera="yard", **{"min-duration": 0})
    for label, state in zip(labels, ["open", "closed"]):
        yard.teach(scene(state), label, name)
    yard.expect(labels[1], name)
    assert [path.name for path in tmp_path.iterdir()] == ["dir"]
    assert len(list(yard.folder.glob("examples/*/*/*.jpg"))) == 2
    assert (r'nbclassify_watch_state{watch="../<b>\"tür\\\" #1",class=".{{ \"a\" }}%2F"} 1'
            in yard.request("GET", "/metrics").data.decode().splitlines())
    yard.stop()
    yard.start().expect(labels[1], name)
    for bad in ["", "a]\n[server", "x" * 65, "a # b", '"a"']:
        yard.post("watch", 400, name=bad, camera="yard")
    for bad in ["", "None", "unknown"]:
        yard.post("teach", 400, watches=["gate"], label=bad)


def test_no_password_of_a_camera_or_a_broker_is_shown(service):
    host = f"127.0.0.1:{free_port()}"
    service.start().post("camera", name="yard", uri=f"rtsp://me:hunter2@{host}/a?pwd=hunter2")
    service.post("mqtt", url=f"mqtt://me:hunter2@{host}")
    wait_for(lambda: bool(service.camera()["problem"] and service.get("state")["mqtt"]["problem"]))
    shown = json.dumps(service.get("state")) + service.log()
    assert f"me@{host}" in shown and "hunter2" not in shown


def test_requests_and_connections_are_limited(yard):
    assert yard.request("POST", "/api/teach", b" " * 300_000, JSON).status == 413
    assert yard.request("POST", "/api/teach", iter([b"{}"]), JSON).status == 411
    for body in [b"[", b"[]", b"\xff", b"[" * 100_000, b'{"watches": [{}, null]}', b""]:
        assert yard.request("POST", "/api/teach", body, JSON).status in (400, 404)
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection(("127.0.0.1", yard.port), 60))
                   for _ in range(33)]
        assert stalled[-1].recv(1) == b""
        for connection in stalled[:8]:
            connection.sendall(b"GET /api/picture?camera=yard HTTP/1.1\r\nHost: localhost\r\n\r\n")
            connection.close()

        def answers():
            with contextlib.suppress(OSError):
                return yard.request("GET", "/healthz").status

        wait_for(answers, 200)
        yard.await_frames(3)


@pytest.mark.slow
def test_a_silent_connection_is_closed(service):
    with socket.create_connection(("127.0.0.1", service.start().port), 60) as connection:
        connection.sendall(b"GET / HT")
        while connection.recv(4096):
            continue
    assert service.request("GET", "/healthz").status == 200

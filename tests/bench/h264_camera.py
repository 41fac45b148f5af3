"""h264_camera.py FILE PORT: repeats a raw H.264 stream of 15 frames a second, whose frames begin
with delimiters, as a live RTSP camera on loopback. It encodes nothing, so it costs little."""

import itertools
import pathlib
import sys

import gi

gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

DELIMITER = b"\0\0\0\1\x09"
FRAMES = pathlib.Path(sys.argv[1]).read_bytes().split(DELIMITER)[1:]


def start(_: GstRtspServer.RTSPMediaFactory, media: GstRtspServer.RTSPMedia) -> None:
    source = media.get_element().get_by_name("source")
    numbers = itertools.count()

    def push(*_: object) -> None:
        number = next(numbers)
        buffer = Gst.Buffer.new_wrapped(DELIMITER + FRAMES[number % len(FRAMES)])
        buffer.pts = buffer.dts = number * Gst.SECOND // 15
        source.emit("push-buffer", buffer)

    source.connect("need-data", push)


Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch("""( appsrc name=source is-live=true format=time
    caps=video/x-h264,stream-format=byte-stream,alignment=au,framerate=15/1 !
    h264parse ! rtph264pay name=pay0 config-interval=-1 )""")
factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)
factory.connect("media-configure", start)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[2], backlog=64)
server.get_mount_points().add_factory("/yard", factory)
if not server.attach(None):
    sys.exit("cannot listen")
print("ready", flush=True)
GLib.MainLoop().run()

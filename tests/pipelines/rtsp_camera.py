"""rtsp_camera.py FILE PORT: serves a PNG as a live camera, or a video as a recording, on loopback
to the user "viewer" with the password "hunter2". Prints its port, which the system chooses for 0.
"""

import sys

import gi

gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

Gst.init(None)

still = sys.argv[1].endswith(".png")
decode = "pngdec ! videoconvert ! imagefreeze is-live=true" if still else "decodebin"
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f"""( filesrc location="{sys.argv[1]}" ! {decode} !
    video/x-raw,format=I420,framerate=10/1 !
    x264enc tune=zerolatency pass=quant quantizer=4 key-int-max=5 ! rtph264pay name=pay0 )""")
factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)
factory.add_role_from_structure(Gst.Structure.new_from_string(
    "viewer, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"))

token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
auth = GstRtspServer.RTSPAuth()
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("viewer", "hunter2"), token)

server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[2])
server.set_auth(auth)
server.get_mount_points().add_factory("/yard", factory)
if not server.attach(None):
    sys.exit("cannot listen")
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()

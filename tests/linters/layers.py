"""Checks that the includes of the files given point one way, down the layers."""

import pathlib
import re
import sys

CORE = {"learn", "engine", "model", "kernels"}

# What each layer may include besides itself. Only the plugin and the tool know GStreamer, and only
# the tool carries BLAS, MPI and the image libraries.
ALLOWED: dict[str, set[str]] = {
    "kernels": set(),
    "model": {"kernels"},
    "engine": {"model", "kernels"},
    "learn": {"engine", "model", "kernels"},
    "rbf": CORE | {"heavy libraries"},
    "meta": {"GStreamer"},
    "video": {"model", "kernels", "GStreamer"},
    "elements": CORE | {"meta", "video", "GStreamer"},
    "tool": CORE | {"meta", "video", "rbf", "GStreamer", "heavy libraries"},
}
# Layers that lie inside another's folder: what only the tool links, and what it shares with the
# elements.
INNER = {"rbf": r"learn/rbf/", "video": r"elements/(events|picture)\."}
LIBRARIES = {
    "GStreamer": r"gst/",
    "heavy libraries": r"cblas\.h|mpi\.h|jpeglib\.h|png\.h|gdk-pixbuf/",
}


def layer_of(path: str) -> str:
    path = path.removeprefix("gst/")
    return next((layer for layer, start in INNER.items() if re.match(start, path)),
                path.split("/")[0])


def included_layer(bracket: str, name: str) -> str | None:
    if bracket == "<":
        return next((library for library, start in LIBRARIES.items() if re.match(start, name)),
                    None)
    if ".." in name:
        return "a relative path"
    return layer_of(name) if layer_of(name) in ALLOWED else None


def faults(path: str) -> list[str]:
    layer = layer_of(path)
    found = []
    for number, line in enumerate(pathlib.Path(path).read_text("utf-8").splitlines(), 1):
        match = re.match(r'\s*#\s*include\s*([<"])(.*?)[>"]', line)
        other = included_layer(match[1], match[2]) if match else None
        if other and other != layer and other not in ALLOWED[layer]:
            found.append(f"{path}:{number}: {layer} may not include {other}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(fault for path in sys.argv[1:] for fault in faults(path)) or 0)

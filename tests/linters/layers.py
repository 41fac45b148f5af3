"""Checks that the includes of the files given point one way: down the layers, and in no circle."""

import graphlib
import pathlib
import re
import sys

# What each layer may include besides itself.
ALLOWED: dict[str, set[str]] = {"kernels": set()}
ALLOWED["base"] = {"kernels"}
ALLOWED["compute"] = ALLOWED["base"] | {"base", "OpenCL"}
ALLOWED["model"] = ALLOWED["base"] | {"base"}
ALLOWED["engine"] = ALLOWED["compute"] | {"compute", "model"}
ALLOWED["learn"] = ALLOWED["engine"] | {"engine"}
ALLOWED["meta"] = ALLOWED["base"] | {"base", "GStreamer"}
ALLOWED["video"] = ALLOWED["learn"] - {"OpenCL"} | {"learn", "meta", "GStreamer"}
ALLOWED["elements"] = ALLOWED["video"] | {"video"}
# Fitting rbf needs BLAS, and is linked into the tool alone.
ALLOWED["learn/rbf"] = ALLOWED["learn"] | {"learn"}
ALLOWED["tool"] = ALLOWED["elements"] | {"learn/rbf", "heavy libraries"}
# For its decoder of text, which needs no gst_init(). The layers above go through base.
ALLOWED["base"] |= {"GStreamer's tag library"}

LIBRARIES = {
    "GStreamer's tag library": r"gst/tag/",
    "GStreamer": r"gst/",
    "OpenCL": r"CL/",
    "heavy libraries": (r"cblas\.h|mpi\.h|jpeglib\.h|png\.h|gdk-pixbuf/|gdal|cpl_|libsoup/|"
                        r"mosquitto\.h|crypt\.h"),
}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.*?)[>"]')


def module_of(path: str) -> str:
    """A source file and the header of its name are one module."""
    return path.removeprefix("gst/").rpartition(".")[0]


def layer_of(path: str) -> str:
    module = module_of(path)
    return "learn/rbf" if module.startswith("learn/rbf/") else module.split("/")[0]


def included_layer(bracket: str, name: str) -> str | None:
    if bracket == "<":
        return next((library for library, start in LIBRARIES.items() if re.match(start, name)),
                    None)
    if ".." in name:
        return "a relative path"
    return layer_of(name) if layer_of(name) in ALLOWED else None


def faults(paths: list[str]) -> list[str]:
    found = []
    needs: dict[str, set[str]] = {}
    for path in paths:
        layer, module = layer_of(path), module_of(path)
        for number, line in enumerate(pathlib.Path(path).read_text("utf-8").splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            other = included_layer(match[1], match[2])
            if other and other != layer and other not in ALLOWED[layer]:
                found.append(f"{path}:{number}: {layer} may not include {other}")
            if match[1] == '"' and module_of(match[2]) != module:
                needs.setdefault(module, set()).add(module_of(match[2]))
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as cycle:
        found.append("these include each other: " + ", ".join(cycle.args[1][1:]))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(sys.argv[1:])) or 0)

# shellcheck shell=bash
# What the tests of installing share: a folder of their own, and the job that an installation must do.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset GST_PLUGIN_PATH GST_PLUGIN_PATH_1_0 LD_LIBRARY_PATH GI_TYPELIB_PATH
export GST_REGISTRY=$work/registry.bin

fail() {
    echo "${0##*/}: $1" >&2
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { tail -n 60 "$work/log" && fail "failed: $*"; }
}

# expect TEXT COMMAND...: the command succeeds, and prints the text.
expect() {
    quietly "${@:2}"
    grep -qF -- "$1" "$work/log" || { cat "$work/log" && fail "no '$1' from: ${*:2}"; }
}

# paint PATTERN FILE
paint() {
    mkdir -p "$(dirname "$2")"
    gst-launch-1.0 -q videotestsrc pattern="$1" num-buffers=1 ! video/x-raw,width=256,height=256 ! \
        pngenc ! filesink location="$2"
}

# serve_job COMMAND...: the service fits a network to the folder `examples`, and labels probe.png.
serve_job() {
    local url pid
    mkdir -p box/examples
    cp -r examples box/examples/kind
    cp probe.png box
    printf '%s\n' '[camera probe]' uri=probe.png '[watch kind]' camera=probe >box/nbclassify.conf
    coproc service { exec "$@"; }
    pid=$!
    read -r _ url <&"${service[0]}"
    "$PYTHON" - "$url" <<'END' || { kill "$pid" && fail "the service did not label the picture"; }
import json, sys, time, urllib.request
get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
assert b"<html" in get(sys.argv[1]).read()
for _ in range(300):
    if json.load(get(sys.argv[1] + "api/state"))["watches"]["kind"]["state"] == "checks":
        sys.exit()
    time.sleep(0.2)
sys.exit(1)
END
    kill "$pid"
    wait "$pid"
    rm -r box
}

# main_job BINDIR LIBDIR EXAMPLE.c EXAMPLE.py: trains, and classifies in each way that there is.
main_job() (
    local tool=$1/nbclassify flags network
    mkdir "$work/job"
    cd "$work/job" || exit
    paint snow examples/noise/a.png
    paint checkers-8 examples/checks/a.png
    paint checkers-8 probe.png

    # The tool needs no variable to find its plugin, libraries and models.
    quietly "$tool" train examples -o own.nbm
    expect '"label":"checks"' "$tool" run own.nbm probe.png --overlay drawn.png
    expect 'PNG' head -c 4 drawn.png
    expect '"SeaLake"' "$tool" run landcover probe.png
    for network in net net-large; do
        quietly "$tool" train examples --features "$network" -o learned.nbm
        expect '"label":"checks"' "$tool" run learned.nbm probe.png
    done
    serve_job "$tool" serve box --listen 127.0.0.1:0

    export GST_PLUGIN_PATH=$2/gstreamer-1.0
    expect "$GST_PLUGIN_PATH/libgstnbclassify.so" gst-inspect-1.0 nbclassify
    expect '"label":"noise"' gst-launch-1.0 -q videotestsrc pattern=snow num-buffers=2 ! \
        nbclassify model=own.nbm ! nbexport ! fdsink
    expect '"SeaLake"' gst-launch-1.0 -q videotestsrc num-buffers=1 ! \
        nbclassify model=landcover ! nbexport ! fdsink

    export PKG_CONFIG_PATH=$2/pkgconfig LD_LIBRARY_PATH=$2 GI_TYPELIB_PATH=$2/girepository-1.0
    # pkg-config escapes spaces, as for a shell.
    # shellcheck disable=SC2162
    read -a flags < <(pkg-config --cflags --libs gstreamer-nbclassify-1.0 gstreamer-app-1.0)
    quietly cc "$3" -o read-results "${flags[@]}"
    expect 'checks at the centre' ./read-results own.nbm probe.png
    expect 'checks at the centre' "$PYTHON" "$4" own.nbm probe.png
)

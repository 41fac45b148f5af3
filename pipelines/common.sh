# shellcheck shell=bash
# What the recipes share. They use this checkout's build if there is one, else what is installed.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
build=${NBCLASSIFY_BUILD:-$root/build}

use_build() {
    build=$(realpath "$build")
    export PATH=$build/gst/tool:$PATH
    export GST_PLUGIN_PATH=$build/gst/elements${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
}
if [[ -x $build/gst/tool/nbclassify ]]; then
    use_build
fi

# need COUNT ARGUMENT...: with fewer arguments, or --help, shows the recipe's opening comment.
need() {
    if (($# <= $1)) || [[ ${2:-} == --help ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
        [[ ${2:-} == --help ]] && exit 0
        exit 2
    fi
}

# A value for a launch line, in which "!", "," and quotes would otherwise be syntax.
quoted() {
    local text=${1//\\/\\\\}
    printf '"%s"' "${text//\"/\\\"}"
}

# Sets the array "decode" to the start of a launch line: a file's or a URI's frames, upright.
decode_from() {
    if [[ $1 == *://* ]]; then
        decode=(uridecodebin uri="$(quoted "$1")")
    else
        decode=(filesrc location="$(quoted "$1")" ! decodebin)
    fi
    decode+=(! videoconvert ! videoflip video-direction=auto)
}

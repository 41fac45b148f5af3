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
        sed -n '/^# shellcheck/q; 2,$s/^# \?//p' "$0" >&2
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

# sort_options OPTION...: sets the array "for_run" to those that `nbclassify run` has, with their
# values, and "for_other" to the rest. A zones file gets its absolute path.
sort_options() {
    local known
    known=$(nbclassify run --help-all)
    for_run=() for_other=()
    while (($#)); do
        if [[ $1 == --?*=* && $known == *" ${1%%=*}="* ]]; then
            set -- "${1%%=*}" "${1#*=}" "${@:2}"
        fi
        if [[ $1 == --zones && $# -gt 1 ]]; then
            for_run+=("$1" "$(realpath "$2")") && shift
        elif [[ $1 == --?* && $known == *" $1="* && $# -gt 1 ]]; then
            for_run+=("$1" "$2") && shift
        elif [[ $1 == --?* && $known == *$'\n'"  $1 "* ]]; then
            for_run+=("$1")
        else
            for_other+=("$1")
        fi
        shift
    done
}

# shellcheck shell=bash
# What the test scripts share. Source it from the root of the checkout.

export NBCLASSIFY_BUILD=${NBCLASSIFY_BUILD:-$PWD/build}

# The distribution's modules belong to its own Python, which may not be the first on PATH.
PYTHON=${PYTHON:-/usr/bin/python3}
[[ -x $PYTHON ]] || PYTHON=python3

# build FOLDER [MESON OPTION...]: configures, again if the options have changed, and compiles.
build() {
    local folder=$1 stamp=$1/test-options again=()
    shift
    if [[ ! -f $folder/build.ninja || ! -f $stamp || $(<"$stamp") != "$*" ]]; then
        if [[ -f $folder/build.ninja ]]; then
            # Reconfiguring looks for new dependencies, but alone it ignores new compiler options.
            meson configure "$folder" -Dwerror=true "$@"
            again=(--reconfigure)
        fi
        meson setup "${again[@]}" "$folder" -Dwerror=true "$@" || return
        echo "$*" >"$stamp"
    fi
    ninja -C "$folder"
}

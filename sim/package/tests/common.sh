# shellcheck shell=bash
# What the tests of installing share. Each takes SOURCE-FOLDER BUILD-FOLDER, and works in a
# temporary folder.
set -euo pipefail
source_folder=$1
build_folder=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO failed: $BASH_COMMAND" >&2' ERR
set -o errtrace
cd "$scratch"
unset RETICK_GAME_PATH CMAKE_PREFIX_PATH DESTDIR CTEST_PARALLEL_LEVEL

# install_to PREFIX installs elsewhere first, as the files must not mind being moved.
install_to() {
    cmake --install "$build_folder" --prefix "$scratch/first" >/dev/null
    mv "$scratch/first" "$1"
}

# exits STATUS COMMAND... keeps what the command prints in the file "printed".
exits() {
    local status=0
    "${@:2}" >"$scratch/printed" 2>&1 || status=$?
    cat "$scratch/printed"
    ((status == $1))
}

# printed TEXT, however it was wrapped.
printed() {
    [[ $(tr -s ' \n' ' ' <"$scratch/printed") == *"$1"* ]]
}

# manual_cmake N prints that example of the page on installing.
manual_cmake() {
    awk -v wanted="$1" '/^```/ { inside = /cmake/ && ++seen == wanted; next } inside' \
        "$source_folder/docs/install.md"
}

copy_user_project() {
    cp -r "$source_folder/sim/package/tests/user" "$1"
}

needs_only_libc() {
    "$1"
    readelf --dynamic "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\.so.*/\1/p' | sed /^libm$/d |
        diff - <(echo libc)
}

# finds_planted_desync BUILD-FOLDER CTEST-OPTION...: of the user's tests, only that one fails.
finds_planted_desync() {
    exits 8 ctest --output-on-failure --test-dir "$@"
    printed "1 tests failed out of 5"
    printed "planted (Failed)"
    printed "Counter.count"
    printed "unsaved (counter.c:"
    printed "cause: unsaved-state"
}

# shellcheck shell=bash
# What the matrix's tests share. They work in one folder, so that each runtime is built once.
# shellcheck disable=SC2034
retick=$(realpath "$1")
tests=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
fixtures=$tests/fixtures
games=$(realpath "$tests/../../../../scenarios/games")
failures=0
if [[ -z ${MATRIX_TEST_FOLDER-} ]]; then
    MATRIX_TEST_FOLDER=$(mktemp -d)
    trap 'rm -rf "$MATRIX_TEST_FOLDER"' EXIT
fi
mkdir -p "$MATRIX_TEST_FOLDER"
cd "$MATRIX_TEST_FOLDER" || exit

# matrix ARGUMENT... leaves the document in $json and the exit status in $status.
matrix() {
    status=0
    asked="matrix $*"
    json=$("$retick" matrix --json "$@" 2>stderr) || status=$?
}

# equal WHAT ACTUAL EXPECTED, where the last is a pattern whose only special character is *.
equal() {
    # shellcheck disable=SC2053
    if [[ $2 != ${3//[/\\[} ]]; then
        printf 'FAILED: %s\n  %s is\n    %s\n  and not\n    %s\n' "$asked" "$1" "$2" "$3"
        sed 's/^/  | /' stderr
        failures=$((failures + 1))
    fi
}

# expect STATUS [QUERY EXPECTED]... holds the latest matrix to these.
expect() {
    equal "the exit status" "$status" "$1"
    shift
    while (($#)); do
        equal "$1" "$(jq -r "[$1] | flatten | map(tostring) | join(\" \")" <<<"$json")" "$2"
        shift 2
    done
}

finish() {
    echo "$failures failed"
    ((failures == 0))
}

# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with run.sh
# Builds the copy in the working folder, and looks for a fault in it. Each detect_ function sets
# `caught_by` to what it found, if anything, and `status` to that of its program.

UNIT_TEST_ONLY='unit test only'
# Far beyond what any detector needs. One that runs out of time has broken down, and caught nothing.
LIMIT_SECONDS=600

QUICK_SCENARIOS=()
for folder in "$root"/scenarios/*/; do
    folder=${folder#"$root"/}
    [[ $folder =~ /(games|matches|tests)/ ]] || QUICK_SCENARIOS+=("${folder%/}")
done

# Each is a Criterion program, by its path in the build folder.
UNIT_TESTS=(
    core/tests/trace-tests sim/plans/replay/tests/authority/traced-authority-tests core/tests/core-tests
    sim/plans/replay/tests/replay-tests
)

# detectors [RULE]: one a line. The harness comes first, as it is what users rely on, and then the
# unit tests. Each of the two starts with what costs least.
detectors() {
    if [[ -n $1 ]] && grep -rqF --include='*.lua' "\"$1\"" "${QUICK_SCENARIOS[@]}"; then
        echo "retick run ${QUICK_SCENARIOS[*]} --tag $1"
    fi
    printf 'retick check %s --seeds 8\n' pong heist arena
    printf 'retick run %s\n' "${QUICK_SCENARIOS[@]}" scenarios/matches
    printf 'unit_tests %s\n' "${UNIT_TESTS[@]}"
}

build_program() {
    cmake --build build --target retick
}

build_all() {
    cmake --preset default && cmake --build build
}

# A check that watches every run says more about the harness than a scenario's own expectation.
detect_retick() {
    caught_by='' status=0
    rm -rf build/out
    timeout --foreground "$LIMIT_SECONDS" build/retick "$@" --json --out build/out \
        >build/findings.json || status=$?
    cat build/findings.json
    caught_by=$(jq -r '.findings // [] | sort_by(.kind == "expectation") | .[:1][]
        | "\(.check // .kind): \(.scenario)"' build/findings.json) || status=2
}

# Criterion's JSON is malformed when a failure's message has a quote, so this reads its text.
detect_unit_tests() {
    caught_by='' status=0
    { cmake --build build --target "${1##*/}" &&
        timeout --foreground "$LIMIT_SECONDS" "build/$1" --color=never; } &>build/tests.log ||
        status=$?
    cat build/tests.log
    caught_by=$(sed -n "s|^\[FAIL\] \([^:]*\)::\([^:]*\):.*|$UNIT_TEST_ONLY: \1/\2|p" \
        build/tests.log | sort | sed -n 1p)
}

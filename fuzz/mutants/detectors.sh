# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with run.sh
# Builds the copy in the working folder, and looks for a fault in it. Each detect_ function sets
# `caught_by` to what it found, if anything, and `status` to that of its program.

# Several times what any detector needs, so a mutant that exceeds it has made something hang.
LIMIT_SECONDS=90
TIMED_OUT=124

# detectors [FILE]: one a line, for a mutant in that file, starting with what is likeliest to catch
# it cheaply. CI runs them all. Without a file, this lists every one.
detectors() {
    local quick='scenarios authority connections events lifetime local netcode samples views' list
    case $1 in
    netsim/*) list=('unit_tests netsim' 'sanitized netsim' generated) ;;
    core/udp/* | core/machine/transport.c) list=('unit_tests udp' 'sanitized udp') ;;
    core/trace/*)
        list=('unit_tests trace' 'generated 3' 'unit_tests matrix-format'
            'unit_tests traced-authority' 'unit_tests core' 'sanitized trace' 'unit_tests replay')
        ;;
    core/*)
        list=('generated 3' 'unit_tests core' "$quick" 'unit_tests adapter' 'unit_tests checks'
            'unit_tests trace' 'unit_tests udp' generated)
        ;;
    sim/execution/*) list=('unit_tests misuse') ;;
    sim/*)
        list=('unit_tests checks' 'generated 3' "$quick" 'unit_tests cluster' generated
            'sanitized checks')
        ;;
    *) mapfile -t list < <(for folder in netsim core/udp core/trace core sim/execution sim; do
        detectors "$folder/"
    done | sort -u) ;;
    esac
    printf '%s\n' "${list[@]}"
}

# Without debug info, a mutant compiles and links in half the time.
configure_copy() {
    cmake --preset default -DRETICK_WERROR=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O2 \
        -DCMAKE_CXX_FLAGS=-O1 &&
        cmake --preset clang-sanitize -DRETICK_WERROR=OFF -DCMAKE_C_FLAGS_DEBUG=-O1 &&
        cmake --build build --target generated-games retick
}

compiles() {
    cmake --build build --target retick-core retick-udp retick-netsim retick-checks
}

# run_built TARGET... -- COMMAND...: builds in `build_folder`. The output also goes to build/output.
run_built() {
    local targets=()
    while [[ $1 != -- ]]; do
        targets+=("$1")
        shift
    done
    rm -rf build/out
    { cmake --build "${build_folder:-build}" --target "${targets[@]}" &&
        timeout --kill-after=5 "$LIMIT_SECONDS" "${@:2}"; } >build/output 2>&1 </dev/null ||
        status=$?
    cat build/output
}

# detect_scenarios FOLDER...
detect_scenarios() {
    run_built retick {arena,cards,heist,muster,pong,puppets,scouts,tug}-game -- \
        build/retick run "${@/#/scenarios/}" --jobs 1 --timeout 2 --out build/out
    caught_by=$(sed -n 's/^FAIL  /scenario: /p' build/output | sed -n 1p)
}

# detect_generated [COUNT]: without a count, this is CI's test, which also pins their digest.
detect_generated() {
    local command=(ctest --test-dir build --tests-regex '^generated$' --output-on-failure)
    (($# == 0)) || command=(build/generated-games --games "$1" --jobs 1 --no-shrink --out build/out)
    run_built generated-games -- "${command[@]}"
    caught_by=$(sed -n 's/^FAIL  game/generated game:/p; s/^The digest is/pinned digest: it is/p' \
        build/output | sed -n 1p)
}

# Criterion's JSON is malformed when a failure's message has a quote, so this reads its text.
detect_unit_tests() {
    local isolated=()
    # A mutant may bind or send to any address, so these tests get a network with only loopback.
    [[ $1 != udp ]] || isolated=(unshare -rn sh -c 'ip link set lo up && exec "$@"' sh)
    CRITERION_JOBS=1 CRITERION_FAIL_FAST=1 run_built "$1-tests" -- "${isolated[@]}" \
        ctest --test-dir "${build_folder:-build}" --tests-regex "^$1\$" --output-on-failure
    caught_by=$(sed -n 's|^\[FAIL\] \([^:]*\)::\([^:]*\):.*|unit test: \1/\2|p' build/output |
        sed -n 1p)
}

detect_sanitized() {
    local build_folder=build-clang-sanitize
    detect_unit_tests "$1"
    ! grep -Eq 'ERROR: [A-Za-z]+Sanitizer|runtime error: ' build/output || caught_by="sanitizer: $1"
}

#!/usr/bin/env bash
# Runs the libFuzzer targets for Retick's own parsers, one after another. "./run fuzz" builds them.
set -euo pipefail
export LC_ALL=C

usage() {
    cat <<'END'
Usage: ./run fuzz [--seconds N | --runs N] [TARGET...] [-LIBFUZZER-FLAG...]

  --seconds N   fuzz each target for N seconds of CPU time (300), on from its earlier corpus
  --runs N      as the tests do: check that the seeds reach their goals, replay the kept findings,
                and fuzz N inputs from the seeds alone, with a fixed seed

Without a TARGET, all of them run. Exits with 1 on a finding, and with 2 on bad usage.
END
}

refuse() {
    printf 'fuzz: %s\n' "$1" >&2
    usage >&2
    exit 2
}

here=$(dirname "$(readlink -f "$0")")
(($#)) || refuse "the build folder is missing"
build=$1/fuzz
shift
seconds=300 runs='' targets=() flags=()
while (($#)); do
    case $1 in
    --seconds | --runs)
        [[ ${2-} =~ ^[1-9][0-9]{0,8}$ ]] || refuse "$1 takes a whole number above 0"
        if [[ $1 == --runs ]]; then runs=$2; else seconds=$2; fi
        shift
        ;;
    -h | --help) usage && exit ;;
    -[a-z]*=*) flags+=("$1") ;;
    *)
        [[ -f $here/targets/$1.c ]] ||
            refuse "\"$1\" is none of the targets: $(basename -s .c "$here"/targets/*.c | xargs)"
        targets+=("$1")
        ;;
    esac
    shift
done
((${#targets[@]})) || mapfile -t targets < <(basename -s .c "$here"/targets/*.c)

# fuzz TARGET ARGUMENT...: adds to the log, and shows its end on a finding.
fuzz() {
    local target=$1
    shift
    UBSAN_OPTIONS=print_stacktrace=1 "$build/fuzz-$target" -max_len=32768 -len_control=50 \
        -timeout=60 -malloc_limit_mb=64 -print_final_stats=1 \
        -artifact_prefix="$build/findings/$target-" "$@" >>"$log" 2>&1 && return
    grep -v '^#[0-9]*[[:space:]]*\(NEW\|REDUCE\|pulse\)' "$log" | tail -n 70 | cut -c 1-200
    printf 'FAIL  %s; the whole log is %s\n' "$target" "$log"
    return 1
}

test_target() {
    local target=$1 corpus=$build/test-corpus/$1 kept=()
    rm -rf "$corpus"
    mkdir -p "$corpus"
    [[ ! -d $here/findings/$target ]] || kept=("$here/findings/$target"/*)
    fuzz "$target" --require-goals "$here/seeds/$target"/* || return
    ((${#kept[@]} == 0)) || fuzz "$target" "${kept[@]}" || return
    fuzz "$target" -seed=1 -runs="$runs" -reload=0 "${flags[@]}" "$corpus" "$here/seeds/$target"
}

run_target() {
    local target=$1 corpus=$build/corpus/$1
    if [[ $runs ]]; then
        test_target "$target"
        return
    fi
    mkdir -p "$corpus"
    fuzz "$target" --cpu-seconds="$seconds" "${flags[@]}" "$corpus" "$here/seeds/$target"
}

mkdir -p "$build/findings"
status=0
for target in "${targets[@]}"; do
    [[ -x $build/fuzz-$target ]] || refuse "$build/fuzz-$target isn't built"
    log=$build/$target.log
    : >"$log"
    if run_target "$target"; then
        printf 'ok    %-7s %s runs, %s edges\n' "$target" \
            "$(sed -n 's/^stat::number_of_executed_units: *//p' "$log" | tail -n 1)" \
            "$(sed -n 's/^#.* cov: \([0-9]*\) .*/\1/p' "$log" | tail -n 1)"
    else
        status=1
    fi
done
exit "$status"

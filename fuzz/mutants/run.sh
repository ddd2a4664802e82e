#!/usr/bin/env bash
# Puts each mutant's fault into a scratch copy of the runtime, and reports which check catches it.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$(readlink -f "$0")")
root=${here%/fuzz/mutants}
scratch=$root/build-mutants
logs=$scratch/build/mutants

# shellcheck source=fuzz/mutants/patches.sh
source "$here/patches.sh"
# shellcheck source=fuzz/mutants/detectors.sh
source "$here/detectors.sh"

usage() {
    cat <<'END'
Usage: fuzz/mutants/run.sh [--list | --verify] [NAME...]

Tries the named mutants, or all of them, on a copy of the project in build-mutants/.

  --list     only show each one's rule and fault
  --verify   only see that each is well formed and still applies

The status is 0 if all were caught, 1 if any survived, and 2 after an error.
END
}

fail() {
    printf 'mutants: %s\n' "$1" >&2
    exit 2
}

files_in() {
    (cd "$1" && find . \( -path ./.git -o -path './build*' -o -path ./retick-out \) -prune -o \
        -type f -print | sort)
}

# Only files that differ are written. So a second run builds little, and a mutant that an
# interrupted run left behind is undone and built anew.
copy_project() {
    local file
    comm -13 <(files_in "$root") <(files_in "$scratch") | while read -r file; do
        rm "$scratch/$file"
    done
    files_in "$root" | while read -r file; do
        cmp -s "$root/$file" "$scratch/$file" || install -D "$root/$file" "$scratch/$file"
    done
}

# detect_any RULE: sets `verdict` to caught, survived or error, and `how` to the rest of the story.
# A detector that breaks down catches nothing, but a later one still may.
detect_any() {
    local detector words
    verdict=survived how=
    while read -r -u 3 detector; do
        echo "==> $detector"
        read -ra words <<<"$detector"
        "detect_${words[0]}" "${words[@]:1}"
        if [[ -n $caught_by ]]; then
            verdict=caught how=$caught_by
            return
        elif ((status != 0)); then
            verdict=error how="\"$detector\" ended with status $status and no finding"
        fi
    done 3< <(detectors "$1")
}

try_mutant() {
    verdict=error
    if ! how=$(problem_with "$1" "$scratch"); then
        return
    fi
    rm -rf build/unchanged
    apply "$1" "$scratch" --backup --prefix=build/unchanged/
    if build_program; then
        detect_any "$(header_of "$1" Rule)"
    else
        how="it doesn't compile"
    fi
    cp -R build/unchanged/core .
}

prove_unchanged() {
    echo "Building and testing the unchanged runtime in ${scratch#"$root"/}/"
    copy_project
    build_all &>"$logs/unchanged.log" ||
        fail "the unchanged runtime doesn't build; see $logs/unchanged.log"
    detect_any '' &>>"$logs/unchanged.log"
    [[ $verdict == survived ]] || fail "the unchanged runtime fails: $how; see $logs/unchanged.log"
}

try_all() {
    local patch name by_harness=0
    local -A count=([caught]=0 [survived]=0 [error]=0)
    mkdir -p "$logs"
    exec 9>"$logs/lock"
    flock -n 9 || fail "another run is using $scratch"
    cd "$scratch"
    prove_unchanged
    for patch in "$@"; do
        name=$(name_of "$patch")
        try_mutant "$patch" &>"$logs/$name.log"
        count[$verdict]=$((count[$verdict] + 1))
        case $verdict in
        caught) [[ $how == "$UNIT_TEST_ONLY"* ]] || by_harness=$((by_harness + 1)) ;;
        survived) how=$(header_of "$patch" Fault) ;;
        esac
        [[ $verdict == caught ]] || verdict=${verdict^^}
        printf '%-8s  %-31s %s\n' "$verdict" "$name" "$how"
    done
    echo "$# mutants: $by_harness caught by the harness," \
        "$((count[caught] - by_harness)) by unit tests only," \
        "${count[survived]} survived, ${count[error]} in error"
    echo "logs: $logs"
    ((count[error] == 0)) || exit 2
    ((count[survived] == 0))
}

list_all() {
    local patch
    for patch in "$@"; do
        printf '%-31s %-25s %s\n' "$(name_of "$patch")" "$(header_of "$patch" Rule)" \
            "$(header_of "$patch" Fault)"
    done
}

verify_all() {
    local patch problem unfit=0
    for patch in "$@"; do
        if ! problem=$(problem_with "$patch" "$root"); then
            echo "${patch#"$root"/}: $problem" >&2
            unfit=$((unfit + 1))
        fi
    done
    ((unfit == 0)) || fail "$unfit of $# must be updated; docs/testing.md says how"
    echo "All $# mutants apply"
}

action=try_all
patches=()
for argument in "$@"; do
    case $argument in
    -h | --help) usage && exit ;;
    --list | --verify) action=${argument#--}_all ;;
    -*) usage >&2 && exit 2 ;;
    *)
        matches=("$here"/*/"$(name_of "$argument").patch")
        [[ -f ${matches[0]} ]] || fail "no mutant is called \"$argument\"; --list shows them all"
        patches+=("${matches[@]}")
        ;;
    esac
done
((${#patches[@]})) || patches=("$here"/*/*.patch)
[[ -f ${patches[0]} ]] || fail "there are no mutants in $here"
"$action" "${patches[@]}"

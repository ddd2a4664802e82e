#!/usr/bin/env bash
# Puts each mutant's fault into a scratch copy of the project, and reports which test catches it.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$(readlink -f "$0")")
root=${here%/fuzz/mutants}
work=$root/build-mutants
logs=$work/logs

# shellcheck source=fuzz/mutants/patches.sh
source "$here/patches.sh"
# shellcheck source=fuzz/mutants/detectors.sh
source "$here/detectors.sh"

usage() {
    cat <<'END'
Usage: fuzz/mutants/run.sh [OPTION...] [NAME...]

Tries the named mutants, or all of them, on copies of the project in build-mutants/.

  --sample N  instead of the written mutants, generate N of them at random lines
  --seed N    which lines those are (default 1)
  --in PATH   sample only this folder or file; it can be repeated
  --jobs N    mutants to try at once (default: one for each processor)
  --list      only show each one's rule and fault
  --verify    only see that each is well formed and still applies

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
    comm -13 <(files_in "$root") <(files_in .) | while read -r file; do
        rm "$file"
    done
    files_in "$root" | while read -r file; do
        cmp -s "$root/$file" "$file" || install -D "$root/$file" "$file"
    done
}

# detect_any FILE: sets `verdict` to caught, survived or error, and `how` to the rest of the story.
# A detector that breaks down catches nothing, but a later one still may.
detect_any() {
    local detector words
    verdict=survived how=
    while read -r -u 3 detector; do
        echo "==> $detector"
        read -ra words <<<"$detector"
        caught_by='' status=0
        "detect_${words[0]}" "${words[@]:1}"
        [[ -n $caught_by || $status != "$TIMED_OUT" ]] || caught_by="time limit: $detector"
        if [[ -n $caught_by ]]; then
            verdict=caught how=$caught_by
            return
        elif ((status != 0)); then
            verdict=error how="\"$detector\" ended with status $status and no finding"
        fi
    done 3< <(detectors "$1")
}

try_mutant() {
    local file
    verdict=error
    if [[ ! $sample ]] && ! how=$(problem_with "$1" .); then
        return
    fi
    file=$(file_of "$1")
    rm -rf build/unchanged
    apply "$1" . --backup --prefix=build/unchanged/
    if compiles "$file"; then
        detect_any "$file"
    else
        verdict=${sample:+invalid} verdict=${verdict:-error} how="it doesn't compile"
    fi
    cp -R build/unchanged/. .
    [[ $verdict != survived ]] || how=$(header_of "$1" Fault)
}

# prepare_copy WORKER: the first one also proves that the tests pass without a mutant.
prepare_copy() {
    local log=$logs/unchanged-$1.log
    mkdir -p "$work/$1/build"
    cd "$work/$1"
    copy_project
    configure_copy &>"$log" || fail "the unchanged project doesn't build; see $log"
    (($1 == 1)) || return 0
    detect_any '' &>>"$log"
    [[ $verdict == survived ]] || fail "the unchanged project fails: $how; see $log"
}

# Each worker takes the next mutant that has no log yet.
work_through() {
    local patch name
    cd "$work/$1"
    for patch in "${patches[@]}"; do
        name=$(name_of "$patch")
        (set -o noclobber && : >"$logs/$name.log") 2>/dev/null || continue
        try_mutant "$patch" &>>"$logs/$name.log"
        [[ $verdict == caught || $verdict == invalid ]] || verdict=${verdict^^}
        printf '%-8s  %-40s %s\n' "$verdict" "$name" "$how" | tee -a "$logs/verdicts"
    done
}

# in_each_worker FUNCTION
in_each_worker() {
    local worker workers=() status=0
    for ((worker = 1; worker <= jobs; worker++)); do
        "$1" "$worker" &
        workers+=($!)
    done
    for worker in "${workers[@]}"; do
        wait "$worker" || status=2
    done
    ((status == 0)) || exit "$status"
}

try_all() {
    mkdir -p "$work"
    exec 9>"$work/lock"
    flock -n 9 || fail "another run is using $work"
    rm -rf "$logs"
    mkdir "$logs"
    echo "Building and testing the unchanged project in ${work#"$root"/}/"
    in_each_worker prepare_copy
    in_each_worker work_through
    awk '{ count[$1]++ }
         $1 == "caught" { sub(/^caught +[^ ]+ +/, ""); sub(/:.*/, ""); by[$0]++ }
         END {
             printf "%d mutants: %d caught, %d survived, %d invalid, %d in error\n", NR,
                    count["caught"], count["SURVIVED"], count["invalid"], count["ERROR"]
             for (kind in by) printf "  %d caught first by: %s\n", by[kind], kind | "sort -rn"
             close("sort -rn")
             print "logs: " logs
             exit count["ERROR"] ? 2 : count["SURVIVED"] > 0
         }' logs="$logs" "$logs/verdicts"
}

list_all() {
    local patch
    for patch in "${patches[@]}"; do
        printf '%-44s %-25s %s\n' "$(name_of "$patch")" "$(header_of "$patch" Rule)" \
            "$(header_of "$patch" Fault)"
    done
}

verify_all() {
    local patch problem unfit=0
    [[ ! $sample ]] || fail "--verify is for the written mutants"
    for patch in "${patches[@]}"; do
        if ! problem=$(problem_with "$patch" "$root"); then
            echo "${patch#"$root"/}: $problem" >&2
            unfit=$((unfit + 1))
        fi
    done
    ((unfit == 0)) || fail "$unfit of ${#patches[@]} must be updated; docs/testing.md says how"
    echo "All ${#patches[@]} mutants apply"
}

action=try_all sample='' seed=1 jobs=$(nproc) paths=() names=() patches=()
while (($#)); do
    case $1 in
    -h | --help) usage && exit ;;
    --list | --verify) action=${1#--}_all ;;
    --sample | --seed | --jobs)
        [[ ${2-} =~ ^[1-9][0-9]{0,8}$ ]] || fail "$1 takes a whole number above 0"
        declare "${1#--}=$2"
        shift
        ;;
    --in)
        [[ -e $root/${2-?} ]] || fail "--in takes a path within the project, such as core/net"
        paths+=("$2")
        shift
        ;;
    -*) usage >&2 && exit 2 ;;
    *) names+=("$(name_of "$1")") ;;
    esac
    shift
done

folders=("$here"/*/)
if [[ $sample ]]; then
    folders=("$work/sample-$seed/")
    write_sample "$seed" "$sample" "${folders[0]}" "${paths[@]}" || fail "no mutants were generated"
fi
mapfile -t all < <(find "${folders[@]}" -name '*.patch' | sort)
for name in "${names[@]}"; do
    match=$(printf '%s\n' "${all[@]}" | grep -F "/$name.patch") ||
        fail "no mutant is called \"$name\"; --list shows them all"
    patches+=("$match")
done
((${#names[@]})) || patches=("${all[@]}")
((${#patches[@]})) || fail "there are no mutants in ${folders[*]}"
jobs=$((jobs < ${#patches[@]} ? jobs : ${#patches[@]}))
"$action"

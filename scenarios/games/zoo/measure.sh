#!/usr/bin/env bash
# Checks Retick against the zoo's known answers, and prints a line for each game and the totals.
set -euo pipefail

usage() {
    cat <<'END'
Usage: measure.sh [OPTION...] RETICK [GAME...]

  -s N  seeds for each faulty game (20)
  -1    stop at the first of them that finds the fault
  -H N  seeds for each healthy game (500)
  -t N  traces of each game to replay (all)
  -r N  replays of each trace (20)
  -k N  traces of each game to shrink (all)
  -j N  runs at a time (one for each processor)
END
    exit 2
}

seeds=20 first_only=0 healthy_seeds=500 replayed='' replays=20 shrunk='' jobs=$(nproc)
while getopts s:1H:t:r:k:j: option; do
    case $option in
    s) seeds=$OPTARG ;;
    1) first_only=1 ;;
    H) healthy_seeds=$OPTARG ;;
    t) replayed=$OPTARG ;;
    r) replays=$OPTARG ;;
    k) shrunk=$OPTARG ;;
    j) jobs=$OPTARG ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($#)) || usage
program=$1
games=$(dirname "$program")/games
shift

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
touch "$out/shrunk"
export HOME=$out # some games keep files there, and must find none
declare -A total=()
misses=()

miss() { misses+=("$name: $*"); }

# count WHAT GOOD ALL adds to the totals, and notes a shortfall.
count() {
    total[$1]=$((${total[$1]:-0} + $2))
    total[all $1]=$((${total[all $1]:-0} + $3))
    (($2 == $3)) || miss "$1: $2 of $3"
}

# Leaves the command's JSON in $out/answer. Findings are no error here, but bad input is.
retick() {
    local status=0
    "$program" "$@" --json -j "$jobs" --out "$out" >"$out/answer" </dev/null || status=$?
    ((status < 2)) || miss "retick $1 ended with status $status"
}

answer() { jq -r "$@" "$out/answer"; }

# find_fault GAME CAUSE FIELD NAMED
find_fault() {
    local tried=$seeds
    if ((first_only)); then
        for tried in $(seq "$seeds"); do
            retick check "$1" --seed "$tried"
            [[ $(answer .failed) == 0 ]] || break
        done
    else
        retick check "$1" --seeds "$seeds"
    fi
    cp "$out/answer" "$out/found"
    local pattern=${3//./\\.} found right
    pattern=${pattern//[/\\[}
    found=$(answer '.findings | length')
    # shellcheck disable=SC2016 # the variables are jq's
    right=$(answer --arg cause "$2" --arg field "^(${pattern//\*/.*})\$" --arg named "$4" '
        [.findings[]? | select(.kind == "desync" and .cause == $cause
            and (.field // "" | test($field))
            and (.detail // "" | $named == "" or any(contains($named | split("|")[]); .)))] | length')
    count 'faults found' $((found > 0)) 1
    count 'findings with the right cause and field' "$right" "$found"
    line+="found in $found of $tried seeds, $right right"
}

traces() { jq -r "[.findings[]?.trace | values][:${1:-null}][]" "$out/found"; }

# The values are in a finding's detail, with the whole diagnosis.
replay_traces() {
    local list same=0 i
    mapfile -t list < <(traces "$replayed")
    ((${#list[@]})) || return 0
    for ((i = 0; i < replays; i++)); do
        retick replay "${list[@]}"
        # shellcheck disable=SC2016
        same=$((same + $(answer --slurpfile found "$out/found" '
            def told: {seed, kind, tick, machine, field, cause, detail};
            [.findings[]? | told | select(IN($found[0].findings[] | told))] | length')))
    done
    count 'replays with the same tick and values' "$same" $((replays * ${#list[@]}))
}

# shrink_traces TWIN
shrink_traces() {
    local trace scenario good
    for trace in $(traces "$shrunk"); do
        retick shrink "$trace"
        scenario=$(answer '.scenario // ""')
        good=0
        if [[ $scenario ]]; then
            answer -c '{actions, ticks}' >>"$out/shrunk"
            line+=$(answer '", \(.actions) actions in \(.ticks) ticks"')
            retick run "$scenario"
            good=$(answer '[.findings[]? | select(.kind == "desync")][:1] | length')
            retick run "$scenario" --game "$1"
            good=$((good && $(answer '.passed // 0')))
        fi
        count 'scenarios that fail with the fault and pass on the twin' "$good" 1
    done
}

clear_healthy() {
    ((healthy_seeds)) || return 0
    retick check "$1" --seeds "$healthy_seeds"
    local passed
    passed=$(answer '.passed // 0')
    count 'healthy runs that passed' "$passed" "$healthy_seeds"
    line+="${line:+; }healthy in $passed of $healthy_seeds"
}

# measure NAME GAME TWIN CAUSE FIELD NAMED
measure() {
    local name=$1 line=''
    if [[ $4 ]]; then
        find_fault "$2" "$4" "$5" "$6"
        replay_traces
        shrink_traces "$3"
        clear_healthy "$3"
    else
        clear_healthy "$2"
    fi
    printf '%-16s %s\n' "$name" "$line"
}

wanted=" $* " measured=0
wants() { [[ $wanted == '  ' || $wanted == *" $1 "* ]] && ((++measured)); }

while read -r source cause field named; do
    game=$(basename "${source%.*}")
    if wants "$game"; then
        measure "$game" "$games/zoo/$game"{,-healthy}.so "$cause" "$field" "$named"
    fi
done < <(grep '^[a-z]' "$(dirname "$0")/games.txt")
if wants chipmunk; then
    # The space and each body both lead to the cached contacts.
    measure chipmunk "$games"/chipmunk{-obvious,}.so unsaved-state 'bodies[*].*' \
        'cachedArbiters|arbiterList'
fi
if ((measured < $#)); then
    echo "measure.sh: not all of these are games of the zoo: $*" >&2
    exit 2
fi

echo
for what in "${!total[@]}"; do
    [[ $what == all* ]] || echo "$what: ${total[$what]} of ${total[all $what]}"
done | sort
jq -rs 'def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
    def spread: "median \(median), most \(max)";
    select(length > 0) | "shrunk actions: \(map(.actions) | spread)",
                         "shrunk ticks: \(map(.ticks) | spread)"' "$out/shrunk"
if ((${#misses[@]})); then
    printf 'MISSED  %s\n' "${misses[@]}"
    exit 1
fi

#!/usr/bin/env bash
# The sample games agree on these targets, and each platform fault shows on just those that the
# zoo's list says. A skipped target fails.
# Usage: [SLOW_GAME=NAME] platforms.sh RETICK TARGET...
set -uo pipefail
# shellcheck source=sim/jobs/matrix/tests/support.sh
source "$(dirname "$0")/support.sh"
targets=("${@:2}")
options=(--fail-on-skip --target "${targets[*]}")
agreeing='.matrix[] | select(.status == "passed" and .ticks >= 600 and .target != "gcc-O0")'

for game in arena heist pong quarry ${SLOW_GAME:+"$SLOW_GAME"}; do
    sources=("$games/$game"/*.c)
    [[ -d $games/$game ]] || sources=("$games/$game.c")
    matrix "${options[@]}" "${sources[@]}" --seeds 2
    expect 0 "($agreeing | select(.seed == 1).target)" "${targets[*]}" \
        "($agreeing | select(.seed == 2).target)" "${targets[*]}" .warnings ""
    printf '%-18s agrees for %s ticks\n' "$game" \
        "$(jq '[.matrix[] | select(.target == "gcc-O0").ticks] | add' <<<"$json")"
done

while read -r game field system differing; do
    expected=()
    for target in "${targets[@]}"; do
        [[ " $differing " != *" $target "* ]] || expected+=("$target")
    done
    matrix "${options[@]}" "$games/platform/$game.c"
    expect $((${#expected[@]} > 0)) '.findings[].machine' "${expected[*]}" \
        .passed $((1 + ${#targets[@]} - ${#expected[@]}))
    for ((i = 0; i < ${#expected[@]}; i++)); do
        expect 1 ".findings[$i] | .kind, .cause, .system, .field" "desync platform $system $field"
    done
    printf '%-18s differs on %s\n' "$game" "$(jq -r '[.findings[].machine] | join(" ")' <<<"$json")"
    matrix "${options[@]}" "$games/platform/$game.c" -- -DFAULTY=0
    expect 0 "($agreeing | .target)" "${targets[*]}"
done < <(grep '^[a-z]' "$games/platform/games.txt")

# Each target's own debug information gives the values, however it lays them out.
matrix "${options[@]}" "$fixtures/cargo.c" --ticks 60
expect 0 .passed $((1 + ${#targets[@]}))
odd=$(printf '%s\n' "${targets[@]}" | grep -cv '^gcc-\|^x86-64-')
matrix "${options[@]}" "$fixtures/cargo.c" --ticks 60 --set fault=bits
expect 1 .failed "$odd" '[.findings[].detail | gsub("\\s+"; " ") | sub("-40 \\S+"; "-40")] | unique' \
    "tilt gcc-O0 -40 -41 first written differently by advance"
matrix "${options[@]}" "$fixtures/cargo.c" --ticks 60 --set fault=crash
expect 1 .failed "$odd" '[.findings[] | .kind + " \(.tick)"] | unique' "crash 40"
finish

#!/usr/bin/env bash
# Prints how long each deep fault lasts against retick fuzz and against retick check, in CPU seconds
# with one job. Fails unless each falls to the first within a minute and outlasts one of the second.
set -euo pipefail

if (($# < 1)); then
    echo "Usage: measure.sh RETICK [GAME...]" >&2
    exit 2
fi
program=$1
folder=$(dirname "$program")/games/deep
shift
(($#)) || set -- forge dojo harbour

readonly limit_ms=60000 most_runs=100000 twin_runs=5000 batch_seeds=100
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
misses=0

# Runs retick with a fresh output folder. Sets `status` and `cpu_ms`, which counts its workers too.
measure() {
    local TIMEFORMAT='%3U %3S' user system
    rm -rf "$out/out"
    status=0
    { time "$program" "$@" -j 1 --out "$out/out" --json >"$out/json" 2>"$out/errors"; } \
        2>"$out/time" || status=$?
    if ((status > 1)); then
        cat "$out/errors" >&2
        exit 2
    fi
    read -r user system <"$out/time"
    cpu_ms=$((10#${user//[.,]/} + 10#${system//[.,]/}))
}

# Prints a line for the game, and counts it as a miss unless the first argument is 1.
verdict() {
    local word=ok
    if ((!$1)); then
        word=MISS
        misses=$((misses + 1))
    fi
    printf '%-4s  %-8s %-12s %3d.%d s  %s\n' "$word" "$game" "$2" $(($3 / 1000)) \
        $(($3 % 1000 / 100)) "$4"
}

for game; do
    for seed in 1 2 3 4 5; do
        measure fuzz "$folder/$game.so" --seed "$seed" --findings 1 --runs "$most_runs"
        verdict $((status == 1 && cpu_ms <= limit_ms)) "fuzz, seed $seed" "$cpu_ms" "$(
            jq -r '"\(.runs) runs: \(.findings[0].kind // "nothing"), " +
                "shrunk to \(.shrunk[0].actions // "no") actions"' "$out/json"
        )"
    done

    measure fuzz "$folder/$game-healthy.so" --runs "$twin_runs"
    verdict $((status == 0)) "fuzz, twin" "$cpu_ms" "$twin_runs runs: $(jq .failed "$out/json") found"

    # Without coverage, check gets through more seeds.
    seeds=0 total_ms=0 status=0
    while ((status == 0 && total_ms < limit_ms)); do
        measure check "$folder/$game-plain.so" --seed $((seeds + 1)) --seeds "$batch_seeds"
        seeds=$((seeds + batch_seeds)) total_ms=$((total_ms + cpu_ms))
    done
    verdict $((status == 0)) check "$total_ms" "$seeds seeds: $(jq .failed "$out/json") found"
done
((misses == 0))

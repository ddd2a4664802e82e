#!/usr/bin/env bash
# Runs every benchmark once and tiny, and holds the manual to their names.
# Usage: trial.sh RETICK-BENCH MANUAL-PAGE
set -euo pipefail

results=$("$1" --json --trial && "$1" --json --trial --growth)
# shellcheck disable=SC2016 # the backticks are the manual's
diff <(jq -r '.results[].name' <<<"$results") \
    <(sed -n 's/^| `\([a-z0-9-]*\)` |.*/\1/p' "$2" | awk '!seen[$0]++')

# These count, and don't time.
jq -es 'map(.results[]) | from_entries
    | .["bytes-per-player-tick"] <= 86 and .["fog-200"] <= 20
    and .["allocations-per-tick"] == 0' <<<"$results"

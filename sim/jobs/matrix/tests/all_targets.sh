#!/usr/bin/env bash
# Holds every built-in target to the sample games and the platform faults, and to a game in C++.
# Usage: all_targets.sh RETICK
set -uo pipefail
# shellcheck source=sim/jobs/matrix/tests/support.sh
source "$(dirname "$0")/support.sh"
export MATRIX_TEST_FOLDER
built_in=$tests/../../../../core/replayer/targets.ini
mapfile -t targets < <(sed -n '/^\[gcc-O0\]/d; s/^\[\(.*\)\]$/\1/p' "$built_in")
SLOW_GAME=outpost "$tests/platforms.sh" "$retick" "${targets[@]}" || failures=1

matrix --fail-on-skip "$fixtures/fleet.cpp" "$fixtures/fleet_turn.c" --ticks 60 -- -std=c++20
expect 1 '.findings[].machine' "clang-O0 clang-O3 i686 i686-sse2 aarch64 s390x wasm32 windows" \
    '[.findings[] | .field + " \(.tick)"] | unique' "ships[2].heading 40"
finish

#!/usr/bin/env bash
# Measures which lines of core/ the scenarios and the tests run, and fails if they are too few.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$(readlink -f "$0")")/.."

LEAST_PERCENT=90
# The test programs that drive the runtime.
TESTS='core|trace|udp|adapter|checks|cluster|play|replay|script|traced-authority'
build="build-coverage"

usage() {
    cat <<END
Usage: fuzz/coverage.sh

Builds in $build/ with gcc, and prints the line coverage of core/ by folder and file.
The status is 1 if it is under $LEAST_PERCENT%, and 2 if it couldn't be measured.
END
}

fail() {
    printf 'coverage: %s\n' "$1" >&2
    exit 2
}

# Only the runtime is instrumented, as counters in a game would look like unsaved state. A worker
# ends with _exit, which would lose its counts.
build_instrumented() {
    rm -rf "$build/core" # with the notes of files that are gone
    cat >"$build/exit_with_counts.c.in" <<'END'
#include <gcov.h>
#include <stdlib.h>
void exit_with_counts(int status) { __gcov_dump(); _Exit(status); }
END
    cat >"$build/instrument.cmake" <<'END'
function(instrument)
  foreach(library retick-core retick-udp)
    target_compile_options(${library} PRIVATE --coverage -O0)
    target_link_options(${library} INTERFACE --coverage)
  endforeach()
  configure_file(${CMAKE_BINARY_DIR}/exit_with_counts.c.in exit_with_counts.c COPYONLY)
  add_library(exit-with-counts OBJECT ${CMAKE_BINARY_DIR}/exit_with_counts.c)
  target_sources(retick-base PRIVATE $<TARGET_OBJECTS:exit-with-counts>)
  target_link_options(retick-base INTERFACE --coverage)
  set_source_files_properties(sim/foundation/base/subprocess.c TARGET_DIRECTORY retick-base
    PROPERTIES COMPILE_DEFINITIONS _exit=exit_with_counts)
endfunction()
cmake_language(DEFER CALL instrument)
END
    cmake --preset gcc -B "$build" -DCMAKE_PROJECT_retick_INCLUDE="$PWD/$build/instrument.cmake" &&
        cmake --build "$build"
}

# Prints FILE LINE RUN, where RUN is 0 or 1. A header's line counts once, whoever included it.
# Those of xxHash's header are left out.
lines_so_far() {
    find "$build/core" -name '*.gcno' -exec gcov --json-format --stdout {} + 2>>"$log" |
        jq -r '.files[] | .file as $file | .lines[] | "\(.count) \(.line_number) \($file)"' |
        awk '{ count = $1; line = $2 }
             sub(/.*\/core\//, "core/") { run[$0 " " line] += count }
             END { for (place in run) { print place, (run[place] > 0) } }' | sort -k1,1 -k2,2n
}

# Reads the lines of both measurements, and prints a row for each folder, file and the whole.
tabulate() {
    awk '{
            folder = $1
            sub(/[^\/]*$/, "", folder)
            split($1 " " folder " total", names)
            for (i in names) {
                if (FILENAME == ARGV[1]) { early[names[i]] += $3 }
                else { lines[names[i]]++; run[names[i]] += $3 }
            }
        }
        END {
            for (name in lines) {
                printf "%-34s %6d %6d %9.1f%% %9.1f%%\n", name, lines[name], run[name],
                    100 * early[name] / lines[name], 100 * run[name] / lines[name]
            }
        }' "$@" | sort | sed -E 's|^(core/[^ ]*[^ /])  |  \1|'
}

case "$*" in
'') ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac

mkdir -p "$build"
log=$build/coverage.log
echo "Building in $build/"
build_instrumented &>"$log" || fail "the build failed; see $log"
find "$build" -name '*.gcda' -delete

echo "Running the scenarios"
"$build/retick" run scenarios --timeout 600 --out "$build/retick-out" &>>"$log" ||
    fail "the scenarios failed; see $log"
lines_so_far >"$build/by-scenarios.txt"
# Only workers run the netcode.
grep -q '^core/net/client.c .* 1$' "$build/by-scenarios.txt" || fail "the workers' counts were lost"

echo "Running the tests"
ctest --test-dir "$build" --parallel "$(nproc)" --tests-regex "^($TESTS)\$" --output-on-failure \
    --no-tests=error &>>"$log" || fail "the tests failed; see $log"
lines_so_far >"$build/by-all.txt"

printf '\n%-34s %6s %6s %10s %10s\n' '' lines run scenarios 'and tests'
tabulate "$build/by-scenarios.txt" "$build/by-all.txt"
awk '$1 != file { file = $1; at = 0 }
     !$3 { while (at < $2) { getline text <file; at++ }; print file ":" at ":" text }' \
    "$build/by-all.txt" >"$build/not-run.txt"
echo "lines that never ran: $build/not-run.txt"

lines=$(wc -l <"$build/by-all.txt")
if (((lines - $(wc -l <"$build/not-run.txt")) * 100 < lines * LEAST_PERCENT)); then
    echo "coverage: under $LEAST_PERCENT%" >&2
    exit 1
fi

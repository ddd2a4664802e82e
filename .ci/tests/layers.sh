#!/usr/bin/env bash
# Plants each kind of violation in a tiny project, and expects .ci/layers to name it.
set -euo pipefail
layers=$(dirname "$(readlink -f "$0")")/../layers
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

write() {
    mkdir -p "$(dirname "$1")"
    printf '%b\n' "$2" >"$1"
}

start_afresh() {
    rm -rf .git core sim
    git init -q
    write core/include/retick/game.h 'void rtk_step(void);'
    write core/world/store.h 'void rt_store(void);'
    write core/world/store.c 'void rt_store(void) {}'
    write core/match/step.c '#include "world/store.h"\nvoid rtk_step(void) { rt_store(); }'
    write sim/foundation/base/log.c 'void log_line(void) {}'
    write sim/simulation/cluster/run.c \
        '#include <retick/game.h>\nvoid log_line(void);\nvoid run(void) { rtk_step(), log_line(); }'
    write sim/program/main.c 'void run(void);\nint main(void) { run(); }'
}

build_and_check() {
    local source command
    git add core sim
    mkdir -p build
    git ls-files '*.c' | while read -r source; do
        command="cc -Icore -Icore/include -o build/${source//\//-}.o -c $source"
        $command
        jq -n --arg command "$command" --arg file "$PWD/$source" '{directory: env.PWD, $command, $file}'
    done | jq -s . >build/compile_commands.json
    "$layers" build
}

# refuses MESSAGE FILE TEXT [FILE TEXT...]
refuses() {
    local message=$1 said
    start_afresh
    shift
    while (($#)); do
        write "$1" "$2"
        shift 2
    done
    if said=$(build_and_check) || [[ $said != *"$message"* ]]; then
        printf 'Expected "%s", but it said:\n%s\n' "$message" "$said" >&2
        exit 1
    fi
}

start_afresh
build_and_check

log=sim/foundation/base/log.c
refuses 'base may not use run of cluster' $log 'void run(void);\nvoid log_line(void) { run(); }'
refuses 'log.c:1: base may not use cluster' sim/simulation/cluster/run.h '' \
    $log '#include "../../simulation/cluster/run.h"\nvoid log_line(void) {}'
refuses 'core/world/store.h is a private header of core' \
    $log '#include "world/store.h"\nvoid log_line(void) {}'
refuses 'rt_store is private to core' $log 'void rt_store(void);\nvoid log_line(void) { rt_store(); }'
refuses 'it is part of a cycle' $log 'void flush(void);\nvoid log_line(void) { flush(); }' \
    sim/foundation/base/flush.c 'void log_line(void);\nvoid flush(void) { log_line(); }'
refuses 'no other file of the product calls log_count' \
    $log 'void log_line(void) {}\nvoid log_count(void) {}' \
    sim/foundation/base/tests/log_test.c 'void log_count(void);\nvoid test(void) { log_count(); }'
refuses 'core/world is portable, and unistd.h is not' \
    core/world/store.c '#include <unistd.h>\nvoid rt_store(void) {}'

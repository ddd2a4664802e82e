#!/usr/bin/env bash
# What a matrix says of each kind of difference, of missing toolchains, of devices and of bad input.
# Usage: behaviour.sh RETICK
set -uo pipefail
# shellcheck source=sim/jobs/matrix/tests/support.sh
source "$(dirname "$0")/support.sh"
rm -rf device recorded log.rtk
location='.findings[] | .kind, .cause, .tick, .system, .field'
statuses='.matrix[].status'

cargo() {
    matrix "$fixtures/cargo.c" --ticks 60 --faults none "$@"
}

farm() {
    matrix "$fixtures/farm.c" --ticks 60 --faults none --target clang-O0 "$@"
}

the_system_that_wrote_or_requested_a_change_is_named() {
    farm --set fault=write
    expect 1 "$location" "desync platform 40 grow Plant.height"
    farm --set fault=event
    expect 1 "$location" "desync platform 40 tend Plant.height"
    farm --set fault=add
    expect 1 "$location" "desync platform 40 tend Ripe"
    farm --set fault=spawn
    expect 1 "$location" "desync platform 40 scatter Plant.height" .findings[].detail "*O0    5*O0  6*"
}

code_that_only_the_server_runs_is_a_warning() {
    farm --set fault=server
    expect 0 .warnings "a server on clang-O0 computes a different Market.price *tick 40 on, in haggle*"
    farm --set fault=start
    expect 0 .warnings "*a different Plant.height *tick 0 on, in sow*"
}

another_schema_is_a_finding() {
    farm -- -DWITH_LONG
    expect 1 '.findings[] | .kind, .cause' "desync platform" .findings[].output "*Market.coins*"
}

ignored_fields_hide_no_others() {
    farm --set fault=shine --ignore Plant.shine
    expect 0 "$statuses" "passed passed"
    farm --set fault=write --ignore Plant.shine
    expect 1 "$location" "desync platform 40 grow Plant.height"
    cargo --target s390x --set fault=camera --ignore camera
    expect 0 "$statuses" "passed passed"
    cargo --target s390x --set fault=item --ignore camera
    expect 1 .findings[].field "crates[1][2]"
}

saves_are_read_by_value_and_what_is_left_out_is_said() {
    cargo --target s390x --set fault=enum
    expect 1 .findings[].detail "mood*CALM*CROSS*" .warnings \
        "*pointers: label*" .warnings "*unions*: either*" .warnings "*64 bits: exact*"
    cargo --target aarch64 --set fault=union
    expect 1 .findings[].field either.word
    cargo --target s390x --set fault=slot
    expect 1 "$location" "desync platform 40 advance unused[1]" .warnings "*garbage*: unused[]*"
}

hash_and_describe_hide_no_typed_field() {
    cargo --target s390x --set fault=long -- -DCOMPARED=.describe=describe
    expect 1 "$location" "desync platform 40 advance debt"
    cargo --target s390x --set fault=long -- '-DCOMPARED=.hash=hash,.state_type="Cargo"'
    expect 1 "$location" "desync platform 40 advance debt"
    cargo --target s390x --set fault=item -- '-DCOMPARED=.hash=hash,.state_type="Cargo"'
    expect 1 "$location" "desync platform 40 advance crates[1][2]"
    cargo --target s390x --set fault=item -- '-DCOMPARED=.describe=describe,.state_type="Cargo"'
    expect 1 "$location" "desync platform 40 advance crates[1][2]"
    cargo --target s390x -- '-DCOMPARED=.hash=hash,.describe=describe,.state_type="Cargo"'
    expect 0 "$statuses" "passed passed"
    cargo --target s390x -- -DCOMPARED=.hash=hash
    expect 0 "$statuses" "passed passed"
}

a_hash_that_never_changes_proves_nothing() {
    cargo --target s390x --set fault=item -- -DCOMPARED=.hash=stub
    expect 2 "$statuses" "passed error" .errors[].message "s390x can't be compared*"
    cargo --target s390x --set fault=long -- -DCOMPARED=.hash=stub,.describe=describe
    expect 1 "$location" "desync platform 40 advance debt"
}

bytes_without_a_type_are_blamed_only_between_like_platforms() {
    cargo --target clang-O0,s390x -- -DCOMPARED=
    expect 2 "$statuses" "passed passed error" .errors[].message "s390x can't be compared*state_type*"
    cargo --target clang-O0 --set fault=long -- -DCOMPARED=
    expect 1 "$location" "desync platform 40 advance bytes[8]"
}

a_game_that_fails_alone_is_not_blamed_on_a_platform() {
    cargo --target clang-O0 --set fault=rand
    expect 1 .findings[].cause random "$statuses" "differs skipped"
    matrix "$fixtures/cargo.c" "$(jq -r .findings[0].trace <<<"$json")" --target clang-O0
    expect 1 .findings[].cause random "$statuses" "differs skipped"
    cargo --target clang-O0 --set fault=unrepeatable
    expect 1 '.findings[] | .cause, .field' "unknown weight" "$statuses" "differs skipped"
}

a_replayer_that_never_ends_its_match_fails() {
    cargo --target clang-O0 --set fault=exit
    expect 1 '.findings[] | .kind, .tick' "crash 40"
    cargo --target clang-O0 --set fault=hang --timeout 3
    expect 1 '.findings[] | .kind, .tick' "hang 40" .findings[].reproduce "*--timeout*"
}

c_and_cxx_get_their_own_flags() {
    matrix "$fixtures/fleet.cpp" "$fixtures/fleet_turn.c" --ticks 60 --target clang-O0 \
        -- -std=c++20 -std=c11 -Werror -l m
    expect 1 "$location" "desync platform 40 advance ships[2].heading"
}

a_finding_is_stored_and_its_command_repeats_it() {
    farm --set fault=write --junit matrix.xml
    local id command
    id=$(jq -r .findings[0].id <<<"$json")
    command=$(jq -r .findings[0].reproduce <<<"$json")
    equal JUnit "$(xmllint --xpath 'string(//failure)' matrix.xml)" "*Plant.height*cause: platform*"
    equal SQLite "$(sqlite3 retick-out/results.db \
        'SELECT game, target, status FROM matrix_results ORDER BY run_id DESC LIMIT 1')" \
        "farm|clang-O0|differs"
    json=$(eval "$command --json")
    expect 1 '.findings[] | .id, .tick' "$id 40"
}

a_missing_toolchain_is_skipped_and_never_passed() {
    printf '\xef\xbb\xbf[ Mips ]\r\nCC = no-such-gcc\r\npackages = gcc-mips  # Debian\r\n' >more.ini
    printf '[s390x]\nrun = no-such-qemu\n' >>more.ini
    cargo --targets more.ini --target mips,s390x,clang-O0
    expect 0 "$statuses" "passed skipped skipped passed" \
        '.matrix[1].note' "install gcc-mips (can't start no-such-gcc*" '.matrix[2].note' "*qemu-user*"
    cargo --targets more.ini --target mips,clang-O0 --fail-on-skip
    expect 2 "$statuses" "passed error passed"
    cargo --targets more.ini --target mips
    expect 2 .errors[].message "nothing was compared*"
    cargo --target clang-O0 -- -fanalyzer-verbosity=0
    expect 2 "$statuses" "passed error" .errors[].message "the game doesn't build for clang-O0*"
}

the_runtime_is_built_once() {
    touch before
    cargo --target clang-O0
    equal "what was built again" "$(find retick-out/matrix/runtimes -type f -newer before)" ""
}

flags_and_paths_stay_text() {
    # shellcheck disable=SC2016
    local odd='a $(touch hacked); b.c'
    cp "$games/pong.c" "$odd"
    # shellcheck disable=SC2016
    matrix "$odd" --ticks 60 --target clang-O0 -- '-DUNUSED=`touch hacked`;touch hacked'
    expect 0 "$statuses" "passed passed"
    equal "what a shell would have made" "$(find . -maxdepth 1 -name hacked)" ""
}

a_device_brings_its_results_back() {
    cargo --set fault=bits --seeds 2 --export device
    expect 0 "$statuses" "passed passed"
    make -s -C device results GAME="$fixtures/cargo.c" CC=s390x-linux-gnu-gcc CFLAGS=-static \
        RUN=qemu-s390x NAME="main frame" >/dev/null
    matrix "$fixtures/cargo.c" --result device/results --program device/program
    expect 1 '.findings[] | .machine, .seed, .tick, .field' "main frame 1 40 tilt main frame 2 40 tilt"
    matrix "$fixtures/cargo.c" --result device/results/1.rtk
    expect 2 .errors[].message "*--program FILE*"
    head -c 2000 device/results/1.rtk >device/cut.rtk
    matrix "$fixtures/cargo.c" --result device/cut.rtk
    expect 1 .findings[].kind crash
    matrix "$fixtures/cargo.c" --result device/matches/1.rtk
    expect 2 .errors[].message "*is not a result*"
    cargo --export device
    expect 2 .errors[].message "*new or empty folder*"
}

# block LANGUAGE prints the manual's block in that language.
block() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`/d;p}" "$tests/../../../../docs/comparing-platforms.md"
}

the_manual_is_right() {
    local printed blur='s/-?[0-9]+( |$|:)/N/g; s/ +/ /g'
    asked=$(block sh)
    ln -sfn "$games/.." scenarios
    printed=$(PATH=$(dirname "$retick"):$PATH bash -c "$asked" | sed -E "$blur")
    equal "what is quoted" "$(block text)" "FAIL*"
    equal "what isn't printed" "$(block text | sed -E "$blur" | grep -vxF "$printed")" ""
    block ini >manual.ini
    cargo --targets manual.ini --target riscv64,clang-O0
    expect 0 '.matrix[].target' "gcc-O0 riscv64 clang-O0"
}

traces_of_scenarios_and_of_logs_are_played() {
    "$retick" run "$games/../matches/pong.lua" --record --out recorded >/dev/null
    matrix "$games/pong.c" recorded/traces --target s390x
    expect 0 .passed "$(($(find recorded/traces -name '*.rtk' | wc -l) * 2))"
    cc -g -shared -fPIC -I"$games/../../core/include" "$games/platform/plain-char.c" -o crabs.so
    printf '1 0 0 0 0\n50 1 0 0 0\n' >log.txt
    "$retick" import log.txt log.rtk --game ./crabs.so >/dev/null
    matrix "$games/platform/plain-char.c" log.rtk --target aarch64
    expect 1 .findings[].field "crabs[*].x"
    matrix "$games/pong.c" log.rtk --target aarch64
    expect 2 .errors[].message '*of the game "plain-char", and not of "pong"'
}

bad_input_is_refused_with_its_line() {
    local text message
    while IFS='|' read -r text message; do
        printf '%b' "$text" >bad.ini
        cargo --targets bad.ini
        expect 2 .errors[].message "bad.ini$message"
    done <<'END'
cc = gcc|:1: expected a target's name*
[a]\n\nflag = -O1|:3: unknown key "flag"; did you mean "flags"?
[a]\nflags = -O1\n[b]|:1: the target "a" has no compiler*
[a]\ncc = "gcc|:2: the quote " is never closed
[a]\ncc = gcc\nlike = s390x|:3: like = TARGET *comes before*
[../a]|:1: a target's name is*
[\0a\0|: it holds zero bytes*
END
    cargo --target arch64
    expect 2 .errors[].message '*did you mean "aarch64"?'
    matrix
    expect 2 .errors[].message "name the game's sources*"
    matrix "$fixtures/odd.h"
    expect 2 .errors[].message "*neither C or C++ source nor a trace*"
}

mapfile -t behaviours < <(sed -n 's/^\([a-z]*_[a-z_]*\)() {$/\1/p' "$tests/behaviour.sh")
for behaviour in "${behaviours[@]}"; do
    "$behaviour"
done
finish

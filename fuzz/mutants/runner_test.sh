#!/usr/bin/env bash
# Tests that run.sh tells catches from survivors and errors, on a toy project whose "runtime" is a
# shell script that prints what retick or a Criterion program would.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
toy=$(mktemp -d)
trap 'rm -rf "$toy"' EXIT
cd "$toy"

mkdir -p core docs scenarios fuzz/mutants/toy
cp "$here"/{run,patches,detectors}.sh fuzz/mutants
cat >>fuzz/mutants/detectors.sh <<'END'
detectors() { printf '%s\n' 'scenarios all' 'unit_tests toy'; }
cmake() { bash -n core/toy && install core/toy build/retick; }
run_built() {
    local mode=test
    [[ $1 != retick ]] || mode=run
    ! grep -q sleep core/toy || local LIMIT_SECONDS=0.1
    cmake && timeout "$LIMIT_SECONDS" build/retick $mode >build/output 2>&1 || status=$?
}
END
# shellcheck disable=SC2016 # Markdown
echo '| `toy-rule` | It holds. |' >docs/rules.md
cat >core/toy <<'END'
#!/bin/sh
failure=
test_status=PASSED
status=0
unused=1
: twice
: twice
if [ "$1" = run ]; then
    [ -z "$failure" ] || { echo "FAIL  $failure" && exit 1; }
    exit $status
fi
[ $test_status = PASSED ] || echo '[FAIL] toy::adds: (0.00s)' >&2
[ $test_status = PASSED ]
END
cp core/toy original

# mutant NAME OLD-LINE NEW-LINE [RULE]
mutant() {
    printf '%s\n' "Fault: It is $1." "Rule: ${4:-toy-rule}" '' '--- a/core/toy' '+++ b/core/toy' \
        '@@ -9 +9 @@' "-$2" "+$3" >"fuzz/mutants/toy/$1.patch"
}

# expect STATUS 'ARGUMENT...' PATTERN...
expect() {
    local status=0 arguments output pattern
    read -ra arguments <<<"$2"
    output=$(fuzz/mutants/run.sh "${arguments[@]}" 2>&1) || status=$?
    for pattern in "${@:3}"; do
        if ((status != $1)) || ! grep -Eq -- "$pattern" <<<"$output"; then
            printf 'run.sh %s: wanted status %s and /%s/, but got %s and:\n%s\n' \
                "$2" "$1" "$pattern" "$status" "$output" >&2
            exit 1
        fi
    done
}

mutant desync failure= "failure='a duel'"
mutant subtle test_status=PASSED test_status=FAILED
mutant harmless unused=1 unused=2
mutant stale 'no such line' unused=2
mutant vague ': twice' ': once'
mutant garbled unused=1 'unused=('
mutant breakdown status=0 status=2
mutant lawless unused=1 unused=2 no-such-rule

expect 0 'desync subtle' '^caught +desync +scenario: a duel$' \
    '^caught +subtle +unit test: toy/adds$' \
    '^2 mutants: 2 caught, 0 survived, 0 invalid, 0 in error$' '^  1 caught first by: unit test$'
# It comes after a catch, whose fault must be gone by then.
expect 1 '--jobs 1 desync harmless' '^SURVIVED +harmless +It is harmless' '1 survived, 0 invalid, 0 in error'
expect 2 '' "^ERROR +stale +it doesn't apply" "^ERROR +garbled +it doesn't compile" \
    '^ERROR +vague +a hunk fits several places' '^ERROR +breakdown .* status 2 and no finding' \
    '^ERROR +lawless +no-such-rule is neither' '^caught +subtle' '1 survived, 0 invalid, 5 in error'
expect 2 --verify "stale.patch: it doesn't apply" '3 of 8 must be updated'
expect 0 '--verify desync' 'All 1 mutants apply'
expect 2 absent 'no mutant is called "absent"'
mutant endless unused=1 'exec sleep 1000'
expect 0 endless '^caught +endless +time limit: scenarios all$'
cmp core/toy original

# What an interrupted run left in the copy is undone.
sed -i s/=PASSED/=FAILED/ build-mutants/1/core/toy
expect 1 harmless '^SURVIVED'

sed -i s/=PASSED/=FAILED/ core/toy
expect 2 desync 'the unchanged project fails: unit test: toy/adds'

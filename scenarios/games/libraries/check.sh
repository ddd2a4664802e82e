#!/usr/bin/env bash
# Checks that a game on a real library passes, and that each of its planted faults is named.
# Usage: check.sh RETICK GAME
set -euo pipefail
retick=$1 game=$2
here=$(dirname "$(readlink -f "$0")")
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

# check GAME FAULT
check() { "$retick" check "$1" --seed 1 --ticks 60 --set "fault=$2" --out "$out" --json; }

# names GAME FAULT CAUSE NAME PLACE: the culprit's name and one of its lines hold those texts.
names() {
    local status=0
    check "$1" "$2" >"$out/answer" || status=$?
    ((status == 1)) && jq -e --arg cause "$3" --arg name "$4" --arg place "$5" '.findings[0]
        | .cause == $cause and (.culprit.name // .detail | contains($name))
          and ([.culprit.written_at, .culprit.read_at, (select(.culprit | not) | .detail)]
               | any(values | test($place + "\\b")))' "$out/answer" && return
    echo "$1 with the fault \"$2\" should give $3, $4 and $5" >&2
    jq .findings "$out/answer"
    exit 1
}

# place FILE TEXT
place() { echo "$1:$(grep -nF -m1 -- "$2" "$here/$1" | cut -d: -f1)"; }

check "${game%-order}" none >/dev/null
case $game in
raid)
    check raid-lockstep none >/dev/null
    names raid order address claimants "$(place raid.lua 'the first hero wins')"
    names raid names address LOOT "$(place raid.lua 'which name comes first')"
    names raid random random math.random "$(place raid.lua 'no save has this generator')"
    names raid seeded random math.random "$(place raid.lua 'no save has this generator')"
    names raid clock clock os.time "$(place raid.lua 'the real time')"
    names raid counter unsaved-state chests_opened "$(place raid.lua "it isn't saved")"
    names raid resting unsaved-state 'resting[raid.heroes[' "$(place raid.lua 'nor is this table')"
    ;;
crates) names crates-rollback none unsaved-state m_contactManager libbox2d ;;
crates-order) names crates order address broken "$(place crates.cpp 'crate : broken')" ;;
bazaar) names bazaar lookup presentation ledger "$(place bazaar.cpp 'goods["salt"]')" ;;
wager) names wager clock clock gettimeofday "$(place wager.c 'the script runs here')" ;;
*) exit 2 ;;
esac

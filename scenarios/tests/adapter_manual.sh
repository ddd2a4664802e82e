#!/usr/bin/env bash
# Follows the manual's page on adapters, and checks its quotations against Retick's output.
# Usage: adapter_manual.sh SOURCE-FOLDER RETICK
set -euo pipefail
page=$1/docs/adapting-a-game.md
PATH=$(dirname "$2"):$PATH
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
ln -s "$1/core" .

# block LANGUAGE N prints the page's Nth block in that language.
block() {
    awk -v fence="\`\`\`$1" -v wanted="$2" '
        /^```$/ { inside = 0 }
        inside { print }
        $0 == fence { inside = ++seen == wanted }' "$page"
}

# says N COMMAND...: the command has a finding, and prints the lines of the Nth quotation. Ticks,
# values and counts may change with the bots.
says() {
    local status=0 blur='s/(0x[0-9a-f]+|[-0-9][-0-9.e]*)/N/g; s/ +/ /g; s/"[a-z-]+" differs/differs/'
    block "${QUOTED:-text}" "$1" | sed -E "$blur" >quoted
    "${@:2}" >printed || status=$?
    cat printed
    ((status == 1)) && [[ -s quoted ]] || exit 1
    if grep -vxFf <(sed -E "$blur" printed) quoted; then
        echo "The page quotes those last lines, but Retick didn't print them" >&2
        exit 1
    fi
}

block c 1 >ships.c
block c 2 >adapter.c
says 1 bash -ec "$(block sh 1)"
says 2 retick check chipmunk-obvious
retick check chipmunk --seed 1
says 3 retick check gambatte-faulty
retick check gambatte --seeds 2

if command -v rustc >/dev/null; then
    block rust 1 >skiffs.rs
    says "$(grep -c '^```text' "$page")" bash -ec "$(block sh "$(grep -c '^```sh' "$page")")"
    grep -q "(skiffs.rs:$(grep -n '^static mut' skiffs.rs | cut -d: -f1))" printed
fi

block cpp 1 >village.cpp
QUOTED=console says 1 bash -ec "$(block bash 1)"
sed -i 's/std::set</std::vector</; s/insert(/push_back(/' village.cpp
bash -ec "$(block bash 1)"
retick check caravans --seeds 2

sed -i '/^static int shots_fired/d; s/ships\[2\];/& int shots_fired;/; s/++shots_fired/++game.shots_fired/' ships.c
bash -ec "$(block sh 1)"

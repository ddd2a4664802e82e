#!/usr/bin/env bash
# Makes docs/report.png again: plays a small project through four commits, and takes a picture of
# its report. It needs git, chromium and pngquant, and looks best with the Inter and JetBrains Mono
# fonts. Usage: screenshot.sh BUILD-FOLDER PICTURE [PROJECT-FOLDER, to keep it]
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
source=$here/../../../..
build=$(readlink -f "$1")
picture=$(readlink -f "$2")
project=${3:-$(mktemp -d)}
[[ -n ${3:-} ]] || trap 'rm -rf "$project"' EXIT
export PATH=$build:$PATH
mkdir -p "$project"
cd "$project"

finding_is_fine() { "$@" || (($? == 1)); }

# commit MESSAGE PLANT ZOO-GAME...: with PLANT, a rocket's shove depends on a static counter.
commit() {
    cp "$source"/scenarios/games/arena/* "$source/scenarios/_arena.lua" "$here/skirmish.lua" .
    if [[ $2 == plant ]]; then
        sed -i 's|^ *const Hit \*hit = .*|&\n    static unsigned combo;\n    combo += hit->damage > 20;|
                s|rtk_v2_add(body->position, hit->shove)|rtk_v2_add(body->position, rtk_v2_scale(hit->shove, (float)combo))|' match.c
    fi
    cc -g -O1 -shared -fPIC -ffp-contract=off -I "$source/core/include" ./*.c -o arena.so
    git -c user.name=demo -c user.email=demo@example.org commit -q --allow-empty -m "$1"
    for game in "${@:3}"; do
        cp "$build/games/zoo/$game.so" "${game%-healthy}.so"
        finding_is_fine retick check "./${game%-healthy}.so" --seeds 8
    done
    finding_is_fine retick run skirmish.lua --seeds 24
}

git init -q
commit "Start" clean static-counter wall-clock-healthy
commit "Add fishing" clean static-counter wall-clock
commit "Save the barrel" clean static-counter-healthy wall-clock
commit "Add combos" plant static-counter-healthy wall-clock
retick check heist pong --seeds 24
retick check heist --seed 1 --record
finding_is_fine retick report

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$PWD/profile" --hide-scrollbars)
((EUID != 0)) || flags+=(--no-sandbox)
chromium "${flags[@]}" --window-size=1200,1130 --force-device-scale-factor=1.5 \
    --screenshot=page.png "file://$PWD/retick-out/report.html"
pngquant --force --output "$picture" page.png

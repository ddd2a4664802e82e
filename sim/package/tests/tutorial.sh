#!/usr/bin/env bash
# Follows the tutorial on an installation: runs its commands as they stand, makes its edits, and
# checks its quotations against the output.
# shellcheck source=sim/package/tests/common.sh
source "$(dirname "$0")/common.sh"
install_to "$scratch/prefix"
PATH=$scratch/prefix/bin:$PATH

# Only a block's last command may fail, and only if the page shows it to.
run_block() {
    local line
    ((status == 0))
    : >"$scratch/printed"
    while IFS= read -r line; do
        ((status == 0))
        echo "\$ $line"
        eval "$line" >>"$scratch/printed" 2>&1 </dev/null || status=$?
    done <<<"$1"
    cat "$scratch/printed"
}

edit_game() {
    local game before after
    game=$(<src/game.c)
    before=$(sed '/^+/d; s/^.//' <<<"$1")
    after=$(sed '/^-/d; s/^.//' <<<"$1")
    [[ $game == *"$before"* ]]
    printf '%s\n' "${game/"$before"/"$after"}" >src/game.c
}

# Ticks, values and the machine may change with the bots, but not the count of tests.
blur() {
    sed -E '/% tests passed/!s/[0-9]+/N/g; s/ +/ /g; s/\b(red|blue|green|yellow|sync-test)\b/NAME/'
}

check_quotation() {
    blur <"$scratch/printed" >"$scratch/blurred"
    if blur <<<"$1" | grep -vxFf "$scratch/blurred"; then
        echo "The page quotes those last lines, but they weren't printed" >&2
        exit 1
    fi
    # Retick exits with 1 on a finding, and CTest with 8 on a failed test.
    if [[ $1 == 100%* ]]; then ((status == 0)); else ((status == 1 || status == 8)); fi
    status=0
}

status=0 language='' block='' quotations=0
while IFS= read -r line; do
    if [[ $line != '```'* ]]; then
        block+=$line$'\n'
        continue
    fi
    case $language in
    sh) run_block "${block%$'\n'}" ;;
    diff) edit_game "${block%$'\n'}" ;;
    text)
        check_quotation "${block%$'\n'}"
        quotations=$((quotations + 1))
        ;;
    esac
    language=${line#'```'} block=''
done <"$source_folder/docs/tutorial.md"
((status == 0 && quotations == 5))

# The page's own copy of the scenario passes too.
# shellcheck disable=SC2016 # the backticks are the page's fences
sed -n '/^```lua$/,/^```$/{/^```/!p}' "$source_folder/docs/tutorial.md" >quoted.lua
retick run quoted.lua

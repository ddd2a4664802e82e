#!/usr/bin/env bash
# Runs the README's example, and checks the README against what it prints.
# Usage: readme.sh SOURCE-FOLDER BUILD-FOLDER
set -euo pipefail
readme=$1/README.md
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
ln -s "$2" build

status=0
bash -c "$(grep '^build/retick ' "$readme")" >printed || status=$?
# shellcheck disable=SC2016 # the backticks are the README's fences
sed -n '/^```text$/,/^```$/{/^```/!p}' "$readme" >promised
[[ $status == 1 && -s promised ]]
head -n "$(wc -l <promised)" printed | diff promised -

grep -o '](docs/[^)#]*' "$readme" | cut -c3- | sort -u | diff - <(cd "$1" && printf '%s\n' docs/*.md docs/*.png | sort)

#!/usr/bin/env bash
# Checks this build against all that was written against a release, or stored by it. Nothing in a
# release's folder may ever change.
# Usage: kept.sh SOURCE-FOLDER RETICK RELEASE-FOLDER
set -euo pipefail
source=$1 retick=$2 here=$(dirname "$(realpath "$0")")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cp -r "$3"/. "$folder"
cd "$folder"
trap 'echo "kept.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR

for game in relic abacus; do
    cc -std=c17 -g -shared -fPIC -I "$source/core/include" -DFAULTY=0 $game.c -o $game.so
    cc -std=c17 -g -shared -fPIC -I "$source/core/include" -DFAULTY=1 $game.c -o $game-faulty.so
done

# gives STATUS JQ-CONDITION COMMAND...
gives() {
    local status=0
    "$retick" "${@:3}" --json >answer || status=$?
    [[ $status == "$1" ]] && jq -e "$2" answer >/dev/null && return
    cat answer >&2
    return 1
}

gives 0 '.passed == 6' run relic.lua --seeds 2
gives 0 '.findings == []' replay relic.rtk --game ./relic.so
for game in relic abacus; do
    gives 1 '.findings[0] | .cause == "unsaved-state" and (.field | test("total"))' \
        replay $game-faulty.rtk --game ./$game-faulty.so
    gives 0 '.findings == []' replay $game-faulty.rtk --game ./$game.so
    gives 0 '.known == 2' check ./$game-faulty.so --seeds 2 --known known
    "$retick" diff $game-faulty.rtk >parting || (($? == 1))
    grep -q total parting
done

# Opening the database upgrades it, which must lose no value.
contents() {
    local table
    for table in $(sqlite3 results.db "SELECT name FROM sqlite_schema WHERE type = 'table'"); do
        sqlite3 "$1" "SELECT $(sqlite3 results.db \
            "SELECT group_concat('\"' || name || '\"') FROM pragma_table_info('$table')") FROM $table"
    done
}
mkdir upgraded
cp results.db upgraded
# One of its jobs was killed, so the report has no verdict.
"$retick" report --out upgraded >/dev/null 2>&1 || (($? == 2))
grep -q 'a gift arrives' upgraded/report.html
diff <(contents results.db) <(contents upgraded/results.db)

# What is new may only come after all that a struct's callers know of, its padding included.
# A struct may grow if it has a struct_size, or if only the runtime makes it.
"$here/interface.sh" "$source" "$retick" >now.txt
awk -v ours='^rtk_(tick|frame|sample|note|declaration|difference|shape|[a-z_]*_info|trace_world|netsim_(packet|event|stats))$' '
    FNR == NR { promised[$0] = 1; if ($1 == "size") size[$2] = $3; next }
    $1 == "field" && $NF == "struct_size" { grows[$2] = 1 }
    $1 == "size" && $2 in size { delete promised["size " $2 " " size[$2]] }
    $1 == "size" && $2 in size && $3 != size[$2] && !($2 in grows) && $2 !~ ours {
        print "changed, and callers hold it by value: " $0; failed = 1
    }
    $1 == "field" && !($0 in promised) && $2 in size && $3 < size[$2] {
        print "new, within the old size: " $0; failed = 1
    }
    { delete promised[$0] }
    END { for (line in promised) { print "gone or changed: " line; failed = 1 }; exit failed }
' interface.txt now.txt

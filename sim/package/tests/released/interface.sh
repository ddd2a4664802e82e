#!/usr/bin/env bash
# Prints what programs can rely on, a fact on each line: the C headers as x86-64 lays them out, the
# Lua API, commands and flags, the members of JSON documents, and the database's columns.
# Usage: interface.sh SOURCE-FOLDER RETICK, in a folder with the games of a release built in it.
set -euo pipefail
source=$1 retick=$2

c_interface() {
    local compile=(clang -std=c17 -I "$source/core/include" -I "$source/netsim/include") name
    printf '#include "%s"\n' "$source"/{core,netsim}/include/retick/*.h >all.c
    "${compile[@]}" -fsyntax-only -Xclang -ast-dump -fno-color-diagnostics all.c >tree
    sed -nE "s/^[|\`]-FunctionDecl .* ((rtk|retick)_\w+) '([^']*)'.*/function \1 \3/p
             s/^[|\`]-TypedefDecl .* (rtk_\w+) '([^']*)'.*/type \1 \2/p" tree
    "${compile[@]}" -E -dM all.c | sed -nE 's/^#define ((RTK|rtk)_\w*[^_ (](\([^)]*\))?) .*/macro \1/p'
    "${compile[@]}" -fsyntax-only -Xclang -fdump-record-layouts-complete all.c | awk '
        / \| struct / { name = $4 }
        name !~ /^rtk_/ { next }
        /\|   [^ ]/ { offset = $1; sub(/.*\|   /, ""); sub(/\(unnamed[^)]*\) /, "")
                      print "field", name, offset, $0 }
        match($0, /sizeof=[0-9]+/) { print "size", name, substr($0, RSTART + 7, RLENGTH - 7) }'
    {
        echo '#include "all.c"'
        echo 'int printf(const char *, ...); int main(void) {'
        sed -nE "s/.*EnumConstantDecl .* (RTK_\w+) '.*/\1/p" tree | while read -r name; do
            # These may rise in a later release, or count something that may.
            case $name in
            RTK_MAX_ENTITIES | RTK_MAX_TYPES | RTK_TRACE_VERSION | RTK_VERSION_*)
                printf 'printf("constant %s\\n");\n' "$name"
                ;;
            *) printf 'printf("constant %s %%lld\\n", (long long)%s);\n' "$name" "$name" ;;
            esac
        done
        echo '}'
    } | "${compile[@]}" -I . -x c - -o constants
    ./constants
}

lua_interface() {
    awk '/^---@class/ { class = $2; sub(/:$/, "", class) }
         /^---@field/ { sub(/\?$/, "", $2); print "lua", class "." $2 }
         /^function/ { sub(/\(.*/, "", $2); print "lua", $2 }' "$source/sim/plans/script/retick.d.lua"
}

command_line() {
    local command
    for command in $("$retick" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
        "$retick" "$command" --help |
            sed -nE "s/^  (-., |    )(--[a-z-]+( [A-Z][^ ]*)?) .*/flag $command \1\2/p" | tr -s ' '
    done
}

# members COMMAND ARGUMENT...
members() {
    { "$retick" "$@" --json 2>/dev/null || (($? == 1)); } | jq -r --arg command "$1" '
        paths as $path | select($path[0] != "reached")
        | "json \($command) \($path | map(if type == "number" then "[]" else . end) | join("."))"
          + " \(getpath($path) | type)"'
}

json_interface() {
    members list relic.lua
    members run relic.lua --out json
    members check ./abacus-faulty.so --out json
    members replay abacus-faulty.rtk --game ./abacus-faulty.so --out json
    members diff abacus-faulty.rtk
    members shrink json/traces/*abacus*.rtk --out json
    members fuzz ./abacus.so --runs 20 --out json
    members play ./relic.so --ticks 1 --out json
    members merge json/results.db --out merged
    members report --out json
    members init project
}

database_interface() {
    sqlite3 json/results.db "SELECT 'column ' || t.name || '.' || c.name
        FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type IN ('table', 'view')"
}

{
    c_interface
    lua_interface
    command_line
    json_interface
    database_interface
} | LC_ALL=C sort -u

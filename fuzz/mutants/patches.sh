# shellcheck shell=bash
# Generates, reads, verifies and applies mutants. A written one is a "Fault:" line, a "Rule:" line,
# and a patch to core/.

name_of() {
    local file=${1##*/}
    echo "${file%.patch}"
}

# header_of PATCH NAME
header_of() {
    sed -n "/^--- /q; s/\r\$//; s/^$2: *//p" "$1"
}

file_of() {
    sed -n 's/\r$//; s|^+++ b/||p' "$1" | sed -n 1p
}

# write_sample SEED COUNT FOLDER [PATH...]
# The replayer is left out because only the matrix's slow tests run it, and the public headers
# because a change to one rebuilds the whole project.
write_sample() (
    local paths=("${@:4}") files
    ((${#paths[@]})) || paths=(core netsim sim/simulation/checks)
    cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
    mapfile -t files < <(find "${paths[@]}" -name '*.[ch]' |
        grep -Ev '/(tests|include|example|replayer)/' | sort)
    rm -rf "$3"
    mkdir -p "$3"
    build/fuzz/mutants/mutant-sampler "$1" "$2" "$3" "${files[@]}"
)

# apply PATCH FOLDER [OPTION...]
apply() {
    patch --input="$1" --directory="$2" --strip=1 --fuzz=0 --force --quiet \
        --no-backup-if-mismatch --reject-file=- "${@:3}"
}

# problem_with PATCH FOLDER
# Says why a mutant can't be used, and fails; or is silent. Hunks have next to no context, so that
# they outlast changes nearby. Each must then fit just one place, or it could drift to another.
problem_with() {
    awk -v root="$2" '
        function refuse(why) { print why; refused = 1; exit 1 }
        function text_of(path,    line, text) {
            while ((getline line <(root "/" path)) > 0) { text = text "\n" line }
            close(root "/" path)
            return text == "" ? "" : text "\n"
        }
        function end_hunk(    at) {
            if (old == "") { return }
            if (old == "\n") { refuse("a hunk only adds lines; give it a line of context") }
            at = index(source, old)
            if (!at) { refuse("it doesn\047t apply: " file " no longer has the lines of a hunk") }
            if (index(substr(source, at + 1), old)) {
                refuse("a hunk fits several places in " file "; give it more context")
            }
            old = ""
            hunks++
        }
        { sub(/\r$/, "") }
        !file && /^Fault: ./ { fault = $0 }
        !file && /^Rule: ./ { rule = $2 }
        /^(diff|---) / { end_hunk(); next }
        /^\+\+\+ / {
            file = substr($2, 3)
            if (file !~ /^core\//) { refuse("it changes " file ", which is not in core/") }
            source = text_of(file)
        }
        /^@@ / { end_hunk(); old = "\n"; next }
        old != "" && /^([ -]|$)/ { old = old substr($0, 2) "\n" }
        END {
            if (refused) { exit 1 }
            end_hunk()
            if (!fault || !rule || !hunks) { refuse("it needs a Fault line, a Rule line and a patch") }
            is_page = rule ~ /^docs\/.*\.md$/ && text_of(rule) != ""
            if (!is_page && !index(text_of("docs/rules.md"), "| `" rule "` |")) {
                refuse(rule " is neither a rule in docs/rules.md nor a page in docs/")
            }
        }' "$1" || return
    apply "$1" "$2" --dry-run &>/dev/null || {
        echo "it doesn't apply: patch(1) refuses it"
        return 1
    }
}

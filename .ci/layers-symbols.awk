# Reads the words of the public headers, and then lines of "SOURCE TYPE NAME" as nm gives them.

# These are called from outside the project's objects: by the system, libFuzzer, gdb or assembly.
BEGIN { entry_points = "^(main|LLVMFuzzer.*|retick_.*|switch_call_and_fill|switch_stubs)$" }

FNR == NR { public[$1] = 1; next }
$2 == "U" { users[$3] = users[$3] " " $1; next }
$2 ~ /^[BDRT]$/ { definer[$3] = $1; is_function[$3] = $2 == "T" }

# The harness has no public symbols, though a public header may contain the same word.
function is_public(name) {
    return name in public && library_of(definer[name]) != "sim"
}

function check_use(file, name, source) {
    source = definer[name]
    if (library_of(file) != library_of(source)) {
        if (!is_public(name)) complain(file, name " is private to " library_of(source))
    } else if (!may_use(folder_of(file), folder_of(source))) {
        if (!is_public(name)) {
            complain(file, folder_of(file) " may not use " name " of " folder_of(source))
        }
    } else if (library_of(file) == "sim" && !((file, source) in reason)) {
        reason[file, source] = name
        needs[file] = needs[file] " " source
    }
}

# A depth-first search. `path` holds the files on the way to this one.
function find_cycles(file, depth, others, i, at, text) {
    if (file in finished) return
    if (file in depth_of) {
        path[depth] = file
        for (at = depth_of[file]; at < depth; at++) {
            text = text "\n    " path[at] " uses " reason[path[at], path[at + 1]]
        }
        complain(file, "it is part of a cycle:" text)
        return
    }
    path[depth_of[file] = depth] = file
    for (i = split(file in needs ? needs[file] : "", others, " "); i > 0; i--) {
        find_cycles(others[i], depth + 1)
    }
    finished[file] = 1
}

END {
    for (name in definer) {
        if (name ~ entry_points) continue
        count = split(name in users ? users[name] : "", files, " ")
        for (i = 1; i <= count; i++) check_use(files[i], name)
        if (count == 0 && is_function[name] && !is_public(name)) {
            complain(definer[name], "no other file of the product calls " name \
                     ": delete it, or make it static")
        }
    }
    for (file in needs) find_cycles(file, 0)
    exit failed
}

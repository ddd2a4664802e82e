# Reads the names of all source files, and checks what each one includes.

BEGIN {
    for (i = split("assert ctype errno float inttypes limits math stdarg stdbool stddef stdint " \
                   "initializer_list iterator stdio stdlib string type_traits vector xxhash immintrin sanitizer/asan_interface",
                   names, " "); i > 0; i--) {
        portable[names[i] ".h"] = portable[names[i]] = 1
    }
    search_path = "core core/include core/tests netsim/include reports/include fuzz " \
                  "sim/foundation sim/execution sim/simulation sim/plans sim/jobs sim/program"
}

function find_header(header, from, roots, count, i, path) {
    sub(/\/[^\/]*$/, "", from)
    count = split(from " " search_path, roots, " ")
    for (i = 1; i <= count; i++) {
        path = roots[i] "/" header
        while (sub(/[^\/.]+\/[.][.]\//, "", path)) continue
        if (path in tracked) return path
    }
}

function check_include(file, place, header, folder, found) {
    folder = folder_of(file)
    found = find_header(header, file)
    if (!found) {
        if (folder ~ /^(core|netsim)/ && folder != "core/udp" && !(header in portable)) {
            complain(place, folder " is portable, and " header " is not")
        }
    } else if (!may_use(folder, folder_of(found))) {
        if (library_of(found) == library_of(file)) {
            complain(place, folder " may not use " folder_of(found))
        } else {
            complain(place, found " is a private header of " library_of(found))
        }
    }
}

function check_file(file, line, text) {
    if (!(folder_of(file) in uses)) complain(file, folder_of(file) " is not in .ci/layers.awk")
    for (line = 1; (getline text <file) > 0; line++) {
        if (match(text, /^#include [<"][^>"]*/)) {
            check_include(file, file ":" line, substr(text, 11, RLENGTH - 10))
        }
    }
    close(file)
}

{ tracked[$0] = 1 }

END {
    for (file in tracked) {
        if (file !~ /\/tests\//) check_file(file)
    }
    exit failed
}

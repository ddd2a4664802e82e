# The table of layers, shared by the two checks of .ci/layers.

# Each row has some folders, and those that they may use. They may also use whatever those may.
# Folders that share a row may not use each other.
BEGIN {
    allow("core/include netsim/include reports/include", "")

    allow("core/world", "core/include")
    allow("core/match", "core/world")
    allow("core/net core/local", "core/match")
    allow("core/udp", "core/net")
    allow("core/machine", "core/net core/local")
    allow("core/trace", "core/local")
    allow("core/replayer", "core/trace")
    allow("netsim", "netsim/include")
    allow("reports", "reports/include")

    allow("base", "core/include netsim/include reports/include")
    allow("model overlay debuginfo values scheduler", "base")
    allow("sandbox", "model overlay debuginfo values scheduler")
    allow("graph vm", "sandbox")
    allow("game", "graph vm")
    allow("savediff checks", "game")
    allow("cluster", "savediff checks")
    allow("replay script generate", "cluster")
    allow("diagnose", "replay script generate")
    allow("suite reproduce shrink fuzz play matrix report merge init bench", "diagnose")
    allow("cli", "suite reproduce shrink fuzz play matrix report merge init")
    allow("commands", "cli")
    allow("main.c", "commands")

    allow("scenarios", "core/include")
    allow("fuzz-targets", "shrink core/machine core/trace core/udp core/tests")
}

function allow(folders, used, names, i) {
    for (i = split(folders, names, " "); i > 0; i--) uses[names[i]] = used
}

# A folder of the harness goes by its own name, without its parent's.
function folder_of(path, steps) {
    split(path, steps, "/")
    if (steps[1] == "sim") return steps[3]
    if (steps[1] == "fuzz") return "fuzz-targets"
    return steps[1] == "core" || steps[2] == "include" ? steps[1] "/" steps[2] : steps[1]
}

function library_of(path) {
    return substr(path, 1, index(path, "/") - 1)
}

function may_use(folder, other, used, i) {
    if (folder != other && !((folder, other) in answers)) {
        answers[folder, other] = 0
        for (i = split(folder in uses ? uses[folder] : "", used, " "); i > 0; i--) {
            if (may_use(used[i], other)) answers[folder, other] = 1
        }
    }
    return folder == other || answers[folder, other]
}

function complain(place, text) {
    print place ": " text
    failed = 1
}

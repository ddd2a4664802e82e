# shellcheck shell=bash
# Starts and stops the tests' processes. Nothing here waits for a time: only for a line or an exit.
# shellcheck disable=SC2034
zoo=$PROGRAM_FOLDER/games/zoo
trap '{ jobs -p | xargs -r kill; wait; } 2>/dev/null' EXIT

# await FILE TEXT PID waits until that process has written TEXT.
await() {
    until grep -qs "$2" "$1"; do
        kill -0 "$3" 2>/dev/null || { cat "$1"; exit 99; }
        sleep 0.02
    done
}

# serve COMMAND... starts a host, and sets $server and $address.
serve() {
    set -m # or else it would ignore SIGINT
    "$@" >server.out 2>server.err &
    server=$!
    set +m
    until address=$(cat server.out server.err 2>/dev/null | grep -oP '^listening on \K.*'); do
        kill -0 "$server" 2>/dev/null || { cat server.out server.err; exit 99; }
        sleep 0.02
    done
}

# Presses Ctrl-C on the host, and prints its exit status.
stop_server() {
    kill -INT "$server"
    wait "$server"
    echo "server $?"
}

# join_three GAME OPTION... plays the clients a, b and c at once, and prints their exit statuses.
join_three() {
    local name pids=()
    for name in a b c; do
        retick play "$@" --join "$address" --name $name --json >$name.json 2>$name.err &
        pids+=($!)
    done
    for name in "${pids[@]}"; do
        wait "$name"
        echo "client $?"
    done
}

# member NAME prints each value of that name in the JSON on standard input.
member() {
    grep -oP "\"$1\": ?\"?\\K[^\",}]+"
}

trace_of() {
    echo retick-out/traces/*-"$1"-??????.rtk
}

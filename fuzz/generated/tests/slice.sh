#!/usr/bin/env bash
# Plays the first generated games. Their digest covers every packet, confirmed hash and local event,
# so it also shows when a change that was meant to keep behaviour as it is has altered it.
set -euo pipefail
GAMES=60
DIGEST=f3c180cd835fac2c

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"$1" --games $GAMES --jobs 1 --no-shrink --out "$out" | tee "$out/log"
digest=$(sed -n "s/^$GAMES games passed, 0 failed  digest //p" "$out/log")
if [[ $digest != "$DIGEST" ]]; then
    echo "The digest is $digest, not $DIGEST. If you meant to change behaviour, update it in $0."
    exit 1
fi

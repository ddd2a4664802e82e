#!/usr/bin/env bash
# Makes the Debian package, unpacks it in a temporary folder, and checks what it says it needs.
# shellcheck source=sim/package/tests/common.sh
source "$(dirname "$0")/common.sh"
cpack --config "$build_folder/CPackConfig.cmake" -B "$scratch"
dpkg-deb --extract retick_*.deb root
ls root/usr/share/{doc/retick/copyright,man/man1/retick.1.gz,zsh/vendor-completions/_retick}
root/usr/bin/retick check pong --seed 1

exits 0 dpkg-deb --field retick_*.deb Depends
printed libxxhash-dev
printed libsodium-dev
readelf --dynamic root/usr/bin/retick root/usr/lib*/retick/games/*.so |
    sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u >libraries
grep -q lua libraries
while read -r library; do
    package=$(dpkg-query --search "*/$(cc -print-multiarch)/$library" | sed -n '1s/:.*//p')
    echo "$library is in $package"
    printed "$package ("
done <libraries

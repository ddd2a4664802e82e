#!/usr/bin/env bash
# Uses an installation that has been moved, through CMake, pkg-config and retick init.
# shellcheck source=sim/package/tests/common.sh
source "$(dirname "$0")/common.sh"
prefix="$scratch/moved here"
install_to "$prefix"
PATH=$prefix/bin:$PATH

echo "== No package file names the checkout, the build or the first prefix"
exits 1 grep -rwF -e "$source_folder" -e "$build_folder" -e "$scratch/first" \
    "$prefix"/lib*/{cmake,pkgconfig}
ls "$prefix"/share/{man/man1/retick.1,bash-completion/completions/retick} \
    "$prefix"/share/{zsh/site-functions/_retick,doc/retick/core/include/retick/game.h}

echo "== The bundled games are the installed ones"
retick run "$prefix/share/doc/retick/scenarios/matches/pong.lua"
mv "$prefix"/lib*/retick/games/arena.so .
exits 2 retick check arena

echo "== CMake, with another compiler than Retick's and several configurations"
copy_user_project "a project"
CC=clang cmake -S "a project" -B "a build" -G "Ninja Multi-Config"
cmake --build "a build" --config Release
needs_only_libc "a build/Release/host"
"a build/Release/tools"
finds_planted_desync "a build" -C Release
retick fuzz "a build/games/Release/covered.so" --runs 3 -j 1 --json | jq -e '.edges_covered > 0'
cmp "a build/retick-lua/retick.d.lua" "$source_folder/sim/plans/script/retick.d.lua"
exits 0 ctest --test-dir "a build" -C Release -N -L quick
printed ": again/scenarios/count/counts Total Tests: 2"

echo "== A new scenario is a test at once, and a broken file fails one"
echo 'scenario("new", { game = "pong" }, function() expect.equal(1, 2) end)' \
    >"a project/scenarios/more.lua"
exits 8 ctest --test-dir "a build" -C Release -R more/new
echo 'scenario(' >"a project/scenarios/more.lua"
exits 8 ctest --test-dir "a build" -C Release -E planted --output-on-failure
printed "more.lua:2:"
printed "1 tests failed out of 3"

echo "== retick matrix finds the sources that it compiles"
retick matrix "a project/counter.c" --target gcc-O0 --ticks 60 --fail-on-skip
rm "$prefix/share/retick/source/core/world/type.c"
exits 2 retick matrix "a project/counter.c" --target gcc-O0 --ticks 60 --fail-on-skip

echo "== pkg-config"
ln -s "$prefix" plain
PKG_CONFIG_PATH=$(echo "$scratch"/plain/lib*/pkgconfig)
export PKG_CONFIG_PATH
# compile 'MODULE...' ARGUMENT...
compile() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs "$1")
    cc -g "${@:2}" "${flags[@]}"
}
compile retick-core "a project"/{host,counter}.c -o host
needs_only_libc ./host
compile "retick-udp retick-netsim" "a project/tools.c" -o tools
./tools
# A command line that is written by hand needn't name libsodium.
cc "a project/tools.c" -I plain/include plain/lib*/libretick-{udp,netsim,core}.a -lm -o tools
./tools
compile retick-headers -shared -fPIC -DFAULTY "a project/counter.c" -o faulty.so
exits 1 retick check ./faulty.so
[[ $(pkg-config --cflags retick-core) == *-ffp-contract=off* ]]

echo "== New projects pass as they are; the tutorial has the default one"
for options in "--adapter" "--language c++" "--adapter --language c++"; do
    read -ra words <<<"$options"
    retick init "new $options" "${words[@]}"
    cmake -S "new $options" -B "new $options/build" -G Ninja
    cmake --build "new $options/build"
    exits 0 ctest --test-dir "new $options/build" --output-on-failure
    printed "0 tests failed out of 3"
done

echo "== The build tree is a package too, and the manual's CMake file is all that a game needs"
"$build_folder/retick" init uninstalled --name coins
manual_cmake 1 >uninstalled/CMakeLists.txt
cmake -S uninstalled -B uninstalled/build -G Ninja "-Dretick_DIR=$build_folder"
cmake --build uninstalled/build
exits 0 ctest --test-dir uninstalled/build -V -R everyone
printed "$build_folder/retick"

#!/usr/bin/env bash
# Builds Retick as a part of a user's project, which fetches it from a local git URL.
# shellcheck source=sim/package/tests/common.sh
source "$(dirname "$0")/common.sh"

# The repository is made afresh, so that it has the files as they are now. It has no samples.
git init --quiet --initial-branch release origin
cp -r "$source_folder"/{CMakeLists.txt,core,netsim,reports,sim} origin
git -C origin add --all
git -C origin -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false \
    commit --quiet --message Release
copy_user_project project

echo "== The runtime alone needs no library that pkg-config knows, and no C++"
exits 1 env CXX=false cmake -S project -B build -G Ninja "-DRETICK_URL=file://$scratch/origin" \
    -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
printed "Put set(RETICK_HARNESS ON) before"
CXX=false cmake build -DWITHOUT_TESTS=ON
cmake --build build
needs_only_libc build/host
build/tools

echo "== With the harness, by the manual's lines"
manual_cmake 2 >project/fetch.cmake
CXX=false cmake build -DRETICK_REF=release -DWITHOUT_TESTS=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=OFF
cmake --build build
finds_planted_desync build

echo "== The user's installation gets nothing of Retick's"
cmake --install build --prefix installed
[[ ! -e installed ]]

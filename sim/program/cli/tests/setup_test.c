// The ./run script, on a pretend system: its only tools are stubs that log how they were called.
#include "terminal.h"

#include <criterion/criterion.h>

static void set_up(void) {
    terminal_open();
    given_file(
        "stub",
        "#!/bin/sh\necho \"${0##*/} $*\" >>\"$SCRATCH/calls\"\n"
        "if test \"$1 $2\" = \"--modversion ${LUA-lua5.4}\"; then echo ${VERSION-5.4.4}; fi\n"
        "test \"${0##*/}\" != \"$FAIL\"\n");
    given_file("program",
               "#!/bin/sh\ncase $1 in --version) echo GNU ;;\n"
               "*) read -r d <\"${0%/*}/digest\"; echo \"1 passed  digest $d\" ;; esac\n");
    given_file("sudo", "#!/bin/sh\nexec \"$@\"\n");
    expect_output(
        "chmod +x stub program sudo; cp \"$SOURCE/run\" .; mkdir bin;"
        "ln -s $(type -P bash env dirname readlink cat nproc sed tee) bin;"
        "for tool in cc c++ g++ clang cmake ctest ninja pkg-config git jq sqlite3 xmllint "
        "script gdb chromium node cmark-gfm parallel file dpkg-shlibdeps groff zsh qemu-aarch64 "
        "make rustc clang++ {aarch64,s390x}-linux-gnu-gcc; do cp stub bin/$tool; done; cp sudo bin;"
        "for b in build{,-clang,-sanitize,-clang-sanitize}; do mkdir $b; cp program $b/retick;"
        "echo 0a >$b/digest; done",
        0, "");
}

TestSuite(setup, .init = set_up, .fini = terminal_close);

Test(setup, without_apt_the_missing_packages_are_listed) {
    expect_mention("rm bin/ninja; LUA=none PATH=$PWD/bin ./run", 2,
                   ": ninja-build liblua5.4-dev\n");
}

Test(setup, lua_is_found_under_each_distributions_name_but_only_in_the_right_version) {
    expect_mention("LUA=lua PATH=$PWD/bin ./run build && LUA=lua54 PATH=$PWD/bin ./run build &&"
                   "LUA=lua-5.4 VERSION=5.4 PATH=$PWD/bin ./run build",
                   0, "Building");
    expect_mention("LUA=lua VERSION=5.5.0 PATH=$PWD/bin ./run build", 2, ": liblua5.4-dev\n");
}

Test(setup, apt_installs_only_what_is_missing_after_an_update) {
    expect_output("cp stub bin/apt-get; PATH=$PWD/bin ./run build >/dev/null;"
                  "LUA=none PATH=$PWD/bin ./run build >/dev/null; grep apt-get calls",
                  0,
                  "apt-get -qq update\n"
                  "apt-get -qq install -y --no-install-recommends liblua5.4-dev\n");
}

Test(setup, testing_fails_if_a_test_does_or_the_digests_differ) {
    expect_mention("PATH=$PWD/bin ./run test", 0, "every build gives the digest 0a");
    expect_mention("FAIL=ctest PATH=$PWD/bin ./run test", 1, "Building");
    expect_mention("echo 0b >build-clang-sanitize/digest; PATH=$PWD/bin ./run test", 1,
                   "differ: 0a 0b");
    expect_mention("echo 0c >build-clang/digest; PATH=$PWD/bin ./run test-all", 1,
                   "differ: 0a 0c 0a 0b");
}

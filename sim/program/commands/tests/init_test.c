// What retick init writes, and what it leaves alone. sim/package/tests builds its projects.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

TestSuite(init, .init = terminal_open, .fini = terminal_close);

Test(init, it_writes_what_it_reports_and_leaves_no_blank) {
    expect_output("retick init a/b/ --adapter --language C++ --json | jq -r '.written[]' >said;"
                  "sort said | diff - <(find a/b -type f -printf '%P\\n' | sort) && ls a/b/src &&"
                  "! grep -rE '@[A-Z]+@' a",
                  0, "adapter.cpp\ngame.cpp\ngame.h\n");
}

Test(init, the_game_is_named_after_the_folder_in_plain_letters) {
    expect_output("name() { retick init --json \"$@\" | jq -r .game; };"
                  "name '(My) Game 2 '; name 'a\"$(b);c'; name ゲーム; name x --name y-z;"
                  "name $(printf 'long-%.0s' {1..20}); mkdir here; cd here; name .",
                  0,
                  "My-Game-2\na-b-c\ngame\ny-z\n"
                  "long-long-long-long-long-long-long-long-long-lon\nhere\n");
}

Test(init, a_file_in_the_way_stops_it_and_nothing_is_left) {
    given_file("p/scenarios/coin.lua", "mine");
    expect_mention("retick init p", 2, "p/scenarios/coin.lua exists already");
    given_file("q/.github", "mine");
    expect_mention("retick init q", 2, "q/.github: a file is in the way");
    expect_mention("mkdir r; ln -s ../target r/CMakeLists.txt; retick init r", 2, "exists already");
    expect_output("find * | sort; cat p/scenarios/coin.lua", 0,
                  "p\np/scenarios\np/scenarios/coin.lua\nq\nq/.github\nr\nr/CMakeLists.txt\nmine");
}

Test(init, a_repositorys_own_readme_is_kept) {
    given_file("p/README.md", "mine");
    expect_mention("retick init p", 0, "kept your README.md");
    expect_output("cat p/README.md; ls p/src", 0, "minegame.c\n");
}

Test(init, a_write_that_fails_leaves_nothing) {
    expect_mention("trap '' XFSZ; ulimit -f 1; retick init a/b", 2, "game.c: File too large");
    expect_output("ls", 0, "");
}

Test(init, it_names_the_package_unless_cmake_will_find_it) {
    expect_mention("retick init 'a b'", 0, "cd 'a b'\n  cmake -B build\n");
    expect_mention("PATH=/usr/bin \"$PROGRAM_FOLDER/retick\" init c", 0, "-Dretick_DIR=/");
}

Test(init, mistakes_are_named) {
    expect_mention("retick init", 2, "name one folder");
    expect_mention("retick init ''", 2, "name one folder");
    expect_mention("retick init a --language rust", 2, "--language takes c or c++");
    expect_mention("retick init a --name 'b c'", 2, "--name takes");
    expect_output("retick init a b --json 2>/dev/null | jq '.errors | length'; ls", 0, "1\n");
}

Test(init, the_workflow_passes_actionlint) {
    if (system("command -v actionlint >/dev/null") != 0) {
        cr_skip_test("actionlint isn't installed");
    }
    expect_output("retick init p >/dev/null && actionlint p/.github/workflows/netcode.yml", 0, "");
}

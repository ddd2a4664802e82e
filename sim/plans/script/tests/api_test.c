// The API at work, and its annotations and its manual against it.
#include "fixture.h"

#include <stdio.h>

TestSuite(api, .init = enter_folder, .fini = leave_folder);

#define SCRIPT_FOLDER SOURCE_FOLDER "/sim/plans/script"

Test(api, values_go_to_the_game_and_come_back) {
    cr_expect(expect_file_passes(SCRIPT_FOLDER "/tests/values.lua") > 0);
}

Test(api, scripts_control_machines) {
    cr_expect(expect_file_passes(SCRIPT_FOLDER "/tests/machines.lua") > 0);
}

Test(api, scripts_direct_and_read_authority) {
    cr_expect(expect_file_passes(SCRIPT_FOLDER "/tests/authority.lua") > 0);
}

// Scripts can't read files, so the text comes as a helper.
static void write_as_helper(const char *helper, const char *path) {
    char *text = read_file(path);
    char *quoted = must_format("return [====[%s]====]", text);
    write_file(helper, quoted);
    free(text);
    free(quoted);
}

Test(api, the_annotations_and_the_manual_list_the_real_names) {
    write_as_helper("_annotations.lua", SCRIPT_FOLDER "/retick.d.lua");
    write_as_helper("_manual.lua", SOURCE_FOLDER "/docs/writing-scenarios.md");
    char *names = read_file(SCRIPT_FOLDER "/tests/names.lua");
    write_file("names.lua", names);
    free(names);
    cr_expect(expect_file_passes("names.lua") > 0);
}

// A block that starts with a comment such as "-- _helpers.lua" is saved under that name.
Test(api, the_manuals_examples_pass) {
    char *manual = read_file(SOURCE_FOLDER "/docs/writing-scenarios.md");
    size_t scenarios = 0;
    for (char *block = manual; (block = strstr(block, "```lua\n"));) {
        block += strlen("```lua\n");
        char *end = must_have(strstr(block, "```"));
        *end = '\0';
        char name[64] = "_";
        bool is_helper = sscanf(block, "-- _%62s", name + 1) == 1;
        write_file(is_helper ? name : "example.lua", block);
        if (!is_helper) {
            size_t count = expect_file_passes("example.lua");
            cr_expect(count > 0, "no scenario in %s", block);
            scenarios += count;
        }
        block = end + 1;
    }
    cr_expect(scenarios >= 5);
    free(manual);
}

// A game's variables can be saved, restored and named.
#include "support.h"

SUITE(globals);

static sandbox_snapshot *before;
static sandbox_variable changed[4];

static size_t changes_by(sandbox *box, const char *entry, long argument) {
    free(before);
    before = sandbox_save_globals(box);
    run(box, entry, argument);
    sandbox_snapshot *after = sandbox_save_globals(box);
    size_t count = sandbox_diff_globals(box, before, after, changed, 4);
    free(after);
    return count;
}

static void undo_change(sandbox *box) {
    sandbox_write_variable(box, &changed[0], sandbox_snapshot_value(before, &changed[0]));
}

Test(globals, a_snapshot_holds_only_variables_and_writing_it_back_undoes_changes) {
    sandbox *box = start(load(FIXTURE("tuned")), 1);
    const char *writers[] = {"bump_static", "bump_combo", "bump_depth", "step_engine"};
    uint64_t hash = hash_globals(box);
    cr_assert_eq(changes_by(box, "chatter", 0) + changes_by(box, "allocate", 8), 0);
    for (size_t i = 0; i < 4; i++) {
        cr_assert_eq(changes_by(box, writers[i], 1), 1);
        cr_assert_neq(hash_globals(box), hash);
        undo_change(box);
        cr_assert_eq(hash_globals(box), hash);
    }
    cr_assert_eq(run(box, "step_engine", 0), 1);
}

Test(globals, a_changed_variable_is_named_with_its_line) {
    const char *builds[] = {FIXTURE("game"), FIXTURE("tuned")};
    for (uint32_t i = 0; i < 2; i++) {
        sandbox *box = start(load(builds[i]), i);
        cr_assert_eq(changes_by(box, "bump_static", 1), 1);
        cr_assert_str_eq(changed[0].name, "last_heading");
        assert_contains(changed[0].file, "game.c");
        cr_assert_eq(changed[0].line, constant(box, "last_heading_line"));
        cr_assert_eq(changes_by(box, "bump_combo", 1), 1);
        cr_assert_str_eq(changed[0].name, "combo");
        cr_assert(changed[0].is_thread_local);
        cr_assert_eq(changed[0].line, constant(box, "combo_line"));
        cr_assert_eq(changes_by(box, "bump_ship", 3), 1);
        cr_assert_str_eq(changed[0].name, "ships");
        cr_assert_eq(changed[0].first_difference, 3 * sizeof(long));
        cr_assert_eq(changes_by(box, "step_engine", 0), 1);
        cr_assert_str_eq(changed[0].name, "engine_steps");
        cr_assert_str_eq(changed[0].module, "engine.so");
    }
}

Test(globals, a_cxx_singleton_is_named_and_the_cxx_library_is_left_out) {
    const char *builds[] = {FIXTURE("modern"), FIXTURE("bundled")};
    for (uint32_t i = 0; i < 2; i++) {
        sandbox *box = start(load(builds[i]), i);
        cr_assert_eq(changes_by(box, "stream", 0) + changes_by(box, "catch_own", 0), 0, "%s",
                     changed[0].name);
        cr_assert_eq(changes_by(box, "bump_singleton", 1), 1);
        cr_assert_str_eq(changed[0].name, "registry");
        assert_contains(changed[0].file, "modern.cpp");
    }
}

Test(globals, the_changed_member_is_named_as_far_as_that_is_certain) {
    static const char *const members[] = {".grid[1][2].y", ".queue[1].x", ".flags",
                                          ".either",       ".label",      ".last"};
    sandbox *box = start(load(FIXTURE("modern")), 0);
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        cr_assert_eq(changes_by(box, "change_member", (long)i), 1);
        cr_assert_str_eq(changed[0].member, members[i]);
    }
}

Test(globals, a_stripped_game_gives_the_section) {
    sandbox *box = start(load(FIXTURE("descriptors")), 0);
    cr_assert_eq(changes_by(box, "bump_static", 1), 1);
    cr_assert_str_eq(changed[0].name, ".bss");
    cr_assert_null(changed[0].file);
}

Test(globals, one_variable_can_be_restored_alone) {
    sandbox *box = start(load(FIXTURE("game")), 0);
    changes_by(box, "bump_combo", 1);
    run(box, "bump_glob", 1);
    undo_change(box);
    cr_assert_eq(run(box, "bump_combo", 0), 100);
    cr_assert_eq(run(box, "bump_glob", 0), 6);
}

Test(globals, a_pointer_to_one_is_the_same_offset_on_every_machine) {
    sandbox_image *image = load(FIXTURE("game"));
    uintptr_t a = (uintptr_t)sandbox_symbol(start(image, 0), "ships");
    uintptr_t b = (uintptr_t)sandbox_symbol(start(image, 1), "ships");
    cr_assert_neq((uint32_t)a, (uint32_t)b);
    cr_assert_eq(sandbox_owner_of(a).offset, sandbox_owner_of(b).offset);
    cr_assert_eq(sandbox_owner_of(b).slot, 1);
    cr_assert_eq(sandbox_owner_of((uintptr_t)before).region, SANDBOX_REGION_NONE);
}

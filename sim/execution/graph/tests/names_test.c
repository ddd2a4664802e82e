// Any address has a path as in the source, however the game was built.
#include "debuginfo/demangle.h"
#include "support.h"

SUITE(names);

typedef struct mark {
    uintptr_t address;
    const char *path;
} mark;

static void check_marks(const char *fixture) {
    if (!has_fixture(fixture)) {
        cr_log_warn("%s wasn't built", fixture);
        return;
    }
    machine game = start(fixture, 1, 1);
    const mark *marks = pointer_to(run(game, "mark", 0));
    const graph *state = walk(game);
    cr_assert(marks->path);
    for (const mark *each = marks; each->path; each++) {
        graph_name name = graph_name_of(state, each->address);
        cr_expect_str_eq(name.path, each->path, "%s: %s is named %s", fixture, each->path,
                         name.path);
    }
    clean_up();
}

Test(names, paths_lead_through_the_containers_of_both_libraries) {
    check_marks("kingdom");
    check_marks("kingdom-llvm");
}

Test(names, paths_lead_through_arrays_void_pointers_and_pools_in_any_build) {
    static const char *const builds[] = {"dungeon", "dungeon-lto", "dungeon-split", "dungeon-clang",
                                         "dungeon-separate"};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        check_marks(builds[i]);
    }
}

Test(names, paths_lead_through_rusts_types) {
    check_marks("harbour");
}

Test(names, a_name_has_the_type_the_declaration_and_the_games_own_allocation_site) {
    machine game = start("kingdom", 0, 1);
    const mark *marks = pointer_to(run(game, "mark", 0));
    uintptr_t cost = marks[0].address;
    sandbox_set_hidden(game.box, true);
    graph_name name = graph_name_in(game.box, &(graph_roots){0}, cost + 1);
    cr_assert(sandbox_is_hidden(game.box));
    cr_assert_str_eq(name.type, "int");
    cr_assert_str_eq(name.declared_at, "kingdom.cpp:25");
    cr_assert(name.field.start == cost && name.field.size == 4 && !name.is_internal);
    cr_assert(strncmp(name.allocated_at, "fill", 4) == 0, "%s", name.allocated_at);
    assert_contains(name.allocated_at, "called from build (kingdom.cpp:");
}

Test(names, links_and_spare_capacity_are_named_after_their_container) {
    machine game = start("kingdom", 0, 1);
    const mark *marks = pointer_to(run(game, "mark", 0));
    const graph *state = walk(game);
    graph_name link = graph_name_of(state, graph_name_of(state, marks[0].address).block.start);
    graph_name spare = graph_name_of(state, run(game, "spare_capacity", 0));
    cr_assert(link.is_internal && spare.is_internal);
    cr_assert_str_eq(link.path, "world->paths.cache");
    cr_assert_str_eq(spare.path, "world->realm->steps");
}

Test(names, a_block_of_no_type_is_named_by_where_it_was_allocated) {
    machine game = start("dungeon", 0, 0);
    const graph *state = walk(game);
    graph_name behind = graph_name_of(state, run(game, "hidden", 0));
    assert_contains(behind.path, "byte 7 of a block that was allocated in build (dungeon.c:");
    cr_assert_str_eq(behind.reached_from, "instance->blob");
    assert_contains(graph_name_of(state, run(game, "hidden", 1)).path,
                    "called from build (dungeon.c:");
    assert_contains(graph_name_of(state, run(game, "hidden", 2)).path, "a freed block");
    graph_name mapped = graph_name_of(state, run(game, "hidden", 3));
    assert_contains(mapped.path, "byte 8200 of a block that was mapped in build");
    cr_assert_str_eq(mapped.reached_from, "instance->pages");
}

Test(names, a_stripped_library_gives_offsets_and_exported_functions) {
    machine game = start("dungeon-stripped", 0, 0);
    uintptr_t global = run(game, "mark", 0);
    const graph *state = walk(game);
    assert_contains(graph_name_of(state, global).path, "dungeon-stripped.so+0x");
    graph_name behind = graph_name_of(state, run(game, "hidden", 0));
    assert_contains(behind.path, "allocated in build (dungeon-stripped.so+0x");
    cr_assert_str_eq(behind.reached_from, "instance");
}

Test(names, a_long_list_needs_no_deep_stack_and_has_a_short_path) {
    machine game = start("dungeon", 2, 200000);
    cr_assert_str_eq(graph_name_of(walk(game), run(game, "last_value", 0)).path,
                     "instance->chain(->next, 199999 times)->value");
}

Test(names, rusts_symbols_are_demangled) {
    static const char *const names[][2] = {
        {"_ZN4game5SHOTS17h5de4419ea59ea87dE", "game::SHOTS"},
        {"_ZN4game14Boat$LT$T$GT$4sail17h5de4419ea59ea87dE",
         "_ZN4game14Boat$LT$T$GT$4sail17h5de4419ea59ea87dE"},
        {"_ZN4game13Boat$LT$T$GT$4sail17h5de4419ea59ea87dE.llvm.1", "game::Boat<T>::sail"},
        {"_RNvNtCsjrHSEGnQ3l9_3std5alloc4HOOK", "std::alloc::HOOK"},
        {"_RNvXsk_NtCsgEmfK2I1SDS_4core3fmtcNtB5_7Display3fmt",
         "<char as core::fmt::Display>::fmt"},
        {"_RNvB_4loop", "_RNvB_4loop"},
        {"_ZN4game5shotsE", "game::shots"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char text[100];
        demangle(names[i][0], text, sizeof text);
        cr_expect_str_eq(text, names[i][1]);
    }
}

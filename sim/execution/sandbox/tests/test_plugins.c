// Each machine gets its own copy of a plugin, by the rules of the system's loader.
#include "sandbox/modules.h"
#include "support.h"

#include <stdio.h>

SUITE(plugins);

static sandbox *start_host(uint32_t index) {
    return start(load(FIXTURE("plugin-host")), index);
}

static long open_plugin(sandbox *box, const char *name) {
    long handle = run(box, "open_by_name", (long)name);
    cr_assert(handle, "%s", name);
    return handle;
}

Test(plugins, each_machine_has_its_own_variables) {
    sandbox_image *image = load(FIXTURE("plugin-host"));
    sandbox *a = start(image, 0), *b = start(image, 1);
    long in_a = open_plugin(a, "first.so"), in_b = open_plugin(b, "first.so");
    cr_assert_eq(run(a, "bump", in_a), 8);
    cr_assert_eq(run(a, "bump", in_a), 9);
    cr_assert_eq(run(a, "bump_locals", in_a), 1041);
    cr_assert_eq(run(b, "bump", in_b), 8);
    cr_assert_eq(run(b, "bump_locals", in_b), 1041);
    cr_assert_null(sandbox_image_warning(image, 0));
}

Test(plugins, the_last_close_runs_destructors_and_the_next_open_is_fresh) {
    run(start_host(1), "reopen", 0);
}

Test(plugins, a_library_stays_while_any_plugin_needs_it) {
    run(start_host(1), "share_dependency", 0);
}

Test(plugins, symbols_are_found_in_the_order_of_the_system) {
    run(start_host(1), "look_in_scopes", 0);
}

Test(plugins, an_undefined_function_matters_only_when_it_is_called) {
    run(start_host(0), "bind_lazily", true);
    const sandbox_fault *fault = run_to_fault(start_host(1), "bind_lazily", false);
    cr_assert_str_eq(fault->message, "lazy.so called bump_gusts, which no library defines");
    cr_assert_str_eq(fault->frames[0].function, "call_other");
}

Test(plugins, the_game_can_ask_about_them) {
    run(start_host(1), "describe_plugin", 0);
}

Test(plugins, what_they_can_do_unseen_is_warned_of) {
    sandbox *box = start_host(0);
    open_plugin(box, "first.so");
    cr_assert_null(sandbox_warning(box, 0));
    open_plugin(box, "lazy.so");
    assert_contains(sandbox_warning(box, 0), "lazy.so can start other programs");
}

Test(plugins, one_that_the_game_has_written_is_found_from_its_working_directory) {
    sandbox *box = start_host(1);
    long copy = run(box, "open_own_copy", 0);
    cr_assert_eq(run(box, "bump", copy), 8);
    cr_assert_str_eq(run_to_fault(box, "crash_in", copy)->frames[0].module,
                     "retick-plugin-copy.so");
}

Test(plugins, exceptions_pass_through_the_game) {
    cr_assert_eq(run(start_host(1), "catch_in_plugin", 0), 'n');
}

Test(plugins, an_offset_does_not_depend_on_what_else_is_open) {
    sandbox_image *image = load(FIXTURE("plugin-host"));
    sandbox *a = start(image, 0), *b = start(image, 1);
    open_plugin(a, "lazy.so");
    sandbox_owner in_a = sandbox_owner_of(run(a, "find_bump", open_plugin(a, "first.so")));
    sandbox_owner in_b = sandbox_owner_of(run(b, "find_bump", open_plugin(b, "first.so")));
    cr_assert(in_a.box == a && in_b.box == b);
    cr_assert_eq(in_a.offset, in_b.offset);
    cr_assert(sandbox_has_plugin_at(b, in_b.offset));
    cr_assert_not(sandbox_has_plugin_at(start(image, 2), in_b.offset));
}

Test(plugins, their_variables_are_among_the_globals_while_they_are_open) {
    sandbox *box = start_host(0);
    long handle = open_plugin(box, "first.so");
    uint64_t before = hash_globals(box);
    run(box, "bump", handle);
    cr_assert_neq(hash_globals(box), before);
    assert_contains(sandbox_plugin_file(box, 0), ".so");
    run(box, "close_plugin", handle);
    cr_assert_null(sandbox_plugin_file(box, 0));
}

Test(plugins, a_crash_has_their_frames_even_in_a_hidden_machine) {
    sandbox *box = start_host(1);
    long handle = open_plugin(box, "first.so");
    sandbox_set_hidden(box, true);
    cr_assert_eq(run(box, "bump", handle), 8);
    const sandbox_fault *fault = run_to_fault(box, "crash_in", handle);
    cr_assert_str_eq(fault->frames[0].function, "crash");
    assert_contains(fault->frames[0].file, "plugin.c");
    cr_assert_str_eq(fault->frames[2].function, "crash_in");
}

// A machine's globals cover the game's variables, and nothing of the runtime's.
#include "support.h"

SUITE(globals);

static bool changes(sandbox *box, const char *entry, long argument) {
    uint64_t before = hash_globals(box);
    run(box, entry, argument);
    return hash_globals(box) != before;
}

Test(globals, they_hold_statics_thread_locals_and_those_of_libraries) {
    sandbox *box = start(load(FIXTURE("tuned")), 1);
    const char *writers[] = {"bump_static", "bump_combo", "bump_depth", "step_engine"};
    cr_assert_not(changes(box, "chatter", 0) || changes(box, "allocate", 8));
    for (size_t i = 0; i < 4; i++) {
        cr_assert(changes(box, writers[i], 1), "%s", writers[i]);
    }
}

Test(globals, the_cxx_library_is_left_out) {
    const char *builds[] = {FIXTURE("modern"), FIXTURE("bundled")};
    for (uint32_t i = 0; i < 2; i++) {
        sandbox *box = start(load(builds[i]), i);
        cr_assert_not(changes(box, "stream", 0) || changes(box, "catch_own", 0));
        cr_assert(changes(box, "bump_singleton", 1));
    }
}

Test(globals, a_pointer_to_one_is_the_same_offset_on_every_machine) {
    sandbox_image *image = load(FIXTURE("game"));
    uintptr_t a = (uintptr_t)sandbox_symbol(start(image, 0), "ships");
    uintptr_t b = (uintptr_t)sandbox_symbol(start(image, 1), "ships");
    cr_assert_neq((uint32_t)a, (uint32_t)b);
    cr_assert_eq(sandbox_owner_of(a).offset, sandbox_owner_of(b).offset);
    cr_assert_eq(sandbox_owner_of(b).slot, 1);
    cr_assert_eq(sandbox_owner_of((uintptr_t)image).region, SANDBOX_REGION_NONE);
}

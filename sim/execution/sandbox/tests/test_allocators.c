// A game may bring its own malloc, or map memory itself, and its addresses still repeat.
#include "support.h"

SUITE(allocators);

Test(allocators, the_games_own_malloc_serves_the_c_library_too) {
    sandbox *box = start(load(FIXTURE("own-malloc")), 1);
    run(box, "free_library_memory", 0);
    cr_assert_eq(run(box, "arena_live_count", 0), 0);
    cr_assert_eq(sandbox_owner_of(run(box, "allocate", 8)).box, box);
    cr_assert_eq(run(box, "arena_live_count", 0), 1);
    cr_assert_eq(heap_bytes(box), 0);
}

Test(allocators, the_heap_takes_the_place_of_a_library_that_only_replaces_malloc) {
    sandbox *box = start(load(FIXTURE("linked-malloc")), 1);
    run(box, "free_library_memory", 0);
    cr_assert_eq(*(uint8_t *)run_for_pointer(box, "allocate", 8), environment_of(1).heap_fill);
    cr_assert_eq(run(box, "arena_live_count", 0), 0);
}

Test(allocators, jemalloc_serves_a_game_that_calls_its_other_functions) {
    sandbox_image *image = load(FIXTURE("jemalloc"));
    sandbox *box = start(image, 1);
    run(box, "free_library_memory", 0);
    long address = run(box, "allocate", 8);
    cr_assert_eq(sandbox_owner_of(address).box, box);
    sandbox_destroy(box);
    box = start(image, 1);
    run(box, "free_library_memory", 0);
    cr_assert_eq(run(box, "allocate", 8), address);
}

Test(allocators, mappings_stay_in_their_machine) {
    sandbox *box = start(load(FIXTURE("linked-malloc")), 1);
    cr_assert_eq(sandbox_owner_of(run(box, "map_with_hint", 2048 * GIB)).box, box);
    cr_assert_eq(sandbox_owner_of(run(box, "map_in_turn", 0)).box, box);
    cr_assert_eq(sandbox_owner_of(run(box, "grow_past_neighbour", 0)).box, box);
}

Test(allocators, a_reservation_larger_than_a_slot_repeats) {
    sandbox_image *image = load(FIXTURE("linked-malloc"));
    sandbox *box = start(image, 1);
    long address = run(box, "reserve", 64 * GIB);
    cr_assert_neq(address, -1);
    sandbox_destroy(box);
    run(start(image, 2), "reserve", 64 * GIB);
    cr_assert_eq(run(start(image, 1), "reserve", 64 * GIB), address);
}

// A machine's heap has its own contents, order and limit.
#include "support.h"

SUITE(heap);

static bool is_all(const uint8_t *bytes, size_t size, uint8_t value) {
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

Test(heap, fresh_and_reused_blocks_hold_the_fill_and_calloc_holds_zero) {
    sandbox *box = start(load(FIXTURE("game")), 1);
    const long sizes[] = {1, 100, 5000, 5 << 20};
    for (size_t i = 0; i < 8; i++) {
        long size = sizes[i / 2];
        uint8_t *block = run_for_pointer(box, "allocate", size);
        cr_assert(is_all(block, size, environment_of(1).heap_fill));
        memset(block, 1, size);
        run(box, "release", (long)block);
        cr_assert_eq(run_for_pointer(box, "allocate_zeroed", size), block);
        cr_assert(is_all(block, size, 0));
        run(box, "release", (long)block);
    }
    cr_assert_eq(heap_bytes(box), 0);
}

Test(heap, realloc_keeps_the_contents_and_fills_the_rest) {
    sandbox *box = start(load(FIXTURE("game")), 1);
    const long sizes[] = {10, 4500};
    for (size_t i = 0; i < 2; i++) {
        uint8_t *block = memset(run_for_pointer(box, "allocate", sizes[i]), 1, sizes[i]);
        block = run_for_pointer(box, "grow", (long)block);
        cr_assert(is_all(block, sizes[i], 1));
        cr_assert(is_all(block + sizes[i], 5000 - sizes[i], environment_of(1).heap_fill));
    }
    cr_assert_eq(heap_bytes(box), 10000);
}

Test(heap, blocks_come_in_the_machines_order) {
    sandbox_image *image = load(FIXTURE("game"));
    int rises[3] = {0};
    for (uint32_t i = 0; i < 3; i++) {
        sandbox *box = start(image, i);
        long previous = run(box, "allocate", 40);
        for (int n = 0; n < 30; n++) {
            long next = run(box, "allocate", 40);
            rises[i] += next > previous;
            previous = next;
        }
    }
    cr_assert_eq(rises[0], 30);
    cr_assert_eq(rises[1], 0);
    cr_assert(rises[2] > 5 && rises[2] < 25);
}

Test(heap, every_way_to_allocate_lands_in_the_machine) {
    sandbox *box = start(load(FIXTURE("game")), 1), *cxx = start(load(FIXTURE("modern")), 2);
    long aligned = run(box, "allocate_in_engine", 0), wide = run(cxx, "make_wide", 0);
    cr_assert_eq(aligned % 256, 0);
    cr_assert_eq(wide % 128, 0);
    char *copy = run_for_pointer(box, "duplicate", (long)"rocket");
    char *line = run_for_pointer(box, "read_line", (long)"first line\nsecond");
    cr_assert_str_eq(copy, "rocket");
    cr_assert_str_eq(line, "first line\n");
    const long blocks[] = {aligned, (long)copy, (long)line, run(box, "map_pages", 8192)};
    for (size_t i = 0; i < 4; i++) {
        cr_assert_eq(sandbox_owner_of(blocks[i]).box, box);
        cr_assert_eq(sandbox_owner_of(blocks[i]).region, SANDBOX_REGION_HEAP);
    }
    cr_assert_eq(sandbox_owner_of(wide).box, cxx);
    cr_assert_eq(sandbox_owner_of(run(cxx, "make_string", 100)).box, cxx);
}

Test(heap, the_limit_is_on_live_bytes) {
    sandbox_environment environment = environment_of(0);
    environment.heap_limit_bytes = 1000;
    sandbox *box = start_with(load(FIXTURE("game")), environment);
    long block = run(box, "allocate", 600);
    cr_assert_eq(run(box, "allocate", 401), 0);
    cr_assert_eq(run(box, "allocate", -1), 0);
    run(box, "release", block);
    cr_assert_neq(run(box, "allocate", 1000), 0);
    cr_assert_null(sandbox_alloc(box, 1001, 0));
}

Test(heap, lifting_the_hosts_limit_leaves_the_games) {
    sandbox_environment environment = environment_of(0);
    environment.heap_limit_bytes = 1000;
    sandbox *box = start_with(load(FIXTURE("game")), environment);
    sandbox_lift_alloc_limit(box);
    cr_assert_not_null(sandbox_alloc(box, MIB, 0));
    cr_assert_null(sandbox_alloc(box, GIB, 0));
    cr_assert_eq(run(box, "allocate", 1001), 0);
}

Test(heap, the_hosts_allocations_dont_move_the_games) {
    sandbox_image *image = load(FIXTURE("game"));
    sandbox *box = start(image, 2);
    long alone = run(box, "allocate", 64);
    sandbox_destroy(box);
    box = start(image, 2);
    cr_assert_eq(sandbox_owner_of((uintptr_t)sandbox_alloc(box, 64, 0)).box, box);
    cr_assert_eq(run(box, "allocate", 64), alone);
}

Test(heap, random_blocks_never_overlap) {
    sandbox_image *image = load(FIXTURE("game"));
    for (uint32_t machine = 0; machine < 3; machine++) {
        sandbox *box = start(image, machine);
        uint8_t *blocks[200] = {0};
        size_t sizes[200] = {0}, faults = 0;
        uint64_t random = machine;
        for (int step = 0; step < 20000; step++) {
            size_t i = next_random(&random) % 200;
            faults += !is_all(blocks[i], sizes[i], (uint8_t)i);
            sandbox_free(box, blocks[i]);
            size_t alignment = (size_t)1 << next_random(&random) % 10;
            size_t bound = (size_t)2 << next_random(&random) % 14;
            sizes[i] = next_random(&random) % bound;
            blocks[i] = memset(sandbox_alloc(box, sizes[i], alignment), (int)i, sizes[i]);
            faults += (uintptr_t)blocks[i] % alignment != 0;
        }
        cr_assert_eq(faults, 0);
    }
}

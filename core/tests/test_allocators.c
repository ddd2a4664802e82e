// Buffers, arenas, pools and maps of identities: what they hold, and how much they allocate.
#include "rig/bare_world.h"
#include "world/idmap.h"

static rt_memory memory;

static void count_allocations(void) {
    memory.allocator = counted_allocator();
}

TestSuite(allocators, .init = count_allocations, .fini = close_rig);

Test(allocators, an_allocator_is_never_asked_for_nothing_and_needs_no_release) {
    void *block = rt_alloc(&memory, 0);
    cr_expect_eq(heap.bytes, 1);
    rt_free(&memory, block, 0);
    rt_free(&memory, NULL, 8);
    block = rt_alloc(&memory, 3);
    cr_expect_arr_eq(block, "\0\0", 3);
    rt_memory unreleased = {.allocator = {.allocate = memory.allocator.allocate}};
    rt_free(&unreleased, block, 3);
    rt_free(&memory, block, 3);
    cr_expect(heap.bytes == 0 && !memory.exhausted);
    fail_next_allocation();
    cr_expect(!rt_alloc(&memory, 3) && memory.exhausted);

    rt_memory standard = {0};
    block = rt_alloc(&standard, 3);
    cr_expect_not_null(block);
    rt_free(&standard, block, 3);
}

Test(allocators, a_descriptor_is_copied_as_far_as_both_versions_go) {
    for (uint32_t size = 0; size <= 16; size += 4) {
        uint32_t ours[4] = {9, 9, 9, 9};
        const uint32_t theirs[] = {size, 1, 2, 3},
                       expected[] = {size, size > 4, size > 8 ? 2 : 0, 9};
        cr_expect_eq(rt_copy_desc(ours, 12, theirs), size > 0);
        cr_expect_arr_eq(ours, expected, sizeof ours, "%u bytes", size);
        cr_expect(rt_copy_desc(ours, 12, NULL) && ours[0] == 0);
    }
}

Test(allocators, a_buffer_opens_cuts_and_extends_with_zeroes) {
    rt_buffer buffer = rt_growing(&memory);
    rt_buffer_cut(&buffer, 0, 0);
    cr_expect(rt_buffer_reach(&buffer, 0) && heap.allocations == 0);
    cr_assert_not_null(rt_buffer_add(&buffer, 0));
    memcpy(rt_buffer_add(&buffer, 4), (uint8_t[]){1, 2, 3, 4}, 4);
    memset(rt_buffer_open(&buffer, 1, 2), 9, 2);
    rt_buffer_cut(&buffer, 2, 2);
    cr_expect(rt_buffer_reach(&buffer, 6) && rt_buffer_reach(&buffer, 5));
    cr_expect_not(buffer.failed);
    expect_hex(&buffer, "01 09 03 04 00 00");
    rt_buffer_free(&buffer);
    cr_expect(!buffer.data && buffer.capacity == 0 && buffer.memory == &memory);
}

Test(allocators, a_buffer_doubles_when_it_is_full_and_stays_as_it_was_if_it_cannot) {
    rt_buffer buffer = rt_growing(&memory);
    for (uint32_t i = 0; i < 10000; i++) {
        size_t capacity = buffer.capacity;
        *RT_PUSH(buffer, uint32_t) = i;
        cr_assert(buffer.size <= capacity ? buffer.capacity == capacity
                                          : buffer.capacity >= 2 * capacity);
    }
    size_t allocations = heap.allocations;
    cr_expect(!rt_buffer_add(&buffer, SIZE_MAX / 4) && buffer.failed);
    rt_buffer vast = {.memory = &memory, .size = SIZE_MAX / 4};
    cr_expect(!rt_buffer_grow(&vast, 1) && heap.allocations == allocations);
    fail_next_allocation();
    cr_expect_null(rt_buffer_open(&buffer, 0, 100000));
    fail_next_allocation();
    cr_expect_not(rt_buffer_reach(&buffer, 200000));
    cr_expect(RT_COUNT(buffer, uint32_t) == 10000 && RT_ITEMS(buffer, uint32_t)[77] == 77);
    rt_buffer_free(&buffer);
    cr_expect_not(buffer.failed);

    uint8_t storage[4];
    rt_buffer fixed = rt_fixed(storage, sizeof storage);
    cr_expect(rt_buffer_add(&fixed, 4) == storage && !rt_buffer_add(&fixed, 1) && fixed.failed);
    rt_buffer_free(&fixed);
}

Test(allocators, an_arenas_blocks_are_aligned_and_apart_and_a_second_round_allocates_nothing) {
    rt_arena arena = {.memory = &memory};
    uint8_t pattern[300];
    for (int round = 0; round < 2; round++) {
        heap.allocations = 0;
        const uint8_t *blocks[sizeof pattern];
        for (size_t size = 0; size < sizeof pattern; size++) {
            blocks[size] =
                rt_arena_copy(&arena, size ? memset(pattern, (int)size, size) : NULL, size);
        }
        for (size_t size = 0; size < sizeof pattern; size++) {
            cr_assert(blocks[size] && (uintptr_t)blocks[size] % 16 == 0);
            cr_assert_eq(memcmp(blocks[size], memset(pattern, (int)size, size), size), 0);
        }
        cr_expect_eq(heap.allocations, round ? 0 : 4);
        rt_arena_reset(&arena);
    }
    rt_arena_free(&arena);
    fail_next_allocation();
    cr_expect_null(rt_arena_copy(&arena, pattern, 1));
}

Test(allocators, an_arenas_chunks_double_up_to_a_mebibyte_unless_a_block_needs_more) {
    rt_arena arena = {.memory = &memory};
    for (size_t i = 0; i < 10; i++) {
        size_t before = heap.bytes, size = (size_t)4096 << (i < 8 ? i : 8);
        cr_assert(rt_arena_alloc(&arena, size - 16) && rt_arena_alloc(&arena, 16));
        cr_assert(heap.allocations == i + 1 && heap.bytes - before < size + 64, "chunk %zu", i);
    }
    rt_arena_free(&arena);
    rt_arena_alloc(&arena, 4096);
    cr_expect_lt(heap.bytes, 4096 + 64);
    rt_arena_free(&arena);

    heap.allocations = 0;
    for (size_t size = 16000; size <= 24000; size += 1000) {
        memset(rt_arena_alloc(&arena, size), 0, size);
        rt_arena_reset(&arena);
    }
    cr_expect_eq(heap.allocations, 1, "a block that grows a little finds its chunk again");
    rt_arena_free(&arena);
}

Test(allocators, a_pool_cuts_blocks_side_by_side_from_slabs_that_double_up_to_a_limit) {
    rt_pool pool = {.memory = &memory};
    uint8_t *blocks[511];
    for (size_t i = 0; i < COUNT(blocks); i++) {
        size_t before = heap.allocations;
        blocks[i] = rt_pool_take(&pool, 1024 + 64);
        cr_assert(heap.allocations > before || (i > 0 && blocks[i] == blocks[i - 1] + 1024 + 64));
    }
    cr_expect_eq(heap.allocations, RT_SEPARATE_BLOCKS ? COUNT(blocks) : 7 + 6);
    size_t bytes = heap.bytes;
    for (size_t i = 0; i < COUNT(blocks); i++) {
        rt_pool_give(&pool, blocks[i], 1024 + 64);
    }
    void *last = rt_pool_take(&pool, 1024 + 1);
    cr_expect(last == blocks[COUNT(blocks) - 1] && heap.bytes == bytes);

    rt_pool copy = pool;
    rt_pool_free(&copy);
    cr_assert_eq(heap.bytes, bytes, "a block that is still out shows as a leak");
    rt_pool_give(&pool, last, 1024 + 1);
    rt_pool_free(&pool);
    fail_next_allocation();
    cr_expect(!rt_pool_take(&pool, 1024 + 1) && pool.taken == 0);
}

Test(allocators, a_pools_block_wastes_at_most_a_line_or_a_quarter) {
    for (size_t size = RT_LINE_BYTES; size < 9000; size += RT_LINE_BYTES) {
        rt_pool pool = {.memory = &memory};
        rt_pool_give(&pool, rt_pool_take(&pool, size), size);
        size_t block = heap.bytes - RT_LINE_BYTES;
        cr_assert(block >= size && block <= (size <= 576 ? size : size + size / 4), "%zu", size);
        rt_pool_free(&pool);
    }
}

typedef struct Entry {
    rtk_entity key;
    uint32_t value;
} Entry;

// The keys differ in each of an identity's members.
static rtk_entity key_of(uint32_t number) {
    return (rtk_entity){number % 5, number / 5 % 3, number / 15 % 3, number / 45};
}

Test(allocators, a_map_of_identities_agrees_with_a_table_even_when_memory_runs_out) {
    rtk_random random = rtk_random_seeded(1);
    rt_idmap map = rt_idmap_of(&memory, sizeof(Entry));
    for (uint32_t round = 0; round < 40; round++) {
        uint32_t table[135] = {0}, count = 0, keys = round % 2 ? COUNT(table) : 12;
        for (uint32_t value = 1; value < 400; value++) {
            uint32_t at = (rtk_random_below(&random, keys) + round * 7) % COUNT(table);
            heap.fail_at = heap.allocations + rtk_random_below(&random, 3);
            memory.exhausted = false;
            count -= table[at] != 0;
            if (rtk_random_below(&random, 3) == 0) {
                rt_idmap_remove(&map, key_of(at));
                table[at] = 0;
            } else {
                Entry *entry = rt_idmap_add(&map, key_of(at));
                cr_assert(entry ? entry->value == table[at] && !memory.exhausted
                                : memory.exhausted);
                if (entry) {
                    entry->value = table[at] = value;
                }
            }
            count += table[at] != 0;
            cr_assert(map.count == count && map.entries.size == count * sizeof(Entry));
            cr_assert(2 * count <= map.bucket_count && map.bucket_count <= 256);
            for (uint32_t i = 0; value % 20 == 0 && i < COUNT(table); i++) {
                const Entry *entry = rt_idmap_find(&map, key_of(i));
                cr_assert_eq(entry ? entry->value : 0, table[i]);
            }
        }
        (round % 4 == 2 ? rt_idmap_clear : rt_idmap_free)(&map);
        rt_idmap_clear(&map);
        cr_assert(map.count == 0 && !rt_idmap_find(&map, key_of(0)));
    }
}

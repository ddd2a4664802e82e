// The sandbox finds the block at any address, in heaps of each order.
#include "support.h"

SUITE(blocks);

Test(blocks, every_block_is_found_from_each_end_and_not_past_it) {
    for (uint32_t index = 0; index < 3; index++) {
        machine game = start("kingdom", index, 1);
        sandbox_blocks all = sandbox_get_blocks(game.box);
        size_t live_count = 0;
        for (const sandbox_block *each = all.heap; each < all.heap + all.heap_count; each++) {
            const sandbox_block *expected = each->serial ? each : NULL;
            cr_assert_eq(sandbox_block_at(&all, each->start), expected);
            cr_assert_eq(sandbox_block_at(&all, each->start + each->size - (each->size > 0)),
                         expected);
            cr_assert_null(sandbox_block_at(&all, each->start - 1));
            cr_assert_eq(sandbox_block_bytes(game.box, pointer_to(each->start)),
                         each->is_live ? each->size : 0);
            live_count += each->is_live;
        }
        cr_assert_gt(live_count, 40);
    }
}

Test(blocks, a_freed_block_keeps_its_size_and_says_where_it_was_freed) {
    machine game = start("dungeon", 1, 0);
    uintptr_t freed = run(game, "hidden", 2);
    sandbox_blocks all = sandbox_get_blocks(game.box);
    const sandbox_block *block = sandbox_block_at(&all, freed + 47);
    cr_assert(block && !block->is_live && block->start == freed && block->size == 48);
    cr_assert_gt((uint64_t)block->serial, (uint64_t)sandbox_block_at(&all, game.instance)->serial);
    sandbox_map map = sandbox_get_map(game.box);
    source_frame frame;
    cr_assert_eq(sandbox_site_frames(&map, block->free_site, &frame, 1), 1);
    cr_assert_str_eq(frame.function, "build");
    sandbox_map_free(&map);
}

// Which slot an entity gets, what goes with it, and the links between a scene and its members.
#include "rig/bare_world.h"
#include "world/entities.h"

TestSuite(slots, .fini = close_rig);

static rt_store *store;
static rt_slot_hints hints;

static void open_world(void) {
    store = empty_store(
        bare_match(TYPES(RTK_TYPE(Health), RTK_TYPE(Score), RTK_TYPE(Red)), TYPES(RTK_TYPE(Mark))));
    hints = (rt_slot_hints){0};
}

static rtk_entity spawn(uint32_t kind) {
    rtk_entity entity = rt_reserve_entity(store, &hints, kind, 0, 0);
    rt_activate_entity(store, entity);
    return entity;
}

static void say_spawn(uint32_t kind) {
    rtk_entity entity = spawn(kind);
    say("%u.%u", entity.slot, entity.generation);
}

static void destroy(uint32_t slot) {
    rt_erase_entity(store, &hints, *(const rtk_entity *)rt_row(store, RT_COLUMN_ENTITIES, slot));
}

Test(slots, order_from_state_a_kind_takes_its_lowest_free_slot_or_else_the_lowest_empty_page) {
    open_world();
    for (uint32_t i = 0; i < RT_PAGE_ROWS; i++) {
        cr_assert_eq(spawn(1).slot, i);
    }
    say_spawn(2);
    say_spawn(1);
    say_spawn(2);
    expect_said("256.1 512.1 257.1");
    cr_expect(hints.count == 2 && hints.kinds[0].page == 2 && hints.kinds[1].page == 1);

    destroy(9);
    destroy(4);
    destroy(256);
    cr_expect_eq(hints.empty, 2, "the search for an empty page skips those in use");
    say_spawn(1);
    say_spawn(1);
    say_spawn(1);
    say_spawn(3);
    expect_said("4.2 9.2 513.1 768.1");

    destroy(257);
    say_spawn(4);
    say_spawn(2);
    say_spawn(4);
    say_spawn(4);
    expect_said("256.2 1024.1 257.2 258.1");
}

Test(slots, an_entity_takes_all_of_its_rows_with_it_and_leaves_singletons) {
    open_world();
    rtk_entity entity = spawn(1);
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = RT_COLUMN_RESERVED; column < columns->count; column++) {
        rt_put_row(store, column, entity.slot);
    }
    rt_erase_row(store, RT_COLUMN_VACANT, entity.slot);
    rt_erase_entity(store, &hints, entity);
    for (uint32_t column = 0; column < columns->count; column++) {
        if (rt_row(store, column, entity.slot)) {
            say("%s", columns->types[column]->name);
        }
    }
    expect_said("rtk_vacant rtk_pages rtk_match Score");
}

Test(slots, local_scenes_give_up_their_members_newest_first_whichever_have_left) {
    enum {
        MEMBERS = 4
    };
    open_world();
    // The scene is a member of another, and has a neighbour there.
    for (uint32_t slot = 0; slot < MEMBERS + 3; slot++) {
        spawn(1);
    }
    const uint32_t scene = MEMBERS, neighbour = MEMBERS + 1, outer = MEMBERS + 2;
    rt_enter_scene(store, scene, outer);
    rt_enter_scene(store, neighbour, outer);
    for (uint32_t slot = 0; slot < MEMBERS; slot++) {
        rt_enter_scene(store, slot, scene);
    }
    const rt_store *start = store;
    for (uint32_t order = 0; order < MEMBERS * MEMBERS * MEMBERS; order++) {
        store = share_store(start);
        uint32_t gone = 0;
        for (uint32_t digits = order, i = 0; i < 3; i++, digits /= MEMBERS) {
            if (!(gone >> digits % MEMBERS & 1)) {
                destroy(digits % MEMBERS);
            }
            gone |= 1u << digits % MEMBERS;
        }
        cr_assert_eq(rt_take_scene_member(store, outer).slot, neighbour);
        cr_assert_eq(rt_take_scene_member(store, outer).slot, scene);
        cr_assert_eq(rt_take_scene_member(store, outer).generation, 0);
        destroy(neighbour);
        for (uint32_t slot = MEMBERS; slot-- > 0;) {
            if (!(gone >> slot & 1)) {
                rtk_entity member = rt_take_scene_member(store, scene);
                cr_assert(member.slot == slot && rt_alive(store, member), "order %u", order);
                const rt_scene_row *links = rt_row(store, RT_COLUMN_SCENES, slot);
                cr_assert(!links->scene && !links->previous && !links->next);
            }
        }
        cr_assert_eq(rt_take_scene_member(store, scene).generation, 0);
    }
}

Test(slots, local_scenes_with_damaged_links_have_no_members) {
    open_world();
    spawn(1);
    spawn(1);
    cr_expect_eq(rt_take_scene_member(store, 0).generation, 0);
    ((rt_scene_row *)rt_put_row(store, RT_COLUMN_SCENES, 0))->first_member = 2;
    cr_expect_eq(rt_take_scene_member(store, 0).generation, 0, "it has no links");
    ((rt_scene_row *)rt_put_row(store, RT_COLUMN_SCENES, 1))->scene = 9;
    cr_expect_eq(rt_take_scene_member(store, 0).generation, 0, "it is in another scene");
    ((rt_scene_row *)rt_put_row(store, RT_COLUMN_SCENES, 1))->scene = 1;
    rt_erase_row(store, RT_COLUMN_ENTITIES, 1);
    cr_expect_eq(rt_take_scene_member(store, 0).generation, 0, "it is no entity");

    rt_erase_row(store, RT_COLUMN_PAGES, 0);
    destroy(0);
    cr_expect_null(rt_row(store, RT_COLUMN_ENTITIES, 0), "its page had no record");
}

static void spawn_into_a_scene_and_destroy(void) {
    rtk_entity member = rt_reserve_entity(store, &hints, 1, 0, 0);
    cr_assert(member.generation ? rt_listed_in(store, RT_COLUMN_RESERVED, member)
                                : store->storage->pool.memory->exhausted);
    if (member.generation) {
        rt_activate_entity(store, member);
        rt_enter_scene(store, member.slot, 0);
        share_store(store);
        rt_erase_entity(store, &hints, member);
    }
}

Test(slots, running_out_of_memory_at_any_write_is_survived) {
    bool exhausted = true;
    for (size_t failing = 1; exhausted; failing++) {
        heap.fail_at = 0;
        open_world();
        spawn(1);
        rt_enter_scene(store, spawn(1).slot, 0);
        share_store(store);
        // With every page shared and no spare blocks, the writes have to allocate.
        rt_pool *pool = &store->storage->pool;
        memset(pool->free_lists, 0, sizeof pool->free_lists);
        heap.fail_at = heap.allocations + failing;
        spawn_into_a_scene_and_destroy();
        exhausted = pool->memory->exhausted;
    }
    cr_expect_eq(rt_take_scene_member(store, 0).slot, 1);
}

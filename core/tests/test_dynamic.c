// Dynamic containers in the match: as values, in snapshots and hashes, and on their way to
// replicas.
#include "rig/dyn_model.h"
#include "rig/replicas.h"
#include "world/dyn_codec.h"

#include <math.h>

TestSuite(dynamic, .fini = close_rig);

enum {
    LARGE = 100000
};

typedef struct {
    int32_t count;
    float weight;
} Item;
RTK_STRUCT(Item, RTK_FIELD(count), RTK_FIELD(weight));

typedef RTK_DYN_LIST(Item) Items;

typedef struct {
    Items items;
    RTK_DYN_MAP(uint32_t, Crate) crates;
    RTK_LIST(rtk_dyn_text, 2) labels;
    int32_t gold;
} Inventory, Stash, Pouch;
#define INVENTORY_FIELDS(...)                                                                      \
    RTK_DYN_LIST_FIELD(items, .type = RTK_TYPE(Item), __VA_ARGS__),                                \
        RTK_DYN_MAP_FIELD(crates, .type = RTK_TYPE(Crate), __VA_ARGS__),                           \
        RTK_LIST_FIELD(labels, __VA_ARGS__), RTK_FIELD(gold, __VA_ARGS__)
RTK_COMPONENT(Inventory, INVENTORY_FIELDS(.flags = 0));
RTK_COMPONENT(Stash, INVENTORY_FIELDS(.flags = 0));
RTK_COMPONENT(Pouch, INVENTORY_FIELDS(.group = "pouch"));

typedef struct {
    Items items;
} Traded;
RTK_EVENT(Traded, RTK_DYN_LIST_FIELD(items, .type = RTK_TYPE(Item)));

typedef struct {
    RTK_DYN_LIST(float) exact, coarse;
} Samples;
RTK_SINGLETON(Samples, RTK_DYN_LIST_FIELD(exact),
              RTK_DYN_LIST_FIELD(coarse, .min = 0, .max = 3, .bits = 2));

static rtk_match *match;
static rtk_entity first, second;

static const char *counts_of(const Items *items) {
    static char text[200];
    text[0] = '\0';
    RTK_DYN_EACH(item, items) {
        rtk_text_set(text, "%s%d", text, item->count);
    }
    return text;
}

static void push(rtk_tick *tick, Items *items, int32_t count) {
    cr_assert(rtk_dyn_list_push(tick, items, (Item){count, 0}));
}

static void spawn_two(rtk_tick *tick) {
    Inventory inventory = {0};
    push(tick, &inventory.items, 1);
    first = rtk_spawn(tick, RTK_COPY(Inventory, &inventory), RTK_VALUE(rtk_owner, {1}),
                      RTK_DEFAULT(Stash), RTK_DEFAULT(Pouch));
    push(tick, &inventory.items, 2);
    second = rtk_spawn(tick, RTK_VALUE(Inventory, .items = inventory.items));
    rtk_dyn_list_edit(tick, &inventory.items, 0)->count = 9;
}

static void say_trade(rtk_tick *tick) {
    say("%s", counts_of(&rtk_read(tick, Traded)->items));
}

#define WRITES RTK_WRITE(Inventory, RTK_BY_HANDLE), RTK_WRITE(Depot), RTK_WRITE(Samples)

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "dynamic");
    rtk_set_audience(game, RTK_TYPE(Stash), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Pouch), RTK_AUDIENCE_CONTROLLER);
    rtk_publish_event(game, RTK_TYPE(Traded));
    RTK_ON(game, rtk_started, spawn_two);
    RTK_ON(game, Traded, say_trade, RTK_ON_SERVER);
    RTK_SYSTEM(game, run_hooks, WRITES);
    RTK_SYSTEM(game, run_server_hooks, WRITES, RTK_WRITE(Stash, RTK_BY_HANDLE),
               RTK_WRITE(Pouch, RTK_BY_HANDLE), RTK_ON_SERVER);
}

static const char *counts_in(const rtk_world *world, rtk_entity entity) {
    return counts_of(&get(world, entity, Inventory)->items);
}

static const rt_blocks *blocks_of(rtk_match *of) {
    return ((rt_ecs *)of)->storage.heap.own;
}

// ---- Values

static void copy_in_every_way(rtk_tick *tick) {
    Inventory *a = rtk_edit(tick, first, Inventory), *b = rtk_edit(tick, second, Inventory);
    Inventory before = *b;
    push(tick, &b->items, 3);
    Inventory between = *b;
    rtk_dyn_list_edit(tick, &b->items, 0)->count = 4;
    a->items = b->items;
    rtk_dyn_list_remove(tick, &b->items, 1);
    push(tick, &between.items, 5);
    say("%s", counts_of(&before.items));
    say("%s", counts_of(&between.items));
    say("%s", counts_of(&rtk_edit(tick, first, Inventory)->items));
    say("%s", counts_of(&b->items));
    *b = (Inventory){0};
    rtk_announce(tick, RTK_VALUE(Traded, a->items));
    a->items.count--;
}

Test(dynamic, dynamic_values_are_copied_by_assignment_spawns_and_events) {
    match = start_match(declare);
    const rtk_world *start = world_of(match);
    in_tick(match, copy_in_every_way);
    expect_said("12 1235 423 43 423");
    cr_expect_str_eq(counts_in(world_of(match), first), "42");
    cr_expect_str_eq(counts_in(world_of(match), second), "");
    cr_expect_str_eq(counts_in(start, first), "1");
    cr_expect_str_eq(counts_in(start, second), "12");
}

static void change_while_looping(rtk_tick *tick) {
    Items *items = &rtk_edit(tick, second, Inventory)->items;
    push(tick, items, 3);
    RTK_DYN_EACH(item, items) {
        say("%d", item->count);
        rtk_dyn_list_insert(tick, items, 0, *item);
    }
    Item *left = rtk_dyn_list_edit(tick, items, 0), *right = rtk_dyn_list_edit(tick, items, 1);
    Item held = *left;
    *left = *right;
    *right = held;
}

Test(dynamic, dynamic_values_are_looped_over_as_they_were_and_can_have_several_edits_open) {
    match = start_match(declare);
    in_tick(match, change_while_looping);
    expect_said("1 2 3");
    cr_expect_str_eq(counts_in(world_of(match), second), "231123");
}

static void write_after_reading_all(rtk_tick *tick) {
    Items *items = &rtk_edit(tick, second, Inventory)->items;
    Item *left = rtk_dyn_list_edit(tick, items, 0), *right = rtk_dyn_list_edit(tick, items, 1);
    left->count = rtk_dyn_list_items(items)[1].count + 5;
    right->count = rtk_dyn_list_items(items)[0].count + 1;
    say("%d %d", rtk_dyn_list_items(items)[0].count, rtk_dyn_list_items(items)[1].count);
}

Test(dynamic, dynamic_values_as_one_array_show_the_writes_of_open_edits) {
    in_tick(start_match(declare), write_after_reading_all);
    expect_said("7 8");
}

typedef struct {
    uint8_t cells[1001];
} Chunk;

typedef struct {
    RTK_DYN_LIST(Chunk) list;
    RTK_DYN_MAP(uint32_t, Chunk) map;
    Chunk in_list[4], in_map[4];
} Terrain;

static void change_terrain(rtk_tick *tick, Terrain *terrain, rtk_random *random) {
    uint32_t index = rtk_random_below(random, 4), kind = rtk_random_below(random, 12);
    if (kind == 0) {
        rtk_dyn_map_remove(tick, &terrain->map, index);
        terrain->in_map[index] = (Chunk){0};
        rtk_dyn_list_insert(tick, &terrain->list, 0, terrain->in_list[3]);
        terrain->list.count--;
        memmove(terrain->in_list + 1, terrain->in_list, 3 * sizeof(Chunk));
        terrain->in_list[0] = *rtk_dyn_list_at(&terrain->list, 0);
        return;
    }
    Chunk *chunks[] = {rtk_dyn_list_edit(tick, &terrain->list, index), &terrain->in_list[index],
                       rtk_dyn_map_add(tick, &terrain->map, index), &terrain->in_map[index]};
    for (uint32_t left = kind == 1 ? 300 : 2; left > 0; left--) {
        uint32_t cell = kind == 2 ? sizeof(Chunk) - left : rtk_random_below(random, sizeof(Chunk));
        uint8_t value = (uint8_t)rtk_random_bits(random);
        for (size_t i = 0; i < COUNT(chunks); i++) {
            chunks[i]->cells[cell] = value;
        }
    }
}

static void copy_while_changing_chunks(rtk_tick *tick) {
    static Terrain terrain, copies[60];
    rtk_random random = rtk_random_seeded(1);
    rtk_dyn_list_resize(tick, &terrain.list, 4);
    for (size_t i = 0; i < 5 * COUNT(copies); i++) {
        change_terrain(tick, &terrain, &random);
        copies[i / 5] = terrain;
    }
    for (const Terrain *copy = copies; copy < copies + COUNT(copies); copy++) {
        for (uint32_t i = 0; i < 4; i++) {
            const Chunk *mapped = rtk_dyn_map_get(&copy->map, i);
            cr_assert_arr_eq(mapped ? mapped : &(Chunk){0}, &copy->in_map[i], sizeof(Chunk));
            cr_assert_arr_eq(rtk_dyn_list_at(&copy->list, i), &copy->in_list[i], sizeof(Chunk));
        }
    }
}

Test(dynamic, dynamic_values_with_large_items_keep_each_copy_as_it_was) {
    in_tick(start_match(declare), copy_while_changing_chunks);
}

static void fill_chunks_cell_by_cell(rtk_tick *tick) {
    Terrain terrain = {0};
    rtk_dyn_list_resize(tick, &terrain.list, 4);
    size_t cells = 4 * sizeof(Chunk);
    for (uint32_t i = 0; i < cells; i++) {
        rtk_dyn_list_edit(tick, &terrain.list, i % 4)->cells[i / 4] = 1;
        rtk_dyn_map_add(tick, &terrain.map, i % 4)->cells[i / 4] = 1;
    }
    cr_expect_lt(rt_arena_used(&rtk_heap_of(tick)->arena) / (2 * cells), sizeof(Chunk) / 5);
}

Test(dynamic, dynamic_cost_of_an_edit_in_memory_is_not_that_of_a_large_item) {
    in_tick(start_match(declare), fill_chunks_cell_by_cell);
}

// As a search that backtracks keeps each path that it finds.
static void keep_many_versions(rtk_tick *tick) {
    static Items paths[2000];
    Items path = {0};
    rtk_dyn_list_resize(tick, &path, 5);
    for (int32_t i = 0; i < (int32_t)COUNT(paths); i++) {
        path.count--;
        push(tick, &path, i);
        paths[i] = path;
    }
    for (int32_t i = 0; i < (int32_t)COUNT(paths); i++) {
        cr_assert(paths[i].count == 5 && rtk_dyn_list_at(&paths[i], 4)->count == i);
    }
    cr_expect_lt(rt_arena_used(&rtk_heap_of(tick)->arena) / COUNT(paths), 1000);
}

Test(dynamic, dynamic_cost_of_a_copy_does_not_grow_with_the_later_changes_in_its_call) {
    in_tick(start_match(declare), keep_many_versions);
}

static int by_parity(const void *a, const void *b) {
    return ((const Item *)a)->count % 2 - ((const Item *)b)->count % 2;
}

static void sort_and_append(rtk_tick *tick) {
    Items *items = &rtk_edit(tick, second, Inventory)->items;
    rtk_dyn_list_append(tick, items, ((const Item[]){{7, 0}, {4, 0}, {3, 0}}), 3);
    rtk_dyn_list_sort(tick, items, by_parity);
    rtk_dyn_list_append(tick, items, rtk_dyn_list_items(items), items->count);
    RTK_DYN_LIST(Item) other = {0};
    rtk_dyn_assign(&other, items);
    rtk_dyn_clear(items);
    rtk_dyn_assign(&rtk_edit(tick, first, Inventory)->items, &other);
}

Test(dynamic, sorting_keeps_ties_in_order_and_a_list_can_be_appended_to_itself) {
    match = start_match(declare);
    in_tick(match, sort_and_append);
    cr_expect_str_eq(counts_in(world_of(match), first), "2417324173");
    cr_expect_str_eq(counts_in(world_of(match), second), "");
}

static void nest(rtk_tick *tick) {
    Inventory *inventory = rtk_edit(tick, first, Inventory);
    rtk_dyn_text_set(tick, &rtk_dyn_map_add(tick, &inventory->crates, 5)->note, "%300s", "long");
    rtk_list_push(&inventory->labels, rtk_dyn_map_get(&inventory->crates, 5)->note);
    *rtk_dyn_map_add(tick, &inventory->crates, 6) = (Crate){.note = inventory->labels.items[0]};
}

static void overwrite(rtk_tick *tick) {
    Inventory *inventory = rtk_edit(tick, first, Inventory);
    *rtk_dyn_map_add(tick, &inventory->crates, 5) = (Crate){0};
    rtk_dyn_map_remove(tick, &inventory->crates, 6);
    inventory->labels.count = 0;
    rtk_destroy(tick, second);
}

Test(dynamic, dynamic_values_are_freed_with_the_last_field_that_has_them) {
    match = start_match(declare);
    cr_expect_eq(blocks_of(match)->live_heads, 2);
    in_tick(match, nest);
    cr_expect_eq(blocks_of(match)->live_heads, 4, "three fields share one text");
    in_tick(match, overwrite);
    cr_expect_eq(blocks_of(match)->live_heads, 2);
    cr_expect_eq(blocks_of(match)->pool.taken, 2);
}

static Items kept;

static void keep_a_copy(rtk_tick *tick) {
    kept = (Items){0};
    push(tick, &kept, 1);
}

static void read_the_copy(rtk_tick *tick) {
    Items other = {0};
    push(tick, &other, 2);
    cr_expect_null(rtk_dyn_list_at(&kept, 0));
}

static void store_the_copy(rtk_tick *tick) {
    rtk_edit(tick, first, Inventory)->items = kept;
}

static void store_garbage(rtk_tick *tick) {
    memset(&rtk_edit(tick, second, Inventory)->items, 0xaa, sizeof(Items));
}

Test(dynamic, dynamic_values_that_outlive_their_call_or_were_never_set_are_errors) {
    match = start_match(declare);
    in_tick(match, keep_a_copy);
    tick_fn *const uses[] = {read_the_copy, store_the_copy, store_garbage};
    for (size_t i = 0; i < COUNT(uses); i++) {
        cr_expect_eq(try_in_tick(match, uses[i]), RTK_MISUSE);
        expect_words(rtk_match_error(match), WORDS("run_hooks", "rule dynamic-values",
                                                   i < 2 ? "kept" : "never initialized"));
    }
    cr_expect_eq(get(world_of(match), first, Inventory)->items.count, 0);
    cr_expect_eq(get(world_of(match), second, Inventory)->items.count, 0);
}

static void age_two_copies(rtk_tick *tick) {
    RTK_DYN_LIST(uint32_t) list = {0}, copies[2];
    rtk_dyn_list_push(tick, &list, 0);
    for (uint32_t i = 1; i <= RTK_MAX_DYN_COPY_AGE + 2; i++) {
        rtk_dyn_list_set(tick, &list, 0, i);
        copies[i % 2] = i <= 2 ? list : copies[i % 2];
    }
    cr_expect_eq(*rtk_dyn_list_at(&copies[0], 0), 2);
    cr_expect_null(rtk_dyn_list_at(&copies[1], 0));
}

static void outgrow(rtk_tick *tick) {
    Stock *stock = rtk_write(tick, Depot)->stocks;
    cr_expect_not(rtk_dyn_list_resize(tick, &stock->list, RTK_MAX_DYN_ITEMS + 1));
    cr_expect_not(rtk_dyn_grid_resize(tick, &stock->grid, 1 << 16, 1 << 16));
}

Test(dynamic, limits_are_errors) {
    match = start_match(declare);
    cr_expect_eq(try_in_tick(match, age_two_copies), RTK_LIMIT);
    expect_words(rtk_match_error(match), WORDS("1048576 further changes"));
    cr_expect_eq(try_in_tick(match, outgrow), RTK_LIMIT);
    expect_words(rtk_match_error(match), WORDS("room for 268435456 items"));
}

static void share_samples(rtk_tick *tick) {
    Samples *samples = rtk_write(tick, Samples);
    samples->coarse = samples->exact;
    rtk_dyn_list_push(tick, &samples->exact, 1.25f);
}

Test(dynamic, a_quantized_field_rounds_what_it_shares_with_an_exact_one) {
    match = start_match(declare);
    in_tick(match, share_samples);
    hash_of(match);
    in_tick(match, share_samples);
    const Samples *samples = get(world_of(match), NO_ENTITY, Samples);
    cr_expect(*rtk_dyn_list_at(&samples->exact, 0) == 1.25f);
    cr_expect(*rtk_dyn_list_at(&samples->coarse, 0) == 1);
    load_into(create_replica(match), save(world_of(match)));
}

// ---- Against the fixed forms

static FixedDepot fixed;
static uint8_t script[3 * 40];

static void follow_script(rtk_tick *tick) {
    rt_reader in = rt_reading(script, sizeof script);
    dyn_model_change(tick, &fixed, &in, sizeof script / 3);
}

static void expect_model(const rtk_world *world, const FixedDepot *expected) {
    const char *mismatch = dyn_model_mismatch(get(world, NO_ENTITY, Depot), expected);
    cr_assert_null(mismatch, "a %s is wrong at tick %u", mismatch, rtk_world_tick(world));
}

// Loading builds each tree afresh, and refuses a world whose hash then differs.
Test(dynamic, dynamic_content_alone_decides_order_and_hash_through_patches_and_rollbacks) {
    static FixedDepot earlier;
    match = start_match(declare);
    rtk_match *replica = create_replica(match), *joiner = create_replica(match);
    load_into(replica, save(world_of(match)));
    const rtk_world *snapshots[2] = {world_of(match), world_of(replica)};
    rtk_random random = rtk_random_seeded(1);
    for (int round = 1; round <= 150; round++) {
        for (size_t i = 0; i < sizeof script; i++) {
            script[i] = (uint8_t)rtk_random_bits(&random);
        }
        rtk_record record = serve_tick(match, NULL, follow_script);
        step_with(replica, &record);
        expect_model(live_world(match), &fixed);
        expect_model(live_world(replica), &fixed);
        cr_assert_eq(hash_of(replica), hash_of(match));
        if (round % 3 == 0) {
            load_into(joiner, save(world_of(match)));
        }
        if (round % 20 == 0) {
            fixed = earlier;
            rtk_match_restore(match, snapshots[0]);
            rtk_match_restore(replica, snapshots[1]);
            expect_model(snapshots[0], &fixed);
        } else if (round % 20 == 15) {
            earlier = fixed;
            snapshots[0] = world_of(match);
            snapshots[1] = world_of(replica);
        }
    }
}

// ---- Costs

static void fill(rtk_tick *tick, Inventory *inventory) {
    rtk_dyn_list_resize(tick, &inventory->items, LARGE);
    for (uint32_t key = 0; key < 3000; key++) {
        rtk_dyn_map_add(tick, &inventory->crates, key * 7);
    }
    rtk_dyn_list_resize(tick, &rtk_dyn_map_add(tick, &inventory->crates, 700)->parts, LARGE);
}

static void touch(rtk_tick *tick, Inventory *inventory) {
    rtk_dyn_list_edit(tick, &inventory->items, 1734)->count++;
    Crate *crate = rtk_dyn_map_add(tick, &inventory->crates, 700);
    rtk_dyn_list_set(tick, &crate->parts, 5000, (uint16_t)tick->number);
    rtk_dyn_map_add(tick, &inventory->crates, 7 * tick->number + 1);
}

static void fill_inventory(rtk_tick *tick) {
    fill(tick, rtk_edit(tick, first, Inventory));
}

static void touch_inventory(rtk_tick *tick) {
    touch(tick, rtk_edit(tick, first, Inventory));
    rtk_emit(tick, first, RTK_DEFAULT(Traded));
}

static void add_gold(rtk_tick *tick) {
    rtk_edit(tick, first, Inventory)->gold++;
}

static void say_event(void *context, const rtk_note *note) {
    (void)context;
    say("%d", rtk_dyn_list_at(&get(note->world, first, Inventory)->items, 1734)->count);
}

Test(dynamic, dynamic_cost_follows_what_changed_in_snapshots_and_patches) {
    match = start_match(declare);
    in_tick(match, fill_inventory);
    rtk_match *replica = create_replica(match);
    load_into(replica, save(world_of(match)));
    observe_match(replica, say_event, RTK_NOTE_BIT(RTK_NOTE_EVENT));
    size_t blocks = blocks_of(match)->pool.taken;

    rtk_record record = serve_tick(match, NULL, add_gold);
    step_with(replica, &record);
    world_of(match);
    cr_expect_eq(blocks_of(match)->pool.taken, blocks);
    cr_expect_lt(record.patch.size, 30);

    record = serve_tick(match, NULL, touch_inventory);
    step_with(replica, &record);
    expect_said("1");
    cr_expect_leq(blocks_of(match)->pool.taken, blocks + 16);
    cr_expect_lt(record.patch.size, 150);
    cr_expect_eq(hash_of(replica), hash_of(match));
}

static void fill_secrets(rtk_tick *tick) {
    fill(tick, rtk_edit(tick, first, Stash));
    *rtk_edit(tick, first, Pouch) = *rtk_edit(tick, first, Stash);
    rtk_give_control(tick, (rtk_player){1}, first);
}

static void touch_secrets(rtk_tick *tick) {
    touch(tick, rtk_edit(tick, first, Stash));
    touch(tick, rtk_edit(tick, first, Pouch));
}

static bool differs(const Follower *follower, const rtk_type *type) {
    return rtk_value_diff(match->game, type, rtk_world_get(live_world(match), first, type),
                          rtk_world_get(live_world(follower->replica), first, type), NULL, NULL);
}

Test(dynamic, dynamic_cost_follows_what_changed_in_restricted_rows_even_after_a_lag) {
    match = start_match(declare);
    Follower *owner = add_follower(match, 1), *other = add_follower(match, 2);
    for (int i = 0; i < 6; i++) {
        owner->request.lagging = i == 3 || i == 4;
        rtk_record record = serve_tick(match, NULL, i ? touch_secrets : fill_secrets);
        follow(owner, record);
        follow(other, record);
        cr_expect(i < 2 ? owner->update.size > LARGE : owner->update.size < 150, "tick %d", i);
        cr_expect(i == 0 || other->update.size == 0);
        cr_expect_not(differs(owner, RTK_TYPE(Stash)), "tick %d", i);
        cr_expect(i == 0 || differs(owner, RTK_TYPE(Pouch)) == owner->request.lagging, "tick %d",
                  i);
    }
}

static void change_forty_items(rtk_tick *tick) {
    for (uint32_t i = 0; i < 40; i++) {
        rtk_dyn_list_edit(tick, &rtk_edit(tick, first, Stash)->items, i)->count++;
    }
}

Test(dynamic, dynamic_cost_of_many_changes_to_a_restricted_list_is_not_that_of_the_whole) {
    match = start_match(declare);
    Follower *owner = add_follower(match, 1);
    follow(owner, serve_tick(match, NULL, fill_secrets));
    follow(owner, serve_tick(match, NULL, NULL));
    rt_store earlier = rt_store_share(&((rt_ecs *)owner->replica)->received.rows);
    size_t blocks = blocks_of(owner->replica)->pool.taken;
    follow(owner, serve_tick(match, NULL, change_forty_items));
    cr_expect_not(differs(owner, RTK_TYPE(Stash)));
    cr_expect_leq(blocks_of(owner->replica)->pool.taken, blocks + 8);
    rt_store_release(&earlier);
}

// ---- Inspection

static bool say_field(void *context, const rtk_difference *field) {
    (void)context;
    if (strncmp(field->field, "Inventory", 9) == 0) {
        say("%s", field->field);
    }
    return true;
}

static void spoil(rtk_tick *tick) {
    rtk_dyn_list_edit(tick, &rtk_edit(tick, first, Inventory)->items, 1734)->weight = NAN;
}

Test(dynamic, differences_and_nans_are_named_by_their_item) {
    match = start_match(declare);
    in_tick(match, fill_inventory);
    const rtk_world *before = world_of(match);
    rtk_world_each_nan(before, say_field, NULL);
    in_tick(match, spoil);
    for (int again = 0; again < 2; again++) {
        rtk_world_each_nan(world_of(match), say_field, NULL);
        expect_said("Inventory.items[1734].weight");
    }
    rtk_world_diff(before, world_of(match), say_field, NULL);
    expect_said("Inventory.items[1734].weight");
}

Test(dynamic, a_copy_for_a_tool_outlives_its_world) {
    match = start_match(declare);
    in_tick(match, nest);
    const Inventory *inventory = get(live_world(match), first, Inventory);
    size_t size = rtk_value_copy(RTK_TYPE(Inventory), inventory, NULL, 0);
    uint8_t *copy = malloc(size);
    on_close(free, copy);
    cr_assert_eq(rtk_value_copy(RTK_TYPE(Inventory), inventory, copy, size), size);
    in_tick(match, overwrite);

    const rtk_field *crates = &rtk_game_find_type(match->game, "Inventory")->fields[1];
    const rtk_field *note = &rtk_game_find_type(match->game, "Crate")->fields[1];
    const uint8_t *at = copy + crates->offset;
    cr_assert_eq(rtk_field_extent(crates, at).count, 2);
    cr_expect_eq(*(const uint32_t *)rtk_field_key(crates, at, 1), 6);
    cr_expect_null(rtk_field_item(crates, at, 2));
    rtk_bytes text =
        rtk_item_text(note->values, &((const Crate *)rtk_field_item(crates, at, 1))->note);
    cr_expect(text.size == 300 && memcmp(text.data + 296, "long", 4) == 0);
}

static void write_through_const(rtk_tick *tick) {
    ((Item *)rtk_dyn_list_at(&rtk_get(tick, second, Inventory)->items, 1))->count++;
}

static void say_error(void *context, const rtk_note *note) {
    (void)context;
    say("%s", note->text);
}

Test(dynamic, pointer_access_covers_the_items_of_dynamic_containers) {
    uint64_t kinds = RTK_NOTE_BIT(RTK_NOTE_ERROR) | RTK_NOTE_BIT(RTK_NOTE_CHECK_WRITES);
    match = create_match(
        (rtk_match_desc){.game = build_game(declare), .observer = {say_error, NULL, kinds}});
    in_tick(match, change_while_looping);
    take_said();
    in_tick(match, write_through_const);
    expect_words(take_said(), WORDS("run_hooks", "item of a dynamic container", "read-only"));
}

// ---- Hostile bytes

// Applies bytes to a Stock whose list is {1, 2}, followed by zeroes for its other fields.
static bool decodes(rtk_bytes list, uint32_t *count) {
    rtk_heap *stock_heap = &((rt_ecs *)match)->storage.heap;
    const rt_type *type = type_in(match, RTK_TYPE(Stock));
    Stock stock = {0};
    rt_reader in = rt_reading((const uint8_t[]){4, 1, 0, 0, 0, 2, 0, 0, 0}, 9);
    rt_decode_field_change(stock_heap, type, 0, &in, &stock);
    cr_assert(rt_read_whole(&in) && stock.list.count == 2);
    in = rt_reading(list.data, list.size);
    rt_decode_field_change(stock_heap, type, 0, &in, &stock);
    *count = stock.list.count;
    rt_release_value(stock_heap, type, &stock);
    return rt_read_whole(&in);
}

#define BYTES(...) ((rtk_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

Test(dynamic, bytes_can_add_only_the_items_that_they_hold) {
    match = start_match(declare);
    uint32_t count;
    cr_expect(decodes(BYTES(3, 0), &count) && count == 1);
    size_t bytes = heap.bytes;
    cr_expect_not(decodes(BYTES(0x80, 0x80, 0x80, 0x80, 1, 7, 0, 0, 0), &count), "a count of 2^27");
    cr_expect(
        decodes(BYTES(0x81, 0x80, 0x80, 0x80, 1, 0xff, 0xff, 0x7f, 1, 7, 0, 0, 0, 0), &count));
    cr_expect_eq(count, 3, "a change for a longer list adds its one item");
    cr_expect_not(decodes(BYTES(0x81, 0x80, 0x80, 0x80, 4, 0), &count), "past the limit");
    cr_expect_not(decodes(BYTES(5, 2, 2, 7, 0, 0, 0, 7, 0, 0, 0, 0), &count), "a run past the end");
    cr_expect_not(decodes(BYTES(5, 1, 0, 0), &count), "an empty run");
    cr_expect_lt(heap.bytes, bytes + 10000);
}

// ---- Declarations

typedef struct {
    rtk_dyn_text text;
} Typed, Said, Named, Scrawl;
RTK_INPUT(Typed, RTK_FIELD(text));
RTK_COMMAND(Said, RTK_FIELD(text));
RTK_COMPONENT(Named, RTK_FIELD(text, .initial_value = "nobody"));
RTK_COMPONENT(Scrawl, RTK_FIELD(text));

typedef char Essay[RTK_MAX_DYN_KEY_BYTES + 1];
typedef struct {
    RTK_DYN_SET(Essay) keys;
} Essays;
RTK_COMPONENT(Essays, RTK_DYN_SET_FIELD(keys));

static const rtk_type *refused;

static void declare_refused(rtk_game *game) {
    if (refused) {
        rtk_add_type(game, refused);
    } else {
        rtk_allow_owner_writes(game, RTK_TYPE(Scrawl));
    }
}

Test(dynamic, dynamic_placement_is_refused_where_sizes_are_bounded) {
    expect_refused(declare_refused, "Scrawl", "rule dynamic-placement", "owner's write");
    refused = RTK_TYPE(Typed);
    expect_refused(declare_refused, "Typed.text", "256 bytes", "RTK_LIST", "char array");
    refused = RTK_TYPE(Said);
    expect_refused(declare_refused, "Said.text", "8192 bytes", "rule dynamic-placement");
    refused = RTK_TYPE(Named);
    expect_refused(declare_refused, "Named.text", "start empty");
    refused = RTK_TYPE(Essays);
    expect_refused(declare_refused, "Essays.keys", "past a limit");
}

// Containers on either side, and local state's lack of any effect on the match.
#include "rig/kinds.h"
#include "rig/network.h"

TestSuite(local_data, .fini = close_rig);

typedef Bag Parcel, LocalBag, BagFields;
RTK_COMMAND(Parcel, BAG_FIELDS);
RTK_LOCAL_SINGLETON(LocalBag, BAG_FIELDS);
RTK_LOCAL_FIELDS(BagFields, Bag, BAG_FIELDS);

typedef struct {
    RTK_LIST(rtk_local_entity, 2) list;
    RTK_SET(rtk_local_entity, 2) set;
} Sparks, SparkFields;
RTK_COMPONENT(Sparks, RTK_LIST_FIELD(list), RTK_SET_FIELD(set));
RTK_LOCAL_FIELDS(SparkFields, Mark, RTK_LIST_FIELD(list), RTK_SET_FIELD(set));

static void unpack(rtk_tick *tick) {
    rtk_spawn(tick, RTK_COPY(Bag, rtk_read(tick, Parcel)), MARK(1));
}

static void copy_to_local(rtk_frame *frame) {
    const Bag *bag = rtk_read(frame, Bag);
    *rtk_write(frame, LocalBag) = *bag;
    *rtk_write(frame, BagFields) = *bag;
    rtk_local_entity spark = rtk_local_spawn(frame, RTK_COPY(Bag, bag), RTK_DEFAULT(Sparks));
    SparkFields *fields = rtk_write(frame, SparkFields);
    cr_expect(rtk_list_push(&fields->list, spark) && rtk_set_add(&fields->set, spark));
}

static void check_local(rtk_frame *frame) {
    const SparkFields *fields = rtk_read(frame, SparkFields);
    rtk_local_entity spark = fields->list.items[0];
    say("%d%d%d%d", is_filled_bag(rtk_read(frame, LocalBag)),
        is_filled_bag(rtk_read(frame, BagFields)), is_filled_bag(rtk_local_get(frame, spark, Bag)),
        rtk_set_has(&fields->set, spark));
}

static void declare_bags(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(LocalBag));
    rtk_add_local_type(game, RTK_TYPE(Sparks));
    RTK_ON(game, Parcel, unpack);
    RTK_LOCAL_ON(game, rtk_shown, copy_to_local, RTK_READ(Bag), RTK_WRITE(BagFields),
                 RTK_WRITE(SparkFields));
    RTK_VIEW(game, check_local, RTK_READ(BagFields), RTK_READ(SparkFields));
}

Test(local_data, containers_are_sent_and_saved_and_live_in_local_state_and_fields) {
    play_together(declare_bags);
    Bag bag;
    fill_bag(&bag, 0x7B);
    cr_assert_eq(rtk_machine_send(host->machine, RTK_COPY(Parcel, &bag)), RTK_OK);
    settle();
    const rtk_world *world = world_on(client, RTK_WORLD_CONFIRMED);
    cr_expect(is_filled_bag(get(world, marked(world, 1), Bag)));
    expect_frame_says(client, "1111");

    Node *late = launch(declare_bags);
    join(late, (rtk_join_desc){0});
    expect_frame_says(late, "1111");
}

static bool backward;

static void spawn_collected(rtk_tick *tick) {
    Bag bag = {0};
    for (int i = 0; i < 3; i++) {
        int at = backward ? 2 - i : i;
        rtk_set_add(&bag.set, 300 * at - 300);
        bag.map.values[rtk_map_add(&bag.map, ((const char *[]){"b", "ab", "c"})[at])] = at;
    }
    if (backward) {
        rtk_set_add(&bag.set, 5);
        rtk_set_remove(&bag.set, 5);
    }
    rtk_spawn(tick, RTK_COPY(Bag, &bag));
}

Test(local_data, containers_hash_by_content_and_not_by_history) {
    rtk_match *one = start_match(declare_bags);
    rtk_match *other = start_match(declare_bags);
    in_tick(one, spawn_collected);
    backward = true;
    in_tick(other, spawn_collected);
    cr_expect_eq(hash_of(one), hash_of(other));
}

static void spawn_fighter(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1), HEALTH(10));
}

static void brighten(rtk_frame *frame) {
    rtk_write(frame, Glow)->level++;
    rtk_write(frame, Settings)->volume++;
    rtk_local_destroy(frame, rtk_local_spawn(frame, MARK(1), RTK_DEFAULT(Sparks)));
}

static void declare_busy(rtk_game *game) {
    rtk_add_local_type(game, RTK_TYPE(Sparks));
    RTK_VIEW(game, brighten, RTK_WRITE(Glow));
    declare_blank_game(game);
}

static const char *play_and_digest(declare_fn *declare) {
    reset_network();
    play_together(declare);
    predict(spawn_fighter);
    run_on_server_only(spawn_fighter);
    rtk_machine_set_input(client->machine, &(Controls){.move = 1});
    settle();
    say("%llx %llx %llx", (unsigned long long)host->sent_digest,
        (unsigned long long)client->sent_digest,
        (unsigned long long)rtk_world_hash(world_on(client, RTK_WORLD_PREDICTED)));
    return take_said();
}

Test(local_data, local_cannot_change_match_hashes_or_packets) {
    const char *bare = play_and_digest(declare_blank_match);
    const char *busy = play_and_digest(declare_busy);
    cr_expect_str_eq(bare, busy);
    cr_expect_gt(get(world_on(client, RTK_WORLD_LOCAL), NO_ENTITY, Settings)->volume, 5);
}

static rtk_entity original, copy;

static void spawn_original(rtk_tick *tick) {
    original = rtk_spawn(tick, HEALTH(10), RTK_DEFAULT(Red));
}

static void spawn_copy(rtk_tick *tick) {
    copy = rtk_spawn(tick, RTK_COPY(Health, rtk_get(tick, original, Health)));
}

static void declare_red_glow(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_local_type(game, RTK_TYPE(Sparks));
    RTK_VIEW(game, brighten, RTK_WRITE(Glow), RTK_WITH(Red));
}

Test(local_data, match_cannot_see_local_fields_in_a_copy_of_their_component) {
    Node *node = play_alone(declare_red_glow);
    predict(spawn_original);
    predict(spawn_copy);
    settle();
    cr_expect_not_null(rtk_machine_local_fields(node->machine, original, RTK_TYPE(Glow)));
    cr_expect_eq(get(world_on(node, RTK_WORLD_PRESENTED), copy, Health)->points, 10);
    cr_expect_null(rtk_machine_local_fields(node->machine, copy, RTK_TYPE(Glow)));
}

// The server phase's events in a patch: what a replica learns of them, and what it rejects.
#include "rig/replicas.h"
#include "world/codec.h"

TestSuite(published_events, .fini = close_rig);

typedef struct {
    int32_t coins;
} Purse;
RTK_COMPONENT(Purse, RTK_FIELD(coins));
RTK_EMPTY_EVENT(Bell);
RTK_EMPTY_EVENT(Hush);

static rtk_match *server;
static Follower *follower;
static rtk_entity thing, heir;
static tick_fn *after_flush;

static void run_after_flush(rtk_tick *tick) {
    if (after_flush) {
        after_flush(tick);
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "published");
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    rtk_publish_event(game, RTK_TYPE(Hit));
    rtk_publish_event(game, RTK_TYPE(Bell));
    rtk_add_type(game, RTK_TYPE(Hush));
    rtk_add_type(game, RTK_TYPE(Health));
    rtk_add_type(game, RTK_TYPE(Red));
    RTK_SYSTEM(game, run_hooks);
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_PREDICTED, RTK_FLUSH, RTK_READ(Score));
    RTK_SYSTEM(game, run_after_flush, RTK_ON_SERVER);
}

static void say_event(void *context, const rtk_note *note) {
    (void)context;
    const Health *health = get(note->world, note->entity, Health);
    const Purse *purse = get(note->world, note->entity, Purse);
    cr_assert(note->data && has(note->world, NO_ENTITY, Score));
    say("%s%s", note->type->name, note->restricted ? "(restricted)" : "");
    if (strcmp(note->type->name, "Hit") == 0) {
        say("by %d", ((const Hit *)note->data)->amount);
    }
    if (note->entity.generation) {
        say("on %d/%d%s", health ? health->points : 0, purse ? purse->coins : 0,
            has(note->world, note->entity, Red) ? "/red" : "");
    } else {
        cr_expect(has(note->world, thing, Health), "an announcement leaves all entities alone");
    }
}

static void spawn_thing(rtk_tick *tick) {
    thing = rtk_spawn(tick, HEALTH(10), RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Purse, 3));
}

static void start(void) {
    server = start_match(declare);
    serve_tick(server, NULL, spawn_thing);
    follower = add_follower(server, 1);
    observe_match(follower->replica, say_event, RTK_NOTE_BIT(RTK_NOTE_EVENT));
}

static void follow_tick(tick_fn *on_server) {
    follow(follower, serve_tick(server, NULL, on_server));
    cr_expect_eq(hash_of(follower->replica), hash_of(server));
}

static void announce_all(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Bell));
    rtk_announce(tick, RTK_DEFAULT(Hush));
    rtk_announce(tick, RTK_VALUE(Hit, 4));
}

static void hit_and_change(rtk_tick *tick) {
    rtk_emit(tick, thing, RTK_VALUE(Hit, 5));
    rtk_add(tick, thing, HEALTH(20));
    rtk_add(tick, thing, RTK_DEFAULT(Red));
}

static void hit_and_destroy(rtk_tick *tick) {
    rtk_emit(tick, thing, RTK_VALUE(Hit, 6));
    rtk_destroy(tick, thing);
}

static void spawn_heir(rtk_tick *tick) {
    heir = rtk_spawn(tick, HEALTH(30), RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Purse, 9));
}

Test(published_events, server_writes_replicate_each_event_once_with_its_target_as_it_was) {
    start();
    follow_tick(announce_all);
    expect_said("Bell Hit by 4");
    follow_tick(hit_and_change);
    expect_said("Hit by 5 on 10/3");
    follow_tick(NULL);
    expect_said("");

    after_flush = spawn_heir;
    follow_tick(hit_and_destroy);
    cr_assert_eq(heir.slot, thing.slot);
    expect_said("Hit by 6 on 20/0/red Destroyed on 20/0/red Spawned on 30/0");
    cr_expect_eq(get(live_world(follower->replica), heir, Purse)->coins, 9);
}

Test(published_events, an_event_is_noted_as_restricted_if_it_reaches_no_client) {
    start();
    observe_match(server, say_event, RTK_NOTE_BIT(RTK_NOTE_EVENT));
    cr_expect_eq(serve_tick(server, announce_all, NULL).patch.size, 0);
    expect_said("Bell Hush Hit by 4");
    serve_tick(server, NULL, announce_all);
    expect_said("Bell Hush(restricted) Hit by 4");
    predict_tick(follower->replica, plan_tick(follower->replica, NULL, announce_all));
    expect_said("Bell Hush(restricted) Hit by 4");
}

// A Hit in a patch, with one row or, for column 0, with none.
typedef struct Event {
    uint32_t index;
    bool has_target;
    rtk_entity target;
    uint32_t column;
    size_t missing_bytes;
} Event;

static rtk_status apply_event(rtk_match *replica, Event event) {
    uint8_t bytes[128] = {0};
    rt_buffer out = rt_fixed(bytes + 1, sizeof bytes - 1);
    const rt_type *const *columns = server->game->schema.columns[RT_MATCH].types;
    rt_put_varint(&out, event.index);
    rt_put_uint(&out, event.has_target, 1);
    rt_encode(columns[RT_COLUMN_ENTITIES], &event.target, event.has_target, &out);
    rt_put_uint(&out, 4, sizeof(Hit));
    if (event.column) {
        rt_put_varint(&out, event.column);
        rt_encode(columns[event.column], columns[event.column]->info.defaults, 1, &out);
    }
    rt_put_varint(&out, 0);
    bytes[0] = (uint8_t)(out.size - event.missing_bytes);
    rtk_record record = plan_tick(replica, NULL, NULL);
    record.patch = (rtk_bytes){bytes, bytes[0] + 1U};
    return rtk_match_step(replica, &record);
}

Test(published_events, a_damaged_event_is_rejected_and_never_noted) {
    start();
    rtk_match *replica = follower->replica;
    uint32_t hit = type_in(server, RTK_TYPE(Hit))->event_index;
    uint32_t health = column_in(server, RTK_TYPE(Health));
    rtk_entity last = {.slot = RTK_MAX_ENTITIES - 1, .generation = 1};
    cr_expect_eq(apply_event(replica, (Event){hit, true, last, health, 0}), RTK_OK);
    expect_said("Hit by 4 on 100/0");

    const Event damaged[] = {
        {server->game->schema.event_count, false, thing, 0, 0},
        {hit, true, {.slot = RTK_MAX_ENTITIES, .generation = 1}, 0, 0},
        {hit, true, {.slot = UINT32_MAX, .generation = 1}, 0, 0},
        {hit, true, NO_ENTITY, 0, 0},
        {hit, true, thing, RT_COLUMN_SNAPS, 0},
        {hit, true, thing, column_in(server, RTK_TYPE(Score)), 0},
        {hit, true, thing, column_in(server, RTK_TYPE(Score)), sizeof(Score) + 1},
        {hit, true, thing, column_in(server, RTK_TYPE(Purse)), 0},
        {hit, true, thing, health, 1},
        {hit, false, thing, health, sizeof(Health) + 1},
        {hit, false, thing, 0, 1},
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        cr_expect_eq(apply_event(replica, damaged[i]), RTK_BAD_DATA, "case %zu", i);
        cr_expect_str_eq(rtk_match_error(replica), "the record's patch is damaged");
        expect_said("");
        cr_expect_eq(get(live_world(replica), thing, Health)->points, 10);
    }
    cr_expect_eq(apply_event(create_replica(server), damaged[0]), RTK_OK,
                 "events that nobody observes aren't even read");
}

static void declare_shared(rtk_game *game) {
    RTK_SYSTEM(game, run_hooks);
}

Test(published_events, a_patch_that_is_cut_off_fails_a_replica_and_a_server_ignores_it) {
    rtk_match *match = start_match(declare_shared);
    rtk_match *replica = create_replica(match);
    rtk_record record = next_record(match);
    record.patch = (rtk_bytes){(const uint8_t[]){2, 0}, 2};
    cr_expect_eq(rtk_match_step(replica, &record), RTK_BAD_DATA);
    cr_expect_eq(rtk_match_step(match, &record), RTK_OK);
}

// Running out of memory at each allocation in turn, from building a game to playing it.
#include "rig/kinds.h"
#include "rig/network.h"

#include <string.h>

TestSuite(memory, .fini = close_rig);

typedef struct {
    float x;
} Body, Nudge;
RTK_COMPONENT(Body, RTK_FIELD(x, .flags = RTK_POSITION));
RTK_COMMAND(Nudge, RTK_FIELD(x));

RTK_QUERY(bodies, RTK_READ(Body), RTK_READ(Body, RTK_VERIFIED));

// Games don't check what rtk_read and rtk_write return, so this one doesn't either.
static void churn(rtk_tick *tick) {
    rtk_entity entity = rtk_spawn(tick, RTK_DEFAULT(Body), RTK_DEFAULT(Health));
    rtk_spawn_in(tick, &entity, RTK_DEFAULT(Bag));
    rtk_emit(tick, entity, RTK_VALUE(Hit, 1));
    rtk_write(tick, Score)->points++;
}

static void drift(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        if (++rtk_write(tick, Body)[i].x > 3) {
            rtk_destroy(tick, tick->entities[i]);
        }
    }
}

static void take_hit(rtk_tick *tick) {
    rtk_write(tick, Health)->points -= rtk_read(tick, Hit)->amount;
}

static void take_nudge(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(Body, rtk_read(tick, Nudge)->x));
}

static uint32_t wait_once(rtk_frame *frame, void *state) {
    rtk_local_destroy(frame, *(rtk_local_entity *)state);
    return 0;
}

static void flash(rtk_frame *frame) {
    rtk_write(frame, Glow)->level++;
    rtk_local_entity spark = rtk_local_spawn(frame, RTK_DEFAULT(Body));
    rtk_start_task(frame, 1, wait_once, &spark, sizeof spark);
    rtk_ref_to(frame, frame->entity);
}

static void present(rtk_frame *frame) {
    float x = rtk_read(frame, Body)->x + (float)rtk_read(frame, Glow)->level;
    for (rtk_rows rows = rtk_each(frame, &bodies); rtk_next(&rows);) {
        x += rtk_read(&rows, Body)->x + rtk_verified(&rows, Body)->x;
    }
    rtk_draw_text(frame, rtk_v2(x, 0), 1, 0, "%d", rtk_write(frame, Settings)->volume++);
}

static void forget(rtk_frame *frame) {
    rtk_write(frame, Settings)->volume += rtk_read(frame, Glow)->level;
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "memory", .tick_rate = TICK_RATE, .input = RTK_TYPE(Controls));
    rtk_add_type(game, RTK_TYPE(Bag));
    rtk_add_type(game, RTK_TYPE(Settings));
    RTK_SYSTEM(game, churn, RTK_WRITE(Score));
    RTK_SYSTEM(game, drift, RTK_WRITE(Body), RTK_ON_SERVER);
    RTK_ON(game, Hit, take_hit, RTK_WRITE(Health));
    RTK_ON(game, Nudge, take_nudge);
    RTK_LOCAL_ON(game, Hit, flash, RTK_READ(Health), RTK_WRITE(Glow), RTK_WITH_FATE);
    RTK_LOCAL_ON(game, rtk_shown, flash, RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_forgotten, forget, RTK_READ(Glow));
    RTK_VIEW(game, present, RTK_READ(Body), RTK_READ(Glow), RTK_USES(bodies));
}

static const rtk_game *shared_game;

// The function returns whether it finished, which it may only do if no allocation failed or the
// runtime could do without that one.
static void fail_each_allocation(bool (*play)(void)) {
    size_t bytes = heap.bytes;
    size_t stopped = 0;
    for (heap.fail_at = 1;; heap.fail_at++) {
        heap.allocations = 0;
        bool finished = play();
        cr_assert_eq(heap.bytes, bytes, "a leak when allocation %zu fails", heap.fail_at);
        if (heap.allocations < heap.fail_at) {
            cr_assert(finished);
            break;
        }
        stopped += !finished;
    }
    cr_expect_gt(stopped, heap.fail_at / 2);
}

static bool succeeds(rtk_status status) {
    cr_assert(status == RTK_OK || status == RTK_NO_MEMORY, "%s when allocation %zu fails",
              rtk_status_name(status), heap.fail_at);
    return status == RTK_OK;
}

static bool build(void) {
    rtk_game *game;
    rtk_build_desc desc = {sizeof desc, declare, .allocator = counted_allocator()};
    bool built = succeeds(rtk_game_build(&desc, &game));
    rtk_game_destroy(game);
    return built;
}

Test(memory, building_a_game_survives_any_failed_allocation) {
    fail_each_allocation(build);
}

static rtk_bytes saved;
static uint64_t final_hash;

static void discard(void *context, rtk_bytes bytes) {
    (void)context;
    (void)bytes;
}

static bool play_match(void) {
    rtk_match_desc desc = {sizeof desc, shared_game, .allocator = counted_allocator()};
    rtk_match *match = NULL;
    const rtk_world *world = NULL;
    bool going = succeeds(rtk_match_create(&desc, &match)) &&
                 succeeds(rtk_match_load(match, saved, &world)) &&
                 succeeds(rtk_match_restore(match, world));
    for (int i = 0; going && i < 6; i++) {
        rtk_record record = {sizeof record, .tick = rtk_world_tick(world) + 1, .players = 1};
        going = succeeds(rtk_match_step(match, &record));
        rtk_world_release(world);
        world = going ? rtk_match_snapshot(match) : NULL;
        going = world && succeeds(rtk_world_save(world, discard, NULL));
    }
    cr_assert(!going || rtk_world_hash(world) == final_hash, "allocation %zu", heap.fail_at);
    rtk_world_release(world);
    rtk_match_destroy(match);
    return going;
}

Test(memory, a_match_survives_any_failed_allocation) {
    rtk_match *match = start_match(declare);
    shared_game = rtk_world_game(world_of(match));
    step(match);
    saved = save(world_of(match));
    for (int i = 0; i < 6; i++) {
        step(match);
    }
    final_hash = hash_of(match);
    fail_each_allocation(play_match);
}

// The rig's network fails the test on any error, so these two machines have a mailbox each.
typedef struct Peer {
    rtk_machine *machine;
    size_t count, sizes[64];
    uint8_t mail[64][RTK_MAX_DATAGRAM_BYTES];
} Peer;

static Peer peers[2];
static const rtk_address ADDRESSES[] = {{{1}}, {{2}}};

static void post(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)context;
    Peer *peer = &peers[to->bytes[0] - 1];
    cr_assert_lt(peer->count, COUNT(peer->sizes));
    memcpy(peer->mail[peer->count], datagram.data, datagram.size);
    peer->sizes[peer->count++] = datagram.size;
}

static bool create_peer(size_t index) {
    rtk_machine_desc desc = {sizeof desc,          shared_game,  .allocator = counted_allocator(),
                             .entropy = index + 1, .send = post, .default_server = ADDRESSES[0]};
    return succeeds(rtk_machine_create(&desc, &peers[index].machine));
}

static bool run_peer(size_t index, uint64_t time_us) {
    Peer *peer = &peers[index];
    for (size_t i = 0; i < peer->count; i++) {
        rtk_bytes datagram = {peer->mail[i], peer->sizes[i]};
        rtk_machine_receive(peer->machine, time_us, &ADDRESSES[1 - index], datagram);
    }
    peer->count = 0;
    return succeeds(rtk_machine_update(peer->machine, time_us)) &&
           succeeds(rtk_machine_frame(peer->machine, time_us));
}

static bool play_machines(void) {
    for (size_t i = 0; i < 2; i++) {
        peers[i].machine = NULL;
        peers[i].count = 0;
    }
    rtk_hosting_desc dedicated = {sizeof dedicated, .dedicated = true};
    bool going = create_peer(0) && create_peer(1) &&
                 succeeds(rtk_machine_host(peers[0].machine, &dedicated)) &&
                 succeeds(rtk_machine_join(peers[1].machine, NULL));
    int ticks_played = 0;
    for (uint64_t i = 1; going && i < 40 && ticks_played < 6; i++) {
        going = run_peer(0, i * TICK_US) && run_peer(1, i * TICK_US);
        if (going && rtk_machine_get_info(peers[1].machine)->state == RTK_PLAYING &&
            ticks_played++ == 0) {
            going = succeeds(rtk_machine_send(peers[1].machine, RTK_VALUE(Nudge, 1)));
        }
    }
    rtk_machine_destroy(peers[1].machine);
    rtk_machine_destroy(peers[0].machine);
    return going && ticks_played == 6;
}

Test(memory, a_server_and_its_client_survive_any_failed_allocation) {
    shared_game = build_game(declare);
    fail_each_allocation(play_machines);
}

// Saved worlds, of the ECS and of adapters, with their hashes corrected. One that loads must
// survive being saved and loaded again, and must run identically before and after that.
// A saved match, with its size and checksum corrected too, must be refused with a reason or run.
#include "support/games.h"

#include "world/hash.h"

enum {
    AS_IT_IS = 0x80, // these two are in the input's first byte
    WHOLE_MATCH = 0x40,
    MATCH_SIZE_AT = 12,
    MATCH_NAME_AT = 20,
    SCHEMA_AND_SESSION_BYTES = 8 + 4 + 8 + 1 + 8,
    TICKS = 3
};

const char *const goals[] = {"a world with secrets",
                             "a public world",
                             "an adapter's world",
                             "a history",
                             "a new host",
                             "a saved match",
                             NULL};

static rt_buffer save_all(const rtk_world *world) {
    rt_buffer saved = rt_growing(&plain_memory);
    REQUIRE(rtk_world_save_all(world, append_to_buffer, &saved) == RTK_OK, "it can't be saved");
    return saved;
}

static uint64_t hash_after_tick(rtk_match *match, uint32_t tick, uint64_t players) {
    rtk_match_step(match, &(rtk_record){sizeof(rtk_record), .tick = tick, .players = players});
    const rtk_world *world = rtk_match_snapshot(match);
    uint64_t hash = rtk_world_hash(world);
    rtk_world_release(world);
    return hash;
}

// As after an election, when a client's world becomes the server's.
static rtk_match *inherit(const rtk_game *game, rtk_bytes saved) {
    rtk_match_desc desc = {sizeof desc, game, bounded_allocator, .inherited = saved};
    rtk_match *match;
    rtk_match_create(&desc, &match);
    return match;
}

static void run_both(const rtk_world *world, rtk_bytes given, rtk_bytes saved) {
    rtk_match *first = inherit(rtk_world_game(world), given);
    rtk_match *second = inherit(rtk_world_game(world), saved);
    REQUIRE(!first == !second, "only one of two equal worlds can be taken over");
    for (uint32_t i = 1; first && i <= TICKS; i++) {
        uint32_t tick = rtk_world_tick(world) + i;
        REQUIRE(hash_after_tick(first, tick, i) == hash_after_tick(second, tick, i),
                "two worlds with one hash part after %u ticks", i);
        reach_if(!*rtk_match_error(first), "a new host");
    }
    const rtk_world *later = first ? rtk_match_snapshot(first) : NULL;
    if (later) {
        rtk_world_diff(world, later, format_field, NULL);
    }
    rtk_world_release(later);
    rtk_match_destroy(first);
    rtk_match_destroy(second);
}

static void check_round_trip(rtk_match *match, const rtk_world *world, rtk_bytes given) {
    rt_buffer saved = save_all(world);
    const rtk_world *again;
    REQUIRE(rtk_match_load(match, contents_of(&saved), &again) == RTK_OK, "saved again: %s",
            rtk_match_error(match));
    rt_buffer saved_again = save_all(again);
    REQUIRE(equal_bytes(contents_of(&saved), contents_of(&saved_again)) &&
                rtk_world_hash(again) == rtk_world_hash(world) &&
                !rtk_world_diff(world, again, format_field, NULL),
            "a world changes when it is saved and loaded");
    run_both(world, given, contents_of(&saved));
    rtk_world_release(again);
    rt_buffer_free(&saved);
    rt_buffer_free(&saved_again);
}

static void put_word(uint8_t *at, uint64_t word) {
    rt_buffer out = rt_fixed(at, sizeof word);
    rt_put_uint(&out, word, sizeof word);
}

static void fix_match_hashes(const rtk_game *game, uint8_t *bytes, size_t size) {
    if (size < MATCH_NAME_AT + 8) {
        return;
    }
    rt_reader in = rt_reading(bytes + MATCH_NAME_AT, size - MATCH_NAME_AT - 8);
    rt_get_bytes(&in, rt_get_uint(&in, 4) + SCHEMA_AND_SESSION_BYTES);
    rt_get_bytes(&in, rt_get_uint(&in, 4));
    rt_get_bytes(&in, rt_get_uint(&in, 4));
    if (!in.failed) {
        fix_world_hash(game, bytes + size - 8 - in.left, in.left);
    }
    put_word(bytes + MATCH_SIZE_AT, size);
    put_word(bytes + size - 8, rt_hash(bytes, size - 8));
}

static void host_saved_match(Flavour flavour, rtk_bytes saved) {
    const rtk_game *game = full_game(flavour, 1);
    rtk_saved_match_info about = {.struct_size = sizeof about};
    rtk_status checked = rtk_game_check_saved_match(game, saved, &about);
    REQUIRE(checked == (*about.problem ? RTK_BAD_DATA : RTK_OK), "checking gave %s",
            rtk_status_name(checked));
    Testbed *testbed = open_testbed(flavour);
    rtk_machine *host = testbed_add(testbed, !is_on_the_ecs(flavour), (rtk_address){{0}});
    rtk_hosting_desc desc = {sizeof desc, .dedicated = !is_on_the_ecs(flavour), .saved = saved.data,
                             .saved_size = saved.size, .return_timeout_us = 1};
    if (saved.size && rtk_machine_host(host, &desc) == RTK_OK) {
        REQUIRE(checked == RTK_OK, "a match is hosted though %s", about.problem);
        for (int i = 0; i < 2 * TICKS; i++) {
            testbed_step(testbed, TICK_US);
        }
        rt_buffer again = rt_growing(&plain_memory);
        if (rtk_machine_save_match(host, append_to_buffer, &again) == RTK_OK) {
            REQUIRE(rtk_game_check_saved_match(game, contents_of(&again), &about) == RTK_OK,
                    "saved again: %s", about.problem);
            reach_if(true, "a saved match");
        }
        rt_buffer_free(&again);
    }
    testbed_close(testbed);
}

void run_input(uint8_t choice, rt_reader in) {
    Flavour flavour = (Flavour)((choice & ~(AS_IT_IS | WHOLE_MATCH)) % FLAVOURS);
    const rtk_game *game = full_game(flavour, 1);
    uint8_t *bytes = exact_copy(rest_of(in));
    if (!(choice & AS_IT_IS)) {
        (choice & WHOLE_MATCH ? fix_match_hashes : fix_world_hash)(game, bytes, in.left);
    }
    if (choice & WHOLE_MATCH) {
        host_saved_match(flavour, (rtk_bytes){bytes, in.left});
        free(bytes);
        return;
    }
    rtk_match *match = open_replica(game);
    const rtk_world *world;
    rtk_status status = rtk_match_load(match, (rtk_bytes){bytes, in.left}, &world);
    REQUIRE(world ? status == RTK_OK : status == RTK_BAD_DATA && *rtk_match_error(match),
            "loading gave %s", rtk_status_name(status));
    if (world) {
        reach_if(true, goals[flavour]);
        rtk_world_each_field(world, format_field, NULL);
        check_round_trip(match, world, (rtk_bytes){bytes, in.left});
    }
    rtk_world_release(world);
    rtk_match_destroy(match);
    free(bytes);
}

// ---- Seeds

static rt_buffer kept;
static uint32_t kept_tick;

static void keep_world(TestMachine *member, const rtk_note *note) {
    (void)member;
    if (note->kind == RTK_NOTE_CONFIRMED && note->side == RTK_SIDE_SERVER &&
        note->tick == kept_tick) {
        kept = save_all(note->world);
    }
}

static void write_seed(const char *name, Flavour flavour, uint32_t tick) {
    Testbed *testbed = open_testbed(flavour);
    testbed->watch = keep_world;
    kept_tick = tick;
    testbed_play(testbed, full_game(flavour, 2));
    testbed_close(testbed);
    REQUIRE(kept.size, "the match never got to tick %u", tick);
    save_seed(name, flavour, &kept);
}

static void write_match_seed(const char *name, Flavour flavour) {
    Testbed *testbed = open_testbed(flavour);
    rtk_hosting_desc desc = {sizeof desc, .dedicated = !is_on_the_ecs(flavour)};
    rtk_machine *host = testbed_add(testbed, desc.dedicated, (rtk_address){{0}});
    rtk_machine_host(host, &desc);
    rtk_machine_join(testbed_add(testbed, true, (rtk_address){{0}}), NULL);
    for (int i = 0; i < 15; i++) {
        testbed_step(testbed, TICK_US);
    }
    rt_buffer seed = rt_growing(&plain_memory);
    REQUIRE(rtk_machine_save_match(host, append_to_buffer, &seed) == RTK_OK, "it can't be saved");
    testbed_close(testbed);
    save_seed(name, flavour | WHOLE_MATCH, &seed);
}

void write_seeds(void) {
    write_match_seed("match-with-secrets", WITH_SECRETS);
    write_match_seed("match-with-history", ADAPTED_WITH_LOCAL_SAVES);
    write_seed("public", WITH_MIGRATION, 8);
    write_seed("with-secrets", WITH_SECRETS, 15);
    write_seed("adapter", ADAPTED, 10);
    write_seed("adapter-history", ADAPTED_WITH_LOCAL_SAVES, 10);
}

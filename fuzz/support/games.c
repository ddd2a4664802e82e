// Builds the games, fixes their worlds' hashes, and records and plays their traces.
#include "support/games.h"

#include "match/ecs.h"
#include "match/spawn_log.h"
#include "world/delta.h"
#include "world/hash.h"

enum {
    HASH_AT = 8,
    DELTA_AT = 16,
    ADAPTER_PLAYERS_AT = 28,
    // A few bytes can stand for days of an adapter's history, which a joiner then has to run.
    LONGEST_HISTORY_TICKS = 2000,
    PLAYED_MACHINES = 4,
    PLAYED_STEPS = 1000,
};

const rtk_game *full_game(Flavour flavour, uint32_t version) {
    static rtk_game *games[FLAVOURS][2];
    rtk_game **game = &games[flavour][version - 1];
    if (!*game) {
        REQUIRE(build_full_game(flavour, version, (rtk_allocator){0}, game) == RTK_OK, "%s",
                rtk_game_error(*game));
    }
    return *game;
}

Testbed *open_testbed(Flavour flavour) {
    static Testbed testbed;
    memset(&testbed, 0, offsetof(Testbed, queue));
    testbed.queued_count = 0;
    testbed.flavour = flavour;
    testbed.game = full_game(flavour, 1);
    testbed.allocator = bounded_allocator;
    return &testbed;
}

rtk_match *open_replica(const rtk_game *game) {
    rtk_match_desc desc = {sizeof desc, game, bounded_allocator, .replica = true};
    rtk_match *match;
    REQUIRE(rtk_match_create(&desc, &match) == RTK_OK, "a replica can't be made");
    return match;
}

static void store_word(uint8_t *at, uint64_t word) {
    rt_buffer out = rt_fixed(at, 8);
    rt_put_uint(&out, word, 8);
}

static void fix_ecs_world_hash(const rtk_game *game, uint8_t *saved, size_t size) {
    rt_memory memory = {.allocator = bounded_allocator};
    rt_storage storage;
    rt_storage_init(&storage, &memory, &game->schema, RT_MATCH);
    rt_store store = {.storage = &storage};
    rt_apply_delta(&store, rt_reading(saved + DELTA_AT, size - DELTA_AT), 0,
                   storage.columns->count);
    store_word(saved + HASH_AT, rt_store_hash(&store));
    rt_store_release(&store);
    rt_storage_free(&storage);
}

static void fix_adapter_world_hash(uint8_t *saved, size_t size) {
    rt_reader in = rt_reading(saved, size);
    rt_get_bytes(&in, ADAPTER_PLAYERS_AT);
    rt_get_varint(&in);
    uint64_t elapsed = rt_get_varint(&in);
    store_word(saved + size - 8, rt_hash(saved, size - 8) + (elapsed > LONGEST_HISTORY_TICKS));
}

void fix_world_hash(const rtk_game *game, uint8_t *saved, size_t size) {
    // A report of spawns may come first, and then a table of identities, with a hash of its own.
    rtk_bytes rest = {saved, size};
    rt_split_report(&(rtk_match){.game = game, .spawns = &(rt_spawn_log){0}}, &rest);
    saved += size - rest.size;
    size = rest.size;
    rt_reader in = rt_reading(saved, size);
    if (rt_get_uint(&in, 8) == ~game->info.schema) {
        size_t table_size = (size_t)rt_get_uint(&in, 4);
        const uint8_t *table = rt_get_bytes(&in, table_size);
        if (!rt_get_bytes(&in, 8) || in.failed) {
            return;
        }
        saved += size - in.left;
        size = in.left;
        store_word(saved - 8, rt_hash(table, table_size));
    }
    if (size < DELTA_AT) {
        return;
    }
    store_word(saved, game->info.schema);
    if (game->info.adapter) {
        fix_adapter_world_hash(saved, size);
    } else {
        fix_ecs_world_hash(game, saved, size);
    }
}

bool format_field(void *context, const rtk_difference *field) {
    (void)context;
    char text[64];
    REQUIRE(field->field && strlen(field->field) < SIZE_MAX, "a field has no name");
    // Finding a float's shortest form would take most of a run's time.
    if (field->left.kind != RTK_KIND_FLOAT || field->left.bits % 64 == 1) {
        REQUIRE(rtk_scalar_format(field->left, text, sizeof text) >= 0, "%s has no text",
                field->field);
    }
    return true;
}

// ---- Traces

static bool append_chunk(void *file, rtk_bytes bytes) {
    append_to_buffer(file, bytes);
    return true;
}

rtk_trace_writer *open_writer(const rtk_game *game, rt_buffer *file) {
    rtk_trace_desc desc = {sizeof desc, append_chunk, file, bounded_allocator, .game = game};
    rtk_trace_writer *writer;
    REQUIRE(rtk_trace_writer_create(&desc, &writer) == RTK_OK, "a writer can't be made");
    return writer;
}

rt_buffer record_match(Flavour flavour, void (*annotate)(rtk_trace_writer *writer)) {
    rt_buffer file = rt_growing(&plain_memory);
    Testbed *testbed = open_testbed(flavour);
    testbed->writer = open_writer(testbed->game, &file);
    REQUIRE(testbed_play(testbed, full_game(flavour, 2)), "the match fell short: %s",
            rtk_status_name(testbed->status));
    rtk_trace_write_world(testbed->writer, "3",
                          rtk_machine_world(testbed->members[2].machine, RTK_WORLD_PRESENTED));
    testbed_close(testbed);
    if (annotate) {
        annotate(testbed->writer);
    }
    REQUIRE(rtk_trace_writer_close(testbed->writer) == RTK_OK, "the trace is not whole");
    return file;
}

static const rtk_game *give_rebuilt(void *context, const rtk_step *reload) {
    const Flavour *flavour = context;
    return reload->version == 2 ? full_game(*flavour, 2) : NULL;
}

static void ignore_note(void *context, const rtk_note *note) {
    (void)context, (void)note;
}

static void play_step(rtk_playback *playback, const rtk_step *step) {
    rtk_status status = rtk_playback_step(playback, step);
    REQUIRE(status == RTK_OK || ((status == RTK_BAD_DATA || status == RTK_NOT_FOUND) &&
                                 *rtk_playback_error(playback)),
            "step %llu gave %s: %s", (unsigned long long)step->index, rtk_status_name(status),
            rtk_playback_error(playback));
    if (step->kind == RTK_STEP_SETTLE && step->side == RTK_SIDE_CLIENT) {
        const rtk_world *world = rtk_playback_world(playback, step->side, step->tick);
        reach_if(world && (uint32_t)rtk_world_hash(world) == step->check, "a played check");
    }
}

void play_trace(const rtk_trace *trace, Flavour flavour) {
    char problem[RTK_PROBLEM_BYTES];
    rtk_playback_desc desc = {sizeof desc,
                              full_game(flavour, 1),
                              bounded_allocator,
                              .observer = {ignore_note, NULL, UINT64_MAX},
                              .rebuilt = give_rebuilt,
                              .context = &flavour};
    if (!rtk_trace_fits(trace, desc.game, problem)) {
        return;
    }
    rtk_playback *playbacks[PLAYED_MACHINES] = {0};
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    for (const rtk_step *step; (step = rtk_trace_next(cursor)) && step->index < PLAYED_STEPS;) {
        rtk_playback **playback = &playbacks[step->machine % PLAYED_MACHINES];
        REQUIRE(*playback || rtk_playback_create(&desc, playback) == RTK_OK, "no playback");
        play_step(*playback, step);
    }
    rtk_trace_cursor_destroy(cursor);
    for (size_t i = 0; i < PLAYED_MACHINES; i++) {
        rtk_playback_destroy(playbacks[i]);
    }
}

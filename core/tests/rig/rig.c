// Builds and cleans up the games and matches of a test, and watches their memory.
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#include "rig/rig.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Heap heap = {.fill = 0xA5};

static struct {
    void (*destroy)(void *object);
    void *object;
} owned[1 << 14];
static size_t owned_count;

static char journal[1 << 14];

void on_close(void (*destroy)(void *object), void *object) {
    cr_assert_lt(owned_count, COUNT(owned));
    owned[owned_count].destroy = destroy;
    owned[owned_count++].object = object;
}

void close_rig(void) {
    while (owned_count > 0) {
        owned_count--;
        owned[owned_count].destroy(owned[owned_count].object);
    }
    // Criterion prints an assertion that fails this late, but passes the run unless it crashes.
    if (heap.bytes != 0) {
        fprintf(stderr, "%zu bytes were not released\n", heap.bytes);
        abort();
    }
}

static void *allocate(void *context, size_t size) {
    Heap *from = context;
    if (++from->allocations == from->fail_at) {
        return NULL;
    }
    void *block = malloc(size);
    cr_assert_not_null(block, "%zu bytes were asked for", size);
    from->bytes += size;
    return memset(block, from->fill, size);
}

static void release(void *context, void *block, size_t size) {
    Heap *to = context;
    to->bytes -= size;
    free(block);
}

rtk_allocator counted_allocator(void) {
    return (rtk_allocator){allocate, release, &heap};
}

void say(const char *format, ...) {
    char word[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    size_t used = strlen(journal);
    snprintf(journal + used, sizeof journal - used, "%s%s", used ? " " : "", word);
}

const char *take_said(void) {
    char *said = strdup(journal);
    on_close(free, said);
    journal[0] = 0;
    return said;
}

void expect_words(const char *message, const char *const *words) {
    for (; *words; words++) {
        cr_expect_not_null(strstr(message, *words), "no \"%s\" in \"%s\"", *words, message);
    }
}

static void destroy_game(void *game) {
    rtk_game_destroy(game);
}

static rtk_status try_build(declare_fn *declare, rtk_game **game) {
    rtk_build_desc desc = {sizeof desc, declare, .allocator = counted_allocator()};
    rtk_status status = rtk_game_build(&desc, game);
    on_close(destroy_game, *game);
    return status;
}

rtk_game *build_game(declare_fn *declare) {
    rtk_game *game;
    rtk_status status = try_build(declare, &game);
    cr_assert_eq(status, RTK_OK, "%s", rtk_game_error(game));
    return game;
}

void expect_refusal(declare_fn *declare, const char *const *words) {
    rtk_game *game;
    rtk_status status = try_build(declare, &game);
    cr_expect_eq(status, RTK_REFUSED, "%s: %s", words[0], rtk_status_name(status));
    expect_words(rtk_game_error(game), words);
}

static void destroy_match(void *match) {
    rtk_match_destroy(match);
}

rtk_match *create_match(rtk_match_desc desc) {
    desc.struct_size = sizeof desc;
    desc.allocator = counted_allocator();
    rtk_match *match;
    cr_assert_eq(rtk_match_create(&desc, &match), RTK_OK);
    on_close(destroy_match, match);
    return match;
}

rtk_match *start_match(declare_fn *declare) {
    return create_match((rtk_match_desc){.game = build_game(declare), .seed = 1});
}

rtk_match *create_replica(rtk_match *of) {
    const rtk_world *world = world_of(of);
    rtk_match *replica =
        create_match((rtk_match_desc){.game = rtk_world_game(world), .replica = true});
    load_into(replica, save(world));
    return replica;
}

static void release_world(void *world) {
    rtk_world_release(world);
}

const rtk_world *world_of(rtk_match *match) {
    const rtk_world *world = rtk_match_snapshot(match);
    cr_assert_not_null(world);
    on_close(release_world, (void *)world);
    return world;
}

uint64_t hash_of(rtk_match *match) {
    const rtk_world *world = rtk_match_snapshot(match);
    uint64_t hash = rtk_world_hash(world);
    rtk_world_release(world);
    return hash;
}

uint32_t count_with(const rtk_world *world, const rtk_type *type) {
    uint32_t count = 0;
    for (rtk_entity entity = {0}; rtk_world_next(world, type, &entity);) {
        count++;
    }
    return count;
}

rtk_record next_record(rtk_match *match) {
    const rtk_world *world = rtk_match_snapshot(match);
    rtk_record record = {sizeof record, .tick = rtk_world_tick(world) + 1, .players = 1};
    rtk_world_release(world);
    return record;
}

rtk_status try_step(rtk_match *match) {
    rtk_record record = next_record(match);
    return rtk_match_step(match, &record);
}

void step_with(rtk_match *match, const rtk_record *record) {
    rtk_status status = rtk_match_step(match, record);
    cr_assert_eq(status, RTK_OK, "%s: %s", rtk_status_name(status), rtk_match_error(match));
}

void step(rtk_match *match) {
    rtk_record record = next_record(match);
    step_with(match, &record);
}

static void write_to_stream(void *stream, rtk_bytes bytes) {
    fwrite(bytes.data, 1, bytes.size, stream);
}

rtk_bytes save(const rtk_world *world) {
    char *data;
    size_t size;
    FILE *stream = open_memstream(&data, &size);
    cr_assert_eq(rtk_world_save(world, write_to_stream, stream), RTK_OK);
    fclose(stream);
    on_close(free, data);
    return (rtk_bytes){(const uint8_t *)data, size};
}

void load_into(rtk_match *match, rtk_bytes saved) {
    const rtk_world *world;
    cr_assert_eq(rtk_match_load(match, saved, &world), RTK_OK, "%s", rtk_match_error(match));
    cr_assert_eq(rtk_match_restore(match, world), RTK_OK);
    rtk_world_release(world);
}

bool same_bytes(rtk_bytes a, rtk_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

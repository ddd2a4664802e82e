// Writes a saved match, and reads one back or says why it can't be hosted.
#include "match/saved_match.h"

#include "match/options.h"
#include "world/hash.h"

#include <retick/containers.h>

// Every version of the format keeps the signature, the version, the size and the checksum where
// they are, so that a damaged file can be told from a newer one.
enum {
    FORMAT_VERSION = 1,
    SIZE_OFFSET = 8 + 4,
    HEAD_BYTES = SIZE_OFFSET + 8,
    CHECKSUM_BYTES = 8,
};

enum {
    PAUSED = 1 << 0,
    UNTIL_JOIN = 1 << 1,
    PLAYERS_MAY_RESUME = 1 << 2,
    PAUSE_FLAG_COMBINATIONS = 8
};

static const uint8_t signature[8] = {0x89, 'R', 'T', 'S', '\r', '\n', 0x1a, '\n'};

static void overwrite_uint(rt_buffer *out, size_t offset, uint64_t value, size_t size) {
    if (!out->failed) {
        rt_buffer field = rt_fixed(out->data + offset, size);
        rt_put_uint(&field, value, size);
    }
}

static void write_session(const rtk_game *game, const rt_saved_session *session, rt_buffer *out) {
    const rtk_pause_desc *pause = &session->pause;
    size_t input_size = game->info.input_size;
    uint32_t pause_flags = PAUSED | (pause->until_join ? UNTIL_JOIN : 0) |
                           (pause->players_may_resume ? PLAYERS_MAY_RESUME : 0);
    rt_put_uint(out, session->version, 4);
    rt_put_uint(out, session->host_token, 8);
    rt_put_uint(out, session->is_paused ? pause_flags : 0, 1);
    rt_put_uint(out, session->is_paused ? pause->timeout_us : 0, 8);
    rt_put_uint(out, game->info.max_players * input_size, 4);
    for (uint32_t i = 0; i < game->info.max_players; i++) {
        rt_put_bytes(out, session->inputs ? session->inputs + i * input_size : game->default_input,
                     input_size);
    }
}

rtk_status rt_write_saved_match(const rtk_world *world, const rt_saved_session *session,
                                void (*write)(void *context, rtk_bytes bytes), void *context) {
    const rtk_game *game = world->match->game;
    rt_buffer out = rt_growing(&world->match->memory);
    rt_put_bytes(&out, signature, sizeof signature);
    rt_put_uint(&out, FORMAT_VERSION, 4);
    rt_put_uint(&out, 0, 8);
    rt_put_uint(&out, strlen(game->info.name), 4);
    rt_put_bytes(&out, game->info.name, strlen(game->info.name));
    rt_put_uint(&out, game->info.schema, 8);
    write_session(game, session, &out);
    size_t options_at = out.size;
    rt_put_uint(&out, 0, 4);
    rt_write_option_list(world->match, session->version, &out);
    overwrite_uint(&out, options_at, out.size - options_at - 4, 4);
    rt_save_world_with_bans(world, true, session->barred, &out);
    overwrite_uint(&out, SIZE_OFFSET, out.size + CHECKSUM_BYTES, 8);
    rt_put_uint(&out, out.failed ? 0 : rt_hash(out.data, out.size), CHECKSUM_BYTES);
    bool is_whole = !out.failed && !world->match->memory.exhausted;
    if (is_whole) {
        write(context, (rtk_bytes){out.data, out.size});
    }
    rt_buffer_free(&out);
    return is_whole ? RTK_OK : RTK_NO_MEMORY;
}

// ---- Reading

static rtk_status damaged(rt_errors *errors, const char *how) {
    return rt_fail(errors, RTK_BAD_DATA, "the saved match is damaged: %s", how);
}

static rtk_status check_envelope(rtk_bytes bytes, rt_errors *errors) {
    size_t start = bytes.size < sizeof signature ? bytes.size : sizeof signature;
    if (!bytes.data || !start) {
        return rt_fail(errors, RTK_BAD_DATA, "the saved match is empty");
    }
    if (memcmp(bytes.data, signature, start) != 0) {
        return rt_fail(errors, RTK_BAD_DATA, "this is not a saved match: it lacks the signature");
    }
    if (bytes.size < HEAD_BYTES + CHECKSUM_BYTES) {
        return rt_fail(errors, RTK_BAD_DATA, "the saved match is cut off within its header");
    }
    rt_reader in = rt_reading(bytes.data + start, bytes.size - start);
    uint64_t version = rt_get_uint(&in, 4);
    uint64_t size = rt_get_uint(&in, 8);
    if (size > bytes.size) {
        return rt_fail(errors, RTK_BAD_DATA,
                       "the saved match is cut off: it has %llu of its %llu bytes",
                       (unsigned long long)bytes.size, (unsigned long long)size);
    }
    if (size < bytes.size) {
        return damaged(errors, "it is longer than its header says");
    }
    rt_get_bytes(&in, in.left - CHECKSUM_BYTES);
    if (rt_get_uint(&in, CHECKSUM_BYTES) != rt_hash(bytes.data, bytes.size - CHECKSUM_BYTES)) {
        return damaged(errors, "its checksum is wrong");
    }
    return version == FORMAT_VERSION
               ? RTK_OK
               : rt_fail(errors, RTK_BAD_DATA,
                         "the saved match has version %u of the format, and this release of "
                         "Retick reads only version %d",
                         (unsigned)version, FORMAT_VERSION);
}

static rtk_bytes get_block(rt_reader *in) {
    uint64_t size = rt_get_uint(in, 4);
    const uint8_t *data = rt_get_bytes(in, size);
    return (rtk_bytes){data, data ? (size_t)size : 0};
}

static rtk_status check_game(const rtk_game_info *game, rt_reader *in, rt_errors *errors) {
    rtk_bytes name = get_block(in);
    uint64_t schema = rt_get_uint(in, 8);
    if (in->failed) {
        return damaged(errors, "the game's name is invalid");
    }
    if (name.size != strlen(game->name) || memcmp(name.data, game->name, name.size) != 0) {
        char raw[65] = "";
        char printable[RTK_MAX_REASON_BYTES + 1];
        memcpy(raw, name.data, name.size < sizeof raw ? name.size : sizeof raw - 1);
        rt_set_reason(printable, raw);
        return rt_fail(errors, RTK_BAD_DATA, "the match was saved by another game, \"%s\"",
                       printable);
    }
    return schema == game->schema
               ? RTK_OK
               : rt_fail(errors, RTK_BAD_DATA,
                         "the match was saved by a build of the game with another schema: its "
                         "types, its input or its settings differ");
}

static rtk_status read_body(const rtk_game_info *game, rt_reader in, rt_saved_match *saved,
                            rt_errors *errors) {
    rt_saved_session *session = &saved->session;
    session->version = (uint32_t)rt_get_uint(&in, 4);
    session->host_token = rt_get_uint(&in, 8);
    uint64_t flags = rt_get_uint(&in, 1);
    session->is_paused = flags & PAUSED;
    session->pause = (rtk_pause_desc){sizeof session->pause, rt_get_uint(&in, 8),
                                      flags & UNTIL_JOIN, flags & PLAYERS_MAY_RESUME};
    rtk_bytes inputs = get_block(&in);
    session->inputs = inputs.data;
    saved->options = get_block(&in);
    saved->world = (rtk_bytes){in.at, in.left};
    return in.failed || flags >= PAUSE_FLAG_COMBINATIONS || !rt_is_option_list(saved->options) ||
                   inputs.size != (size_t)game->max_players * game->input_size
               ? damaged(errors, "a field before its world is invalid")
               : RTK_OK;
}

static bool has_valid_players(rtk_match *match, const rt_saved_match *saved) {
    const rtk_game_info *game = &match->game->info;
    char problem[RTK_PROBLEM_BYTES];
    for (size_t i = 0; i < game->max_players; i++) {
        const uint8_t *input = saved->session.inputs + i * game->input_size;
        if (!match->simulation->check_input(match, input, problem)) {
            return false;
        }
    }
    return game->max_players == RTK_MAX_PLAYERS || saved->players >> game->max_players == 0;
}

// A replica decodes a world without running any of the game's code.
static rtk_status check_world(const rtk_game *game, rtk_allocator allocator, rt_saved_match *saved,
                              rt_errors *errors) {
    rtk_match *match;
    const rtk_world *world = NULL;
    rtk_match_desc desc = {sizeof desc, game, allocator, .replica = true};
    rtk_status status = rtk_match_create(&desc, &match);
    if (status == RTK_OK) {
        status = rtk_match_load(match, saved->world, &world);
    }
    if (status == RTK_OK) {
        saved->tick = world->tick;
        saved->players = world->players;
        saved->hash = rtk_world_hash(world);
        status = has_valid_players(match, saved) ? RTK_OK : RTK_BAD_DATA;
        status = match->memory.exhausted ? RTK_NO_MEMORY : status;
    }
    rtk_world_release(world);
    rtk_match_destroy(match);
    return status == RTK_OK          ? RTK_OK
           : status == RTK_NO_MEMORY ? rt_fail(errors, status, "out of memory")
                                     : damaged(errors, "its world or an input is invalid");
}

static rtk_status check_options(const rt_buffer *own, const rt_saved_match *saved,
                                rt_errors *errors) {
    const char *key = rt_differing_option(own, saved->options);
    return key ? rt_fail(errors, RTK_BAD_DATA,
                         "the match was saved with another value of the option %s", key)
               : RTK_OK;
}

rtk_status rt_read_saved_match(const rtk_game *game, rtk_allocator allocator, rtk_bytes bytes,
                               rt_saved_match *saved, rt_errors *errors) {
    *saved = (rt_saved_match){0};
    if (check_envelope(bytes, errors) != RTK_OK) {
        return RTK_BAD_DATA;
    }
    rt_reader in = rt_reading(bytes.data + HEAD_BYTES, bytes.size - HEAD_BYTES - CHECKSUM_BYTES);
    if (check_game(&game->info, &in, errors) != RTK_OK ||
        read_body(&game->info, in, saved, errors) != RTK_OK ||
        check_options(&game->options, saved, errors) != RTK_OK) {
        return RTK_BAD_DATA;
    }
    return check_world(game, allocator, saved, errors);
}

rtk_status rt_check_restored_match(const rtk_match *match, const rt_saved_match *saved,
                                   rt_errors *errors) {
    return match->errors.status == RTK_OK
               ? check_options(&match->options, saved, errors)
               : rt_fail(errors, RTK_BAD_DATA, "the game can't load the saved match: %s",
                         match->errors.message);
}

rtk_status rtk_game_check_saved_match(const rtk_game *game, rtk_bytes saved,
                                      rtk_saved_match_info *info) {
    if (!rt_is_usable(game) || (info && info->struct_size < sizeof *info)) {
        return RTK_MISUSE;
    }
    rt_errors errors = {.status = RTK_OK};
    rt_saved_match read;
    rtk_status status = rt_read_saved_match(game, game->memory.allocator, saved, &read, &errors);
    if (info) {
        read = status == RTK_OK ? read : (rt_saved_match){0};
        info->tick = read.tick;
        info->players = read.players;
        info->version = read.session.version;
        rtk_text_set(info->problem, "%s", errors.message);
    }
    return status;
}

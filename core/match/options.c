// Gives a game its options, and compares those that decide the match with the server's.
//
//     written: the version (varint), and for each option its key's hash (4), whether it is set (1),
//     and its value's hash (8)
#include "match/options.h"

#include "world/hash.h"

#include <retick/containers.h>

#include <math.h>
#include <stdlib.h>

enum {
    WRITTEN_BYTES = 4 + 1 + 8,
};

typedef struct option {
    uint32_t key_hash;
    bool is_set;
    uint64_t value_hash;     // of the fallback, if it isn't set
    char key[48], value[24]; // for messages, and so they may be cut
} option;

static const char *look_up(const rtk_game *game, const char *key) {
    return game->host.option ? game->host.option(game->host.context, key) : NULL;
}

// Text is compared exactly, because a game may read "1.10" and "1.1" as two versions.
static uint64_t hash_of_text(const char *text) {
    return text ? rt_hash(text, strlen(text)) : 0;
}

// The first request for a key counts. A request for a number counts apart from one for text.
static void remember(rt_buffer *options, rt_errors *errors, const char *key, const char *given,
                     bool is_number, uint64_t value_hash) {
    option added = {(uint32_t)rt_hash_text(is_number, key), given != NULL, value_hash, "", ""};
    for (uint32_t i = 0; i < RT_COUNT(*options, option); i++) {
        if (RT_ITEMS(*options, option)[i].key_hash == added.key_hash) {
            return;
        }
    }
    if (RT_COUNT(*options, option) == RTK_MAX_OPTIONS) {
        rt_fail(errors, RTK_LIMIT, "a game has up to %d options that decide its match",
                RTK_MAX_OPTIONS);
        return;
    }
    rtk_text_set(added.key, "%s", key);
    rtk_text_set(added.value, "%s", given ? given : "");
    rt_put_bytes(options, &added, sizeof added);
}

const char *rt_local_option(const rtk_game *game, const char *key, const char *fallback) {
    const char *given = look_up(game, key);
    return given ? given : fallback;
}

const char *rtk_local_option(rtk_game *game, const char *key, const char *fallback) {
    return rt_local_option(game, key, fallback);
}

const char *rtk_option(rtk_game *game, const char *key, const char *fallback) {
    const char *given = look_up(game, key);
    const char *value = given ? given : fallback;
    if (!game->built) {
        remember(&game->options, &game->errors, key, given, false, hash_of_text(value));
    }
    return value;
}

const char *rt_match_option(rtk_match *match, const char *key, const char *fallback) {
    const char *given = look_up(match->game, key);
    const char *value = given ? given : fallback;
    remember(&match->options, &match->errors, key, given, false, hash_of_text(value));
    return value;
}

static double read_number(rtk_game *game, const char *key, const char *text, double fallback) {
    if (!text) {
        return fallback;
    }
    char *end;
    double number = strtod(text, &end);
    if (end == text || end[strspn(end, " \t\r\n")] != '\0' || !isfinite(number)) {
        rt_fail(&game->errors, RTK_BAD_DATA, "the option %s is \"%.100s\", which is not a number",
                key, text);
        return fallback;
    }
    return number;
}

double rtk_local_number_option(rtk_game *game, const char *key, double fallback) {
    return read_number(game, key, look_up(game, key), fallback);
}

double rtk_number_option(rtk_game *game, const char *key, double fallback) {
    const char *given = look_up(game, key);
    double number = read_number(game, key, given, fallback);
    if (!game->built) {
        uint64_t bits = number == 0 ? 0 : rt_load_uint(&number, sizeof number);
        remember(&game->options, &game->errors, key, given, true, rt_hash_fold(0, bits));
    }
    return number;
}

// ---- Comparing

// A game on the ECS asks as it is declared, and an adapter while it runs.
static const rt_buffer *options_of(const rtk_match *match, uint32_t version) {
    const rtk_game *game = rt_game_of_version(match, version);
    return game && !game->info.adapter ? &game->options : &match->options;
}

uint32_t rt_option_count(const rtk_match *match, uint32_t version) {
    return RT_COUNT(*options_of(match, version), option);
}

void rt_write_options(const rtk_match *match, uint32_t version, rt_buffer *out) {
    if (options_of(match, version)->size) {
        rt_put_varint(out, version);
    }
    rt_write_option_list(match, version, out);
}

void rt_write_option_list(const rtk_match *match, uint32_t version, rt_buffer *out) {
    const rt_buffer *options = options_of(match, version);
    for (uint32_t i = 0; i < RT_COUNT(*options, option); i++) {
        const option *each = &RT_ITEMS(*options, option)[i];
        rt_put_uint(out, each->key_hash, 4);
        rt_put_uint(out, each->is_set, 1);
        rt_put_uint(out, each->value_hash, 8);
    }
}

bool rt_is_option_list(rtk_bytes list) {
    return list.size % WRITTEN_BYTES == 0 && list.size / WRITTEN_BYTES <= RTK_MAX_OPTIONS;
}

bool rt_keep_server_options(rt_server_options *options, rtk_bytes written) {
    rt_reader in = rt_reading(written.data, written.size);
    if (in.left) {
        rt_get_below(&in, UINT64_C(1) << 32);
        in.failed |= !in.left;
    }
    if (in.failed || !rt_is_option_list((rtk_bytes){in.at, in.left})) {
        return false;
    }
    options->written.size = options->compared = 0;
    rt_put_bytes(&options->written, written.data, written.size);
    return true;
}

// Two machines that both leave an option unset agree, as only their code could then differ.
static bool differs_from(const option *own, rt_reader server) {
    while (server.left) {
        bool is_same_key = rt_get_uint(&server, 4) == own->key_hash;
        bool is_set = rt_get_uint(&server, 1) != 0;
        bool is_same_value = rt_get_uint(&server, 8) == own->value_hash;
        if (is_same_key && !is_same_value && (is_set || own->is_set)) {
            return true;
        }
    }
    return false;
}

const char *rt_differing_option(const rt_buffer *own, rtk_bytes list) {
    for (uint32_t i = 0; i < RT_COUNT(*own, option); i++) {
        if (differs_from(&RT_ITEMS(*own, option)[i], rt_reading(list.data, list.size))) {
            return RT_ITEMS(*own, option)[i].key;
        }
    }
    return NULL;
}

bool rt_options_agree(rt_server_options *options, const rtk_match *match) {
    if (!options->written.size) {
        return true;
    }
    rt_reader server = rt_reading(options->written.data, options->written.size);
    const rt_buffer *own = options_of(match, (uint32_t)rt_get_varint(&server));
    for (; options->compared < RT_COUNT(*own, option); options->compared++) {
        const option *each = &RT_ITEMS(*own, option)[options->compared];
        if (differs_from(each, server)) {
            rtk_text_set(options->difference, "the option %s is %s here, but %s on the server",
                         each->key, each->is_set ? each->value : "not set",
                         each->is_set ? "has another value" : "is set");
            return false;
        }
    }
    return true;
}

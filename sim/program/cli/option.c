// Reads the values of options.
#include "cli/option.h"

#include "generate/run_profile.h"

#include <ctype.h>
#include <inttypes.h>
#include <retick/netsim_text.h>
#include <stdlib.h>
#include <string.h>

enum {
    JOBS_MAX = 1024,
    SEEDS_MAX = 1000000000,
    SHARDS_MAX = 1000000
};

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

// Returns what follows the number, or NULL if there is none in the range.
static const char *scan_number(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    text = skip_spaces(text);
    if (!isdigit((unsigned char)*text)) {
        return NULL;
    }
    char *end;
    uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (value < least || value > most) {
        return NULL;
    }
    *number = value;
    return skip_spaces(end);
}

static char *read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    const char *rest = scan_number(text, least, most, number);
    return rest && !*rest ? NULL
                          : must_format("a whole number from %" PRIu64 " to %" PRIu64, least, most);
}

char *option_read_seed(const char *text, void *target) {
    return read_number(text, 0, INT64_MAX, target);
}

char *option_read_seeds(const char *text, void *target) {
    return read_number(text, 1, SEEDS_MAX, target);
}

char *option_read_count(const char *text, void *target) {
    return read_number(text, 1, INT64_MAX, target);
}

char *option_read_jobs(const char *text, void *target) {
    return read_number(text, 1, JOBS_MAX, target);
}

char *option_read_players(const char *text, void *target) {
    return read_number(text, 1, RTK_MAX_PLAYERS, target);
}

char *option_read_ticks(const char *text, void *target) {
    return read_number(text, 1, RANDOM_RUN_MAX_TICKS, target);
}

char *option_read_tick(const char *text, void *target) {
    optional_tick *tick = target;
    tick->is_given = true;
    return read_number(text, 0, UINT32_MAX, &tick->value);
}

char *option_read_text(const char *text, void *target) {
    *(const char **)target = text;
    return NULL;
}

char *option_read_shard(const char *text, void *target) {
    shard_choice *shard = target;
    const char *rest = scan_number(text, 1, SHARDS_MAX, &shard->index);
    rest = rest && *rest == '/' ? scan_number(rest + 1, shard->index, SHARDS_MAX, &shard->count)
                                : NULL;
    return rest && !*rest ? NULL : must_copy("I/N with I from 1 to N, such as 2/4");
}

char *option_read_duration(const char *text, void *target) {
    char *in_seconds = must_format("%s s", text);
    bool ok = rtk_netsim_parse_duration(text, target, NULL) ||
              rtk_netsim_parse_duration(in_seconds, target, NULL);
    free(in_seconds);
    return ok ? NULL : must_copy("seconds, such as 2.5, or a duration, such as 500ms");
}

char *option_read_key(const char *text, void *target) {
    optional_key *key = target;
    char problem[RTK_PROBLEM_BYTES];
    key->is_given = rtk_udp_parse_key(text, key->value.bytes, problem) == RTK_OK;
    return key->is_given ? NULL : must_copy("a public key, which is 64 hexadecimal digits");
}

char *option_read_setting(const char *text, void *target) {
    setting_list *settings = target;
    text = skip_spaces(text);
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) {
        return must_copy("KEY=VALUE");
    }
    const char *key_end = equals;
    while (isblank((unsigned char)key_end[-1])) {
        key_end--;
    }
    char *key = must_have(strndup(text, (size_t)(key_end - text)));
    const game_setting setting = {key, skip_spaces(equals + 1)};
    for (size_t i = 0; i < settings->count; i++) {
        if (strcmp(settings->items[i].key, key) == 0) {
            settings->items[i].value = setting.value;
            free(key);
            return NULL;
        }
    }
    *ARRAY_PUSH(settings) = setting;
    return NULL;
}

char *option_read_path(const char *text, void *target) {
    *(const char **)target = text;
    return *text && strncmp(text, "--", 2) != 0 ? NULL : must_copy("a path");
}

// If its value were forgotten, such an option would overwrite the scenario file that follows it.
char *option_read_output_file(const char *text, void *target) {
    const char *dot = strrchr(text, '.');
    bool precious = dot && (strcasecmp(dot, ".lua") == 0 || strcasecmp(dot, ".db") == 0);
    return precious ? must_copy("an output file that isn't a .lua script or a .db database")
                    : option_read_path(text, target);
}

char *option_read_another(const char *text, void *target) {
    *ARRAY_PUSH((text_list *)target) = text;
    return NULL;
}

char *option_read_flag(const char *text, void *target) {
    (void)text;
    *(bool *)target = true;
    return NULL;
}

// Hashes runs and findings, leaving out all that varies with the computer or the checkout.
#include "model/identity.h"

#include "model/id_words.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint64_t add_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) + 1 : 1, hash);
}

static uint64_t add_number(uint64_t hash, uint64_t number) {
    uint64_t little_endian = htole64(number);
    return XXH3_64bits_withSeed(&little_endian, sizeof little_endian, hash);
}

#define WORD_BREAKS " \"'[](),:;"

// Says whether a word is a value, an index, an address or a path, and so no part of an id.
typedef bool value_test(const char *word);

static bool has_digit_or_slash(const char *word) {
    return strpbrk(word, "0123456789/") != NULL;
}

static bool is_number_or_path(const char *word) {
    return isdigit((unsigned char)word[strspn(word, "+-.#")]) || strchr(word, '/');
}

static bool is_never_value(const char *word) {
    (void)word;
    return false;
}

static uint64_t add_words(uint64_t hash, const char *text, const char *machine,
                          value_test *is_value) {
    char *copy = must_copy(text ? text : "");
    char *rest = copy;
    for (const char *word; (word = strsep(&rest, WORD_BREAKS));) {
        if (*word && !is_value(word) && !(machine && strcmp(word, machine) == 0)) {
            hash = add_text(hash, word);
        }
    }
    free(copy);
    return hash;
}

// Takes the next line off `*lines`, or all of them for the last placeholder that needs any.
static const char *take_line(char **lines, const char *words_left) {
    bool is_last = !words_left || !strchr(words_left, '{');
    const char *line = is_last ? *lines : strsep(lines, "\n");
    return line ? line : "";
}

// Hashes the words of id_words.h with their placeholders filled in.
static uint64_t add_filled_words(uint64_t hash, const char *words, const finding *found) {
    char *copy = must_copy(words), *subject = must_copy(found->subject);
    char *rest = copy, *lines = subject;
    for (const char *word; (word = strsep(&rest, " "));) {
        value_test *is_value = has_digit_or_slash;
        if (strcmp(word, "{machine}") == 0) {
            word = found->machine;
        } else if (strcmp(word, "{in}") == 0) {
            hash = add_words(hash, found->location ? "in" : NULL, found->machine, is_value);
            word = found->location;
            is_value = is_never_value;
        } else if (strcmp(word, "{name}") == 0) {
            word = take_line(&lines, rest);
            is_value = is_never_value;
        } else if (strcmp(word, "{text}") == 0) {
            word = take_line(&lines, rest);
        } else if (strcmp(word, "{entity}") == 0) {
            word = *take_line(&lines, rest) ? "entity spawned at tick" : "the match";
        }
        hash = add_words(hash, word, found->machine, is_value);
    }
    free(copy);
    free(subject);
    return hash;
}

// Adds "ships[2].x" as "ships[].x".
static uint64_t add_field(uint64_t hash, const char *field) {
    char *copy = must_copy(field);
    char *end = copy;
    for (const char *at = field; *at; at++) {
        if (!(isdigit((unsigned char)*at) && end > copy && end[-1] == '[')) {
            *end++ = *at;
        }
    }
    *end = '\0';
    hash = add_text(hash, copy);
    free(copy);
    return hash;
}

uint64_t finding_stable_id(const char *scenario, const finding *found) {
    uint64_t hash = add_text(add_text(0, scenario), finding_kind_name(found->kind));
    if (found->field) {
        // Which check is first to see a field differ depends on the seed.
        return add_field(add_text(hash, found->kind == FINDING_DESYNC ? NULL : found->check),
                         found->field);
    }
    if (!found->code) {
        // The message is all that tells such a finding from others.
        return add_words(add_text(hash, found->check), found->message, found->machine,
                         has_digit_or_slash);
    }
    const char *words = id_words_for(found->code);
    if (words) {
        return add_filled_words(add_text(hash, found->check), words, found);
    }
    hash = add_text(add_text(hash, found->code), found->location);
    return add_words(hash, found->subject, found->machine, is_number_or_path);
}

uint64_t run_digest_share(const char *scenario, uint64_t seed, const outcome *result) {
    uint64_t hash = add_number(add_number(add_text(0, scenario), seed), result->digest);
    for (size_t i = 0; i < result->findings.count; i++) {
        const finding *found = &result->findings.items[i];
        hash = add_text(add_text(hash, finding_kind_name(found->kind)), found->machine);
        hash = add_number(add_text(hash, found->field), found->has_tick ? found->tick + 1 : 0);
    }
    return hash;
}

// Hashes runs and findings, leaving out all that varies with the computer or the checkout.
#include "run/identity.h"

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

// Adds the words of `text`, less the machine's name and any that hold a digit or a slash: those are
// values, indices, addresses and paths.
static uint64_t add_wording(uint64_t hash, const char *text, const char *machine) {
    char *copy = must_copy(text ? text : "");
    char *rest = copy;
    for (const char *word; (word = strsep(&rest, " \"'[](),:;"));) {
        if (*word && !strpbrk(word, "0123456789/") && !(machine && strcmp(word, machine) == 0)) {
            hash = add_text(hash, word);
        }
    }
    free(copy);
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
    // Which check is first to see a field differ depends on the seed.
    hash = add_text(hash, found->kind == FINDING_DESYNC && found->field ? NULL : found->check);
    return found->field ? add_field(hash, found->field)
                        : add_wording(hash, found->message, found->machine);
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

// Builds up and frees the result of one run.
#include "model/outcome.h"

#include "base/digest.h"

#include <stdlib.h>
#include <string.h>

const char *finding_kind_name(finding_kind kind) {
    static const char *const names[FINDING_KIND_COUNT] = {
        [FINDING_DESYNC] = "desync",
        [FINDING_CRASH] = "crash",
        [FINDING_HANG] = "hang",
        [FINDING_INVARIANT] = "invariant",
        [FINDING_EXPECTATION] = "expectation",
    };
    return names[kind];
}

void outcome_add_finding(outcome *result, const finding *found) {
    finding copy = *found;
#define X(name) copy.name = must_copy(found->name);
    FINDING_TEXTS(X)
#undef X
    *ARRAY_PUSH(&result->findings) = copy;
}

void outcome_warn(outcome *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    string_list_add_once(&result->warnings, text);
    free(text);
}

static reach_count *find_reached(const outcome *result, const char *name) {
    for (size_t i = 0; i < result->reached.count; i++) {
        if (strcmp(result->reached.items[i].name, name) == 0) {
            return &result->reached.items[i];
        }
    }
    return NULL;
}

void outcome_reach(outcome *result, const char *name, uint64_t count) {
    reach_count *state = find_reached(result, name);
    if (!state) {
        state = ARRAY_PUSH(&result->reached);
        state->name = must_copy(name);
    }
    state->count += count;
}

uint64_t outcome_reach_count(const outcome *result, const char *name) {
    const reach_count *state = find_reached(result, name);
    return state ? state->count : 0;
}

uint64_t run_digest_share(const char *scenario, uint64_t seed, const outcome *result) {
    uint64_t hash = digest_number(digest_number(digest_string(0, scenario), seed), result->digest);
    for (size_t i = 0; i < result->findings.count; i++) {
        const finding *found = &result->findings.items[i];
        hash = digest_string(digest_string(hash, finding_kind_name(found->kind)), found->machine);
        hash =
            digest_number(digest_string(hash, found->field), found->has_tick ? found->tick + 1 : 0);
    }
    return hash;
}

void outcome_clear(outcome *result) {
    for (size_t i = 0; i < result->findings.count; i++) {
#define X(name) free((char *)result->findings.items[i].name);
        FINDING_TEXTS(X)
#undef X
    }
    string_list_clear(&result->warnings);
    for (size_t i = 0; i < result->reached.count; i++) {
        free(result->reached.items[i].name);
    }
    free(result->findings.items);
    free(result->reached.items);
    free(result->trace);
    free(result->output);
    *result = (outcome){0};
}

// Compares experiments that fill more or less of a game's memory, to find the byte that matters.
#include "diagnose/memory_search.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const uint8_t memory_search_fills[SEARCH_FILLS] = {0xc5, 0x44};

bool memory_search_begin(memory_search *self, memory_probe_kind kind) {
    self->setup.memory = (memory_probe){kind, .window = self->setup.memory.window};
    experiment_run(&self->diagnosis->common, self->setup, &self->baseline);
    return self->baseline.memory.has_run;
}

bool memory_search_differs(memory_search *self) {
    const experiment_result *before = &self->baseline, *now = &self->latest;
    experiment_run(&self->diagnosis->common, self->setup, &self->latest);
    return now->memory.has_run &&
           (now->verdict != before->verdict || strcmp(now->fault, before->fault) != 0 ||
            (memory_search_is_desync(self) && now->suspect_hash != before->suspect_hash));
}

bool memory_search_try_fills(memory_search *self, const uint8_t *fills, size_t count) {
    memory_probe *probe = &self->setup.memory;
    probe->count = probe->bytes = PROBE_ALL;
    for (size_t i = 0; i < count; i++) {
        probe->fill = fills[i];
        if (fills[i] && !memchr(fills, fills[i], i) && memory_search_differs(self)) {
            return true;
        }
    }
    return false;
}

bool memory_search_bisect(memory_search *self, uint64_t *number, uint64_t most) {
    bool has_result = false;
    for (uint64_t too_few = 0; too_few + 1 < most;) {
        *number = too_few + (most - too_few) / 2;
        has_result = memory_search_differs(self);
        *(has_result ? &most : &too_few) = *number;
    }
    *number = most;
    return (has_result || memory_search_differs(self)) &&
           !experiment_was_cut_short(&self->diagnosis->common);
}

bool memory_search_is_mended(const memory_search *self, const experiment_result *result) {
    return result->verdict == EXPERIMENT_PASSES ||
           (memory_search_is_desync(self) && result->verdict == EXPERIMENT_REPRODUCES &&
            rtk_ticks_after(result->tick, self->setup.memory.window.tick) > 0);
}

void memory_search_replace_cause(memory_search *self, const char *cause) {
    diagnosis *asking = self->diagnosis;
    rewind(asking->explanation);
    if (!asking->cause || strcmp(asking->cause, cause) != 0) {
        rewind(asking->evidence);
    }
    asking->cause = cause;
    *asking->system = '\0';
    free(asking->culprit_name);
    free(asking->written_at);
    free(asking->read_at);
    asking->culprit_name = asking->written_at = asking->read_at = NULL;
}

void format_distance(char text[NAME_TEXT_BYTES], int64_t offset, size_t size) {
    uint64_t bytes = offset < 0 ? -(uint64_t)offset : (uint64_t)offset - size;
    if (bytes == 0) {
        format_into(text, NAME_TEXT_BYTES, "just past the end");
    } else {
        format_into(text, NAME_TEXT_BYTES, "%" PRIu64 " byte%s %s", bytes, bytes == 1 ? "" : "s",
                    offset < 0 ? "before the start" : "past the end");
    }
}

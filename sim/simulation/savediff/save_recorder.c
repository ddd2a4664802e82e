// Receives the worlds of one attempt, and records them or only notes that their saves differ.
#include "savediff/save_recorder_internal.h"

#include <stdlib.h>
#include <string.h>

bool save_recorder_is_recording(const save_recorder *self) {
    return self && self->is_recording;
}

void save_recorder_settle(save_recorder *self, const settled_world *settled) {
    if (save_recorder_is_recording(self) && settled->copy) {
        recording_settle(&self->recording, settled);
    }
}

static bool saves_differ(save_recording *buffers, const confirmed_world *confirmed) {
    rtk_bytes server = rtk_world_adapter_bytes(confirmed->server_world);
    rtk_bytes own = rtk_world_adapter_bytes(confirmed->world);
    if (server.size == own.size && memcmp(server.data, own.data, own.size) == 0) {
        return false;
    }
    uint32_t tick = rtk_world_tick(confirmed->world);
    save_canonical(confirmed->server_copy, tick, server, &buffers->server);
    save_canonical(confirmed->copy, tick, own, &buffers->own);
    return buffers->server.size != buffers->own.size ||
           next_difference(buffers->server, buffers->own, 0) != SIZE_MAX;
}

void save_recorder_confirm(save_recorder *self, const confirmed_world *confirmed) {
    const adapter_copy *copy = confirmed->copy;
    if (!self || !copy) {
        return;
    }
    if (self->is_recording) {
        recording_confirm(&self->recording, confirmed);
    } else if (!self->saves_differ && !adapter_compares_saves(copy) && confirmed->server_world &&
               saves_differ(&self->recording, confirmed)) {
        self->saves_differ = true;
        adapter_info info = adapter_get_info(copy);
        self->has_hash = info.uses_hash;
        self->has_describe = info.uses_describe;
        if (!self->describe_only_field) {
            self->describe_only_field = must_copy(info.describe_only_field);
        }
    }
}

void save_recorder_note_expected_desync(save_recorder *self) {
    if (self) {
        self->had_expected_desync = true;
    }
}

void save_recorder_judge(save_recorder *self, sandbox_image *image, const run_options *options) {
    if (save_recorder_is_recording(self)) {
        self->verdict = verdict_decide(&self->recording, image, options);
    }
}

void save_recorder_clear(save_recorder *self) {
    recording_clear(&self->recording);
    free(self->verdict.marks.data);
    free(self->describe_only_field);
}

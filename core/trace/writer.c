// Gathers steps into chunks, and hands those to the caller.
#include "trace/writer.h"

#include "match/identities.h"
#include "trace/chunks.h"
#include "world/hash.h"

#include <retick/adapter.h>

enum {
    CHUNK_BYTES = 4096,
    CHUNK_STEPS = 16384,
};

static bool is_recording(rtk_trace_writer *self) {
    if (self && self->status == RTK_OK && self->memory.exhausted) {
        self->status = RTK_NO_MEMORY;
    }
    return self && self->status == RTK_OK;
}

static rtk_bytes bytes_of(const rt_buffer *buffer) {
    return (rtk_bytes){buffer->data, buffer->size};
}

static void hand_over(rtk_trace_writer *self, const char *kind, rtk_bytes body) {
    bool fits = (uint32_t)body.size == body.size;
    if (fits) {
        rt_put_chunk(&self->chunk, kind, body);
    }
    if (is_recording(self) &&
        (!fits || !self->desc.write(self->desc.context, bytes_of(&self->chunk)))) {
        self->status = RTK_LIMIT;
    }
    self->chunk.size = self->body.size = 0;
}

static rtk_trace_info info_for(const rtk_trace_desc *desc) {
    if (desc->game) {
        const rtk_game_info *game = rtk_game_get_info(desc->game);
        return (rtk_trace_info){.game = game->name,
                                .hash = RTK_TRACE_HASH,
                                .schema = game->schema,
                                .max_players = game->max_players,
                                .input_size = game->input_size,
                                .tick_rate = game->tick_rate,
                                .has_server_phase = game->has_server_phase};
    }
    rtk_adapter adapter;
    if (!rt_copy_desc(&adapter, sizeof adapter, desc->adapter)) {
        return (rtk_trace_info){0};
    }
    uint32_t fewest = adapter.min_players > 2 ? adapter.min_players : 2;
    return (rtk_trace_info){.game = adapter.name,
                            .hash = "game",
                            .max_players = adapter.max_players ? adapter.max_players : fewest,
                            .input_size = adapter.input_size,
                            .tick_rate = adapter.tick_rate ? adapter.tick_rate : 60};
}

static void write_head(rtk_trace_writer *self, const rtk_trace_info *info) {
    rt_put_bytes(&self->chunk, RT_TRACE_SIGNATURE, RT_SIGNATURE_BYTES);
    rt_put_uint(&self->chunk, RTK_TRACE_VERSION, 4);
    rt_put_uint(&self->body, info->schema, 8);
    rt_put_varint(&self->body, info->max_players);
    rt_put_varint(&self->body, info->input_size);
    rt_put_varint(&self->body, info->tick_rate);
    rt_put_text(&self->body, info->game);
    rt_put_text(&self->body, self->desc.build);
    rt_put_text(&self->body, info->hash);
    rt_put_schema(&self->body, self->desc.game);
    rt_put_varint(&self->body, info->has_server_phase);
    hand_over(self, "GAME", bytes_of(&self->body));
}

rtk_status rtk_trace_writer_create(const rtk_trace_desc *desc, rtk_trace_writer **writer) {
    *writer = NULL;
    rtk_trace_desc ours;
    if (!rt_copy_desc(&ours, sizeof ours, desc) || !ours.write || !ours.game == !ours.adapter) {
        return RTK_MISUSE;
    }
    rtk_trace_info info = info_for(&ours);
    if (!info.max_players || info.max_players > RTK_MAX_PLAYERS ||
        info.input_size > RTK_MAX_INPUT_BYTES || info.tick_rate > RTK_MAX_TICK_RATE) {
        return info.max_players ? RTK_LIMIT : RTK_MISUSE;
    }
    rt_memory memory = {.allocator = ours.allocator};
    rtk_trace_writer *self = rt_alloc(&memory, sizeof *self);
    if (!self) {
        return RTK_NO_MEMORY;
    }
    self->desc = ours;
    self->memory = memory;
    self->names.memory = &self->memory;
    self->coded = self->body = self->chunk = rt_growing(&self->memory);
    self->codec = rt_step_codec_create(&self->memory, &info);
    write_head(self, &info);
    if (!is_recording(self)) {
        return rtk_trace_writer_close(self);
    }
    *writer = self;
    return RTK_OK;
}

rtk_status rtk_trace_flush(rtk_trace_writer *self) {
    if (is_recording(self) && self->waiting_steps) {
        rt_coder_finish(&self->codec->coder);
        rt_put_varint(&self->body, self->codec->index - self->waiting_steps);
        rt_put_varint(&self->body, self->waiting_steps);
        rt_put_bytes(&self->body, self->coded.data, self->coded.size);
        hand_over(self, "STEP", bytes_of(&self->body));
        self->coded.size = self->waiting_steps = 0;
    }
    return self ? self->status : RTK_MISUSE;
}

rtk_status rtk_trace_writer_close(rtk_trace_writer *self) {
    if (!self) {
        return RTK_OK;
    }
    rtk_trace_flush(self);
    hand_over(self, "DONE", (rtk_bytes){0});
    rtk_status status = self->status;
    rt_step_codec_destroy(self->codec);
    rt_buffer_free(&self->coded);
    rt_buffer_free(&self->body);
    rt_buffer_free(&self->chunk);
    rt_arena_free(&self->names);
    rt_memory memory = self->memory;
    rt_free(&memory, self, sizeof *self);
    return status;
}

void rtk_trace_set_time(rtk_trace_writer *self, uint64_t now_us) {
    if (self) {
        self->time_us = now_us;
    }
}

rt_recorded_machine *rt_recorded(rtk_trace_writer *self, uint32_t machine) {
    if (is_recording(self) && machine >= self->codec->machine_count) {
        self->status = RTK_MISUSE;
    }
    return is_recording(self) ? &self->machines[machine] : NULL;
}

static bool makes_sense(const rtk_trace_writer *self, const rtk_step *step) {
    if (step->kind == RTK_STEP_LAUNCH) {
        return step->name && step->machine == self->codec->machine_count &&
               step->machine < RTK_TRACE_MAX_MACHINES;
    }
    bool has_inputs = step->record && (step->record->inputs || !self->codec->input_size);
    return step->machine < self->codec->machine_count &&
           (unsigned)step->kind <= RT_LAST_STEP_KIND && (step->kind != RTK_STEP_TICK || has_inputs);
}

static void write_step(rtk_trace_writer *self, rtk_step *step) {
    if (self->waiting_steps++ == 0) {
        self->codec->coder = rt_coder_writing(&self->coded);
    }
    step->time_us = self->time_us;
    if (!rt_code_step(self->codec, step)) {
        self->status = self->memory.exhausted ? RTK_NO_MEMORY : RTK_MISUSE;
    } else if (self->coded.size >= CHUNK_BYTES || self->waiting_steps == CHUNK_STEPS) {
        rtk_trace_flush(self);
    }
}

static void write_change(rtk_trace_writer *self, const rtk_step *frame, int kind, rtk_bytes bytes,
                         const uint8_t *before) {
    if (is_recording(self) && memcmp(bytes.data, before, bytes.size) != 0) {
        write_step(
            self,
            &(rtk_step){.kind = (rtk_step_kind)kind, .machine = frame->machine, .world = bytes});
    }
}

static void write_changes_before(rtk_trace_writer *self, const rtk_step *frame) {
    const rt_traced_machine *machine = self->codec->machines[frame->machine];
    uint8_t screen[RT_SCREEN_STEP_BYTES], pacing[RT_PACING_STEP_BYTES];
    rt_encode_screen_input(&frame->screen, screen);
    rt_encode_pacing(frame, pacing);
    write_change(self, frame, RT_SCREEN_STEP, (rtk_bytes){screen, sizeof screen}, machine->screen);
    write_change(self, frame, RT_PACING_STEP, (rtk_bytes){pacing, sizeof pacing}, machine->pacing);
    char reason[sizeof machine->reason] = "";
    rt_set_reason(reason, frame->name);
    write_change(self, frame, RT_REASON_STEP, (rtk_bytes){(const uint8_t *)reason, sizeof reason},
                 machine->reason);
}

void rtk_trace_write_step(rtk_trace_writer *self, const rtk_step *given) {
    if (!is_recording(self)) {
        return;
    }
    rtk_step step;
    if (!given || !rt_copy_desc(&step, sizeof step, given) || !makes_sense(self, &step)) {
        self->status = RTK_MISUSE;
        return;
    }
    if (step.kind == RTK_STEP_LAUNCH) {
        self->machines[step.machine].name =
            rt_arena_copy(&self->names, step.name, strlen(step.name) + 1);
    } else if (step.kind == RTK_STEP_FRAME) {
        write_changes_before(self, &step);
    }
    if (is_recording(self)) {
        write_step(self, &step);
    }
}

void rtk_trace_write_world(rtk_trace_writer *self, const char *machine, const rtk_world *world) {
    if (rtk_trace_flush(self) != RTK_OK) {
        return;
    }
    uint64_t which =
        rt_hash_text(rt_hash_fold(rtk_world_hash(world), rtk_world_tick(world)), machine);
    if (which != self->latest_world) {
        self->latest_world = which;
        rt_put_world(&self->body, machine, world);
        hand_over(self, "WRLD", bytes_of(&self->body));
    }
}

void rtk_trace_write_chunk(rtk_trace_writer *self, const char *kind, rtk_bytes data) {
    if (rtk_trace_flush(self) != RTK_OK) {
        return;
    }
    if (kind && strlen(kind) == RT_KIND_BYTES && kind[0] >= 'a' && kind[0] <= 'z') {
        hand_over(self, kind, data);
    } else {
        self->status = RTK_MISUSE;
    }
}

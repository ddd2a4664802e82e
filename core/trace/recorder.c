// Turns a machine's notes, or the calls of a game with its own netcode, into steps.
#include "trace/writer.h"
#include "world/secrets.h"

static void record(rtk_trace_writer *self, uint32_t machine, rtk_step_kind kind, rtk_step step) {
    step.struct_size = sizeof step;
    step.machine = machine;
    step.kind = kind;
    rtk_trace_write_step(self, &step);
}

static uint32_t launch(rtk_trace_writer *self, rtk_step step) {
    uint32_t machine = self ? self->codec->machine_count : 0;
    record(self, machine, RTK_STEP_LAUNCH, step);
    return machine;
}

uint32_t rtk_trace_add_machine(rtk_trace_writer *self, const char *name,
                               const rtk_machine_desc *desc) {
    // The local side's seed, and not the entropy behind the machine's tokens.
    return launch(self,
                  (rtk_step){.name = name,
                             .headless = desc->headless,
                             .seed = rt_derive(desc->entropy, "local", 0),
                             .clock_us = desc->now_us,
                             .version = desc->game ? rtk_game_get_info(desc->game)->version : 0});
}

void rtk_trace_quit(rtk_trace_writer *self, uint32_t machine) {
    record(self, machine, RTK_STEP_QUIT, (rtk_step){0});
}

uint64_t rtk_trace_note_kinds(void) {
    return RTK_NOTE_BIT(RTK_NOTE_STARTING) | RTK_NOTE_BIT(RTK_NOTE_RESTORING) |
           RTK_NOTE_BIT(RTK_NOTE_WORLD) | RTK_NOTE_BIT(RTK_NOTE_TICK_BEGIN) |
           RTK_NOTE_BIT(RTK_NOTE_CONFIRMED) | RTK_NOTE_BIT(RTK_NOTE_DESYNC) |
           RTK_NOTE_BIT(RTK_NOTE_FRAME_BEGIN) | RTK_NOTE_BIT(RTK_NOTE_STATE) |
           RTK_NOTE_BIT(RTK_NOTE_RELOADING) | RTK_NOTE_BIT(RTK_NOTE_PIPELINE);
}

static void note_frame(rtk_trace_writer *self, uint32_t machine, const rtk_note *note) {
    // A frame that tears a match down is noted twice. The second teardown does nothing.
    bool is_new = note->frame->number != self->machines[machine].frame_number;
    self->machines[machine].frame_number = note->frame->number;
    const rtk_screen_input *screen = note->data;
    record(self, machine, is_new ? RTK_STEP_FRAME : RTK_STEP_WIND_UP,
           (rtk_step){.clock_us = note->number,
                      .blend = note->blend,
                      .player = note->player,
                      .state = note->frame->state,
                      .ending = note->frame->ending,
                      .name = note->text,
                      .devices = note->frame->devices,
                      .pause = note->frame->pause,
                      .input_delay_ticks = note->frame->input_delay_ticks,
                      .screen = screen ? *screen : (rtk_screen_input){0}});
}

static void note_world(rtk_trace_writer *self, uint32_t machine, rtk_step_kind kind,
                       const rtk_note *note) {
    rtk_step step = {.side = note->side,
                     .tick = rtk_world_tick(note->world),
                     .has_check = true,
                     .check = (uint32_t)rtk_world_hash(note->world)};
    if (kind == RTK_STEP_WORLD) {
        step.world = (rtk_bytes){note->data, (size_t)note->number};
    }
    record(self, machine, kind, step);
}

typedef struct match_start {
    rtk_trace_writer *writer;
    uint32_t machine;
    const rtk_note *note;
} match_start;

static void record_start(void *context, rtk_bytes inherited) {
    const match_start *start = context;
    const rtk_note *note = start->note;
    record(start->writer, start->machine, RTK_STEP_START,
           (rtk_step){.side = note->side,
                      .tick = note->tick,
                      .seed = note->number,
                      .secret_seed = note->secret_seed,
                      .epoch = note->epoch,
                      .world = inherited});
}

static void note_start(rtk_trace_writer *self, uint32_t machine, const rtk_note *note) {
    match_start start = {self, machine, note};
    if (!note->world) {
        record_start(&start, note->data ? *(const rtk_bytes *)note->data : (rtk_bytes){0});
    } else if (rtk_world_save(note->world, record_start, &start) != RTK_OK) {
        self->status = RTK_NO_MEMORY;
    }
}

// Steps are taken from the notes that come before any of the game's code, which may not return.
void rtk_trace_note(rtk_trace_writer *self, uint32_t machine, const rtk_note *note) {
    rt_recorded_machine *recorded =
        rtk_trace_note_kinds() & RTK_NOTE_BIT(note->kind) ? rt_recorded(self, machine) : NULL;
    if (!recorded) {
        return;
    }
    switch (note->kind) {
    case RTK_NOTE_STARTING: note_start(self, machine, note); break;
    case RTK_NOTE_RELOADING:
        record(self, machine, RTK_STEP_RELOAD, (rtk_step){.version = (uint32_t)note->number});
        break;
    case RTK_NOTE_PIPELINE:
        record(self, machine, RTK_STEP_PIPELINE, (rtk_step){.name = note->text});
        break;
    case RTK_NOTE_RESTORING:
        note_world(self, machine, note->data ? RTK_STEP_WORLD : RTK_STEP_RESTORE, note);
        break;
    case RTK_NOTE_TICK_BEGIN:
        record(self, machine, RTK_STEP_TICK,
               (rtk_step){.side = note->side,
                          .tick = note->tick,
                          .record = note->record,
                          .predicted = note->predicted});
        break;
    case RTK_NOTE_DESYNC:
        note_world(self, machine, RTK_STEP_DESYNC, note);
        if (!recorded->has_desynced) {
            recorded->has_desynced = true;
            rtk_trace_write_world(self, recorded->name, note->world);
        }
        break;
    case RTK_NOTE_FRAME_BEGIN: note_frame(self, machine, note); break;
    case RTK_NOTE_STATE:
        if (note->number == RTK_IDLE) {
            record(self, machine, RTK_STEP_LEAVE, (rtk_step){0});
        }
        break;
    default:
        if (note->kind == RTK_NOTE_CONFIRMED || note->side == RTK_SIDE_SERVER) {
            note_world(self, machine, RTK_STEP_SETTLE, note);
        }
    }
}

// ---- A game with its own netcode

uint32_t rtk_trace_add_peer(rtk_trace_writer *self, const char *name, uint64_t seed) {
    uint32_t peer = launch(self, (rtk_step){.name = name});
    record(self, peer, RTK_STEP_START, (rtk_step){.side = RTK_SIDE_CLIENT, .seed = seed});
    return peer;
}

void rtk_trace_advance(rtk_trace_writer *self, uint32_t peer, const void *inputs,
                       uint64_t present) {
    if (rt_recorded(self, peer)) {
        uint32_t tick = rt_side_of(self->codec->machines[peer], RTK_SIDE_CLIENT)->tick + 1;
        rtk_record ran = {sizeof ran, tick, present, inputs, .command_count = 0};
        record(
            self, peer, RTK_STEP_TICK,
            (rtk_step){.side = RTK_SIDE_CLIENT, .tick = tick, .record = &ran, .predicted = true});
    }
}

void rtk_trace_load(rtk_trace_writer *self, uint32_t peer, uint32_t tick) {
    record(self, peer, RTK_STEP_RESTORE, (rtk_step){.side = RTK_SIDE_CLIENT, .tick = tick});
}

void rtk_trace_frame(rtk_trace_writer *self, uint32_t peer, int local_player, float dt) {
    if (rt_recorded(self, peer)) {
        uint64_t passed_us = dt > 0 && dt < 1e6f ? (uint64_t)((double)dt * 1e6 + 0.5) : 0;
        record(self, peer, RTK_STEP_FRAME,
               (rtk_step){.clock_us = self->codec->machines[peer]->frame_clock_us + passed_us,
                          .blend = 1,
                          .player = {local_player < 0 ? 0 : (uint32_t)local_player + 1},
                          .state = RTK_PLAYING});
    }
}

void rtk_trace_confirm(rtk_trace_writer *self, uint32_t peer, uint32_t tick, uint64_t checksum) {
    record(
        self, peer, RTK_STEP_SETTLE,
        (rtk_step){
            .side = RTK_SIDE_CLIENT, .tick = tick, .has_check = true, .check = (uint32_t)checksum});
}

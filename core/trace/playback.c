// Replays a trace's steps on a game, with the same calls and notes as the recorded machine made.
#include "local/local.h"
#include "match/authority.h"
#include "match/saved_match.h"
#include "world/bytes.h"

#include <retick/trace.h>

enum {
    KEPT_WORLDS = RTK_TRACE_MAX_ROLLBACK_TICKS + 2
};

typedef struct played_side {
    rtk_playback *playback;
    rt_notifier notifier;
    rtk_match *match;
    uint32_t oldest, settled, newest;
    const rtk_world *worlds[KEPT_WORLDS]; // by tick
} played_side;

// A game, and the version that the trace knows it by. A fix may have given it another.
typedef struct played_build {
    uint32_t version;
    const rtk_game *game;
} played_build;

struct rtk_playback {
    rtk_playback_desc desc;
    rt_memory memory;
    rt_errors errors;
    rt_notifier notifier;
    rt_local *local;
    rt_buffer builds;     // played_build, oldest first
    uint32_t version;     // of the machine's newest build, which may not be among those
    played_side sides[2]; // the server's, and the client's
};

static void route_note(void *context, const rtk_note *given) {
    const played_side *side = context;
    rtk_playback *self = side->playback;
    rtk_note note = *given;
    note.side = side->notifier.side; // a peer sets its match up itself, as a server does
    if (self->local && note.side == RTK_SIDE_CLIENT &&
        rt_local_note_kinds() & RTK_NOTE_BIT(note.kind)) {
        rt_local_note(self->local, &note);
    }
    if (rt_wants(&self->notifier, note.kind)) {
        self->notifier.observer.note(self->notifier.observer.context, &note);
    }
}

rtk_status rtk_playback_create(const rtk_playback_desc *desc, rtk_playback **playback) {
    *playback = NULL;
    rtk_playback_desc ours;
    if (!rt_copy_desc(&ours, sizeof ours, desc) || !rt_is_usable(ours.game)) {
        return RTK_MISUSE;
    }
    rt_memory memory = {.allocator = ours.allocator};
    rtk_playback *self = rt_alloc(&memory, sizeof *self);
    if (!self) {
        return RTK_NO_MEMORY;
    }
    self->desc = ours;
    self->memory = memory;
    self->builds = rt_growing(&self->memory);
    self->notifier = rt_notifier_for(ours.observer, RTK_SIDE_LOCAL);
    uint64_t kinds = self->notifier.observer.kinds | rt_local_note_kinds();
    for (int i = 0; i < 2; i++) {
        self->sides[i].playback = self;
        self->sides[i].notifier =
            rt_notifier_for((rtk_observer){route_note, &self->sides[i], kinds},
                            i ? RTK_SIDE_CLIENT : RTK_SIDE_SERVER);
    }
    *playback = self;
    return RTK_OK;
}

// ---- Worlds

static const rtk_world *world_at(const played_side *side, uint32_t tick) {
    const rtk_world *world = side->worlds[tick % KEPT_WORLDS];
    return world && world->tick == tick ? world : NULL;
}

static void keep(played_side *side, uint32_t tick, const rtk_world *world) {
    rtk_world_release(side->worlds[tick % KEPT_WORLDS]);
    side->worlds[tick % KEPT_WORLDS] = world;
}

static void forget_before(played_side *side, uint32_t tick) {
    for (; rtk_ticks_after(tick, side->oldest) > 0; side->oldest++) {
        keep(side, side->oldest, NULL);
    }
}

static void begin_with(played_side *side, uint32_t tick, const rtk_world *world) {
    forget_before(side, side->newest + 1);
    side->oldest = side->settled = side->newest = side->notifier.tick = tick;
    keep(side, tick, world);
}

static void end_side(played_side *side) {
    begin_with(side, 0, NULL);
    rtk_match_destroy(side->match);
    side->match = NULL;
    // Local code counts on having worlds until it is told that the match is over.
    if (side->playback->local && side->notifier.side == RTK_SIDE_CLIENT) {
        rt_local_end_match(side->playback->local);
    }
}

static void leave(rtk_playback *self) {
    end_side(&self->sides[1]);
    end_side(&self->sides[0]);
}

static void quit(rtk_playback *self) {
    leave(self);
    if (self->local) {
        rt_local_destroy(self->local);
        self->local = NULL;
    }
}

void rtk_playback_destroy(rtk_playback *self) {
    if (self) {
        quit(self);
        rt_buffer_free(&self->builds);
        rt_memory memory = self->memory;
        rt_free(&memory, self, sizeof *self);
    }
}

// ---- Steps of a match

static rtk_status out_of_memory(rtk_playback *self) {
    return rt_fail(&self->errors, RTK_NO_MEMORY, "out of memory");
}

static bool add_build(rtk_playback *self, const rtk_game *game) {
    rt_put_bytes(&self->builds, &(played_build){self->version, game}, sizeof(played_build));
    return !self->builds.failed;
}

// NULL, with the error set, if there is none. Version 0 is the game that the playback was given.
static const rtk_game *game_of_version(rtk_playback *self, uint32_t version, uint32_t tick) {
    const played_build *builds = RT_ITEMS(self->builds, played_build);
    for (uint32_t i = RT_COUNT(self->builds, played_build); i-- > 0;) {
        if (builds[i].version == version) {
            return builds[i].game;
        }
    }
    if (version) {
        rt_fail(&self->errors, RTK_NOT_FOUND,
                "tick %u runs version %u of the match code, which came with a hot reload, and that "
                "build wasn't given",
                (unsigned)tick, (unsigned)version);
    }
    return version ? NULL : self->desc.game;
}

static rtk_status create_match(rtk_playback *self, played_side *side, const rtk_step *step) {
    rtk_match_desc desc = {.struct_size = sizeof desc,
                           .game = game_of_version(self, self->version, step->tick),
                           .allocator = self->desc.allocator,
                           .observer = side->notifier.observer,
                           .replica = step->kind == RTK_STEP_WORLD};
    if (!desc.game) {
        return RTK_NOT_FOUND;
    }
    if (!desc.replica) {
        desc.secret_seed = step->secret_seed;
        desc.inherited = step->world;
        desc.seed = step->seed;
        desc.first_tick = step->tick;
    }
    rtk_status status = rtk_match_create(&desc, &side->match);
    for (uint32_t i = RT_COUNT(self->builds, played_build); status == RTK_OK && i-- > 0;) {
        const rtk_game *earlier = RT_ITEMS(self->builds, played_build)[i].game;
        status = earlier == desc.game ? RTK_OK : rtk_match_add_version(side->match, earlier);
    }
    return status == RTK_OK          ? RTK_OK
           : status == RTK_NO_MEMORY ? out_of_memory(self)
                                     : rt_fail(&self->errors, RTK_BAD_DATA, "the game can't start");
}

static rtk_status start(rtk_playback *self, played_side *side, const rtk_step *step) {
    const rtk_bytes *saved_world = step->world.size && !step->epoch ? &step->world : NULL;
    end_side(side);
    RT_NOTE_AT(&side->notifier, step->tick, RTK_NOTE_STARTING, .number = step->seed,
               .secret_seed = step->secret_seed, .epoch = step->epoch, .data = saved_world);
    if (create_match(self, side, step) != RTK_OK) {
        return self->errors.status;
    }
    const rtk_world *world = rtk_match_snapshot(side->match);
    if (!world) {
        return out_of_memory(self);
    }
    begin_with(side, world->tick, world);
    RT_NOTE(&side->notifier, RTK_NOTE_WORLD, .world = world, .number = step->seed,
            .secret_seed = step->secret_seed, .epoch = step->epoch, .data = saved_world);
    return RTK_OK;
}

static rtk_status adopt(rtk_playback *self, played_side *side, const rtk_step *step) {
    if (!side->match && create_match(self, side, step) != RTK_OK) {
        return self->errors.status;
    }
    const rtk_world *world = NULL;
    rtk_match_load(side->match, step->world, &world);
    if (!world) {
        return rt_fail(&self->errors, RTK_BAD_DATA, "the world of tick %u can't be loaded: %s",
                       (unsigned)step->tick, rtk_match_error(side->match));
    }
    begin_with(side, world->tick, world);
    RT_NOTE(&side->notifier, RTK_NOTE_RESTORING, .world = world, .data = step->world.data,
            .number = step->world.size);
    rtk_match_restore(side->match, world);
    RT_NOTE(&side->notifier, RTK_NOTE_WORLD, .world = world);
    return RTK_OK;
}

static rtk_status run_tick(rtk_playback *self, played_side *side, const rtk_step *step) {
    if (!world_at(side, side->newest) || !step->record || step->record->tick != side->newest + 1) {
        return rt_fail(&self->errors, RTK_BAD_DATA, "tick %u is run without the tick before it",
                       (unsigned)step->tick);
    }
    rtk_record record;
    rt_copy_desc(&record, sizeof record, step->record);
    if (self->builds.size == 0) { // steps of the caller's own, with no launch
        self->version = record.version;
        add_build(self, self->desc.game);
    }
    const rtk_game *game = game_of_version(self, record.version, step->tick);
    if (!game) {
        return RTK_NOT_FOUND;
    }
    record.version = game->info.version;
    side->match->notifier.predicted = step->predicted;
    rtk_match_step(side->match, &record);
    const rtk_world *world = rtk_match_snapshot(side->match);
    if (!world) {
        return out_of_memory(self);
    }
    if (world->tick != record.tick) {
        rtk_world_release(world);
        return rt_fail(&self->errors, RTK_BAD_DATA, "tick %u can't be run: %s",
                       (unsigned)record.tick, rtk_match_error(side->match));
    }
    forget_before(side, ++side->newest - (KEPT_WORLDS - 1));
    keep(side, side->newest, world);
    return RTK_OK;
}

static void roll_back(played_side *side, const rtk_world *world) {
    uint32_t undone = side->newest - world->tick;
    for (; side->newest != world->tick; side->newest--) {
        keep(side, side->newest, NULL);
    }
    RT_NOTE_AT(&side->notifier, world->tick, RTK_NOTE_RESTORING, .world = world);
    rtk_match_restore(side->match, world);
    RT_NOTE_AT(&side->notifier, world->tick, RTK_NOTE_ROLLBACK, .world = world, .number = undone);
}

static rtk_status return_to_world(rtk_playback *self, played_side *side, const rtk_step *step) {
    const rtk_world *world = world_at(side, step->tick);
    if (!world) {
        return rt_fail(&self->errors, RTK_BAD_DATA,
                       "tick %u is %s, but it is yet to be run, or long settled, or more than %d "
                       "ticks back",
                       (unsigned)step->tick, step->kind == RTK_STEP_RESTORE ? "loaded" : "settled",
                       RTK_TRACE_MAX_ROLLBACK_TICKS);
    }
    rtk_record record = {sizeof record, step->tick, world->players, .check = step->check};
    if (step->kind == RTK_STEP_RESTORE && self->desc.game->info.lockstep) {
        return rt_fail(&self->errors, RTK_BAD_DATA, "tick %u is loaded, but " RT_NO_ROLLBACK,
                       (unsigned)step->tick);
    }
    if (step->kind == RTK_STEP_RESTORE) {
        roll_back(side, world);
    } else if (step->kind == RTK_STEP_DESYNC) {
        side->match->has_desynced = true;
        RT_NOTE_AT(&side->notifier, step->tick, RTK_NOTE_DESYNC, .record = &record, .world = world);
    } else if (rtk_ticks_after(step->tick, side->settled) > 0) {
        side->settled = side->notifier.tick = step->tick;
        RT_NOTE(&side->notifier, RTK_NOTE_CONFIRMED, .record = &record, .world = world);
    }
    return RTK_OK;
}

// ---- Steps of the local side

// What was sent is in later ticks' records. Local code only needs the answer that it got.
static rtk_status drop_command(void *context, rtk_value command, rt_errors *errors) {
    const rtk_playback *self = context;
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    const rtk_game *game = self->local ? self->local->game : self->desc.game;
    rtk_status status = rtk_encode_command(game, command, encoded, &size, problem);
    if (status != RTK_OK) {
        return rt_fail(errors, status, "%s", problem);
    }
    bool plays = self->local && self->local->frame.player.number &&
                 self->local->frame.state >= RTK_PLAYING && self->sides[1].match;
    return plays ? RTK_OK
                 : rt_fail(errors, RTK_MISUSE, "only a player in a match can send commands");
}

// Local code gets as many bytes as it did, though a trace lacks the host's token.
static rtk_status save_match(void *context, void (*write)(void *context, rtk_bytes bytes),
                             void *write_context) {
    const played_side *server = &((rtk_playback *)context)->sides[0];
    const rtk_world *world = world_at(server, server->newest);
    if (!world || !write) {
        return world ? RTK_OK : RTK_REFUSED;
    }
    rt_saved_session session = {.version = server->match->game->info.version};
    return rt_write_saved_match(world, &session, write, write_context);
}

static rtk_status launch(rtk_playback *self, const rtk_step *step) {
    quit(self);
    self->builds.size = 0;
    self->version = step->version;
    if (!add_build(self, self->desc.game)) {
        return out_of_memory(self);
    }
    if (!step->headless) {
        self->local = rt_local_create(self->desc.game, self->desc.allocator, self->desc.observer,
                                      (rt_command_sink){drop_command, self, save_match},
                                      step->clock_us, step->seed);
    }
    return step->headless || self->local ? RTK_OK : out_of_memory(self);
}

static rtk_status reload(rtk_playback *self, const rtk_step *step) {
    const rtk_game *game = self->desc.rebuilt ? self->desc.rebuilt(self->desc.context, step) : NULL;
    if (game && !rt_is_rebuild_of(self->desc.game, game)) {
        return rt_fail(
            &self->errors, RTK_BAD_DATA,
            "the build for version %u has another schema than the game, or other structs",
            (unsigned)step->version);
    }
    self->version = step->version;
    RT_NOTE(&self->notifier, RTK_NOTE_RELOADING, .number = step->version);
    if (!game) {
        if (self->local) {
            rt_local_destroy(self->local);
        }
        self->local = NULL;
        return RTK_OK;
    }
    rt_local *local = self->local ? rt_local_reload(self->local, game) : NULL;
    if (self->local && !local) {
        return out_of_memory(self);
    }
    self->local = local;
    bool fits = add_build(self, game);
    for (const played_side *side = self->sides; fits && side < self->sides + 2; side++) {
        fits = !side->match || rtk_match_add_version(side->match, game) == RTK_OK;
    }
    return fits ? RTK_OK : out_of_memory(self);
}

static rtk_status run_pipeline(rtk_playback *self, const rtk_step *step) {
    uint32_t pipeline = self->local ? rt_find_pipeline(self->local->game, step->name) : 0;
    if (!pipeline) {
        return RTK_OK;
    }
    RT_NOTE(&self->notifier, RTK_NOTE_PIPELINE, .text = step->name);
    bool exhausted = rt_local_run_pipeline(self->local, pipeline) == RTK_NO_MEMORY;
    return exhausted ? out_of_memory(self) : RTK_OK;
}

static rtk_status run_frame(rtk_playback *self, const rtk_step *step) {
    const played_side *client = &self->sides[1];
    rt_presentation shown = {.presented = world_at(client, client->newest),
                             .blend = step->blend >= 0 && step->blend <= 1 ? step->blend : 1,
                             .player = step->player,
                             .state = step->state,
                             .reason = step->name,
                             .ending = step->ending,
                             .pause = step->pause,
                             .input_delay_ticks = step->input_delay_ticks};
    if (shown.presented) {
        const rtk_world *confirmed = world_at(client, client->settled);
        shown.confirmed = confirmed ? confirmed : world_at(client, client->oldest);
        shown.previous = world_at(client, client->newest - 1);
    }
    if (step->devices) {
        self->local->frame_devices = *step->devices;
    }
    rt_set_pending_input(&self->local->display, &step->screen);
    bool exhausted = rt_local_frame(self->local, step->clock_us, &shown) == RTK_NO_MEMORY;
    return exhausted ? out_of_memory(self) : RTK_OK;
}

static rtk_status take_step(rtk_playback *self, const rtk_step *step) {
    played_side *side = &self->sides[step->side == RTK_SIDE_CLIENT];
    // Settled worlds are dropped only now, so that the caller can inspect each of them first.
    forget_before(side, side->settled - 1);
    switch (step->kind) {
    case RTK_STEP_LAUNCH: return launch(self, step);
    case RTK_STEP_START: return start(self, side, step);
    case RTK_STEP_WORLD: return adopt(self, side, step);
    case RTK_STEP_TICK: return run_tick(self, side, step);
    case RTK_STEP_RESTORE:
    case RTK_STEP_SETTLE:
    case RTK_STEP_DESYNC: return return_to_world(self, side, step);
    case RTK_STEP_FRAME: return self->local ? run_frame(self, step) : RTK_OK;
    case RTK_STEP_RELOAD: return reload(self, step);
    case RTK_STEP_PIPELINE: return run_pipeline(self, step);
    case RTK_STEP_LEAVE: leave(self); break;
    case RTK_STEP_QUIT: quit(self); break;
    case RTK_STEP_WIND_UP:
        if (self->local) {
            rt_local_tear_down(self->local);
        }
    }
    return RTK_OK;
}

static bool is_exhausted(const rtk_playback *self) {
    const rtk_match *server = self->sides[0].match;
    const rtk_match *client = self->sides[1].match;
    return self->memory.exhausted || (server && server->memory.exhausted) ||
           (client && client->memory.exhausted) ||
           (self->local && rt_local_memory(self->local)->exhausted);
}

rtk_status rtk_playback_step(rtk_playback *self, const rtk_step *given) {
    rt_errors_clear(&self->errors);
    rtk_step step;
    if (!given || !rt_copy_desc(&step, sizeof step, given)) {
        return rt_fail(&self->errors, RTK_MISUSE, "the step is missing, or has no struct_size");
    }
    rtk_status status = take_step(self, &step);
    if (is_exhausted(self)) {
        rt_errors_clear(&self->errors); // so that the step isn't reported as invalid
        return out_of_memory(self);
    }
    return status;
}

const char *rtk_playback_error(const rtk_playback *self) {
    return self->errors.message;
}

const rtk_world *rtk_playback_world(const rtk_playback *self, rtk_side side, uint32_t tick) {
    return world_at(&self->sides[side == RTK_SIDE_CLIENT], tick);
}

rtk_match *rtk_playback_match(const rtk_playback *self, rtk_side side) {
    return self->sides[side == RTK_SIDE_CLIENT].match;
}

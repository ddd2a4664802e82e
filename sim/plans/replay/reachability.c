// Checks that the system that failed still runs, and that recorded commands still find their
// targets.
//
// An entity's identity includes the values that it was spawned with. After a balance change, a
// command may therefore miss its target, and the bug only appears to be gone.
#include "replay/reachability.h"

#include <stdlib.h>
#include <string.h>

enum {
    RECENT_S = 2 // a command that ran this close to the finding may have caused it
};

typedef struct target {
    rtk_entity entity;
    char *command;
    uint32_t tick; // of the latest command that named it
    bool existed;
} target;

typedef struct reachability {
    const char *system; // the one that failed, or NULL
    bool has_system, system_ran;
    ARRAY_OF(target) targets;
    const rtk_game *game;
    const rtk_note *command; // the one whose fields are being visited
    uint32_t tick_rate;
} reachability;

static bool add_target(void *context, const rtk_difference *field) {
    reachability *self = context;
    if (field->right.kind != RTK_KIND_ENTITY || !field->right.entity.generation) {
        return true;
    }
    target *entry = NULL;
    for (size_t i = self->targets.count; i-- > 0 && !entry;) {
        if (rtk_same_entity(self->targets.items[i].entity, field->right.entity)) {
            entry = &self->targets.items[i];
        }
    }
    entry = entry ? entry : ARRAY_PUSH(&self->targets);
    free(entry->command);
    *entry = (target){field->right.entity, must_copy(self->command->type->name),
                      self->command->tick, false};
    return true;
}

static void note_command(void *context, const rtk_note *note) {
    reachability *self = context;
    if (note->kind == RTK_NOTE_COMMAND_RUN && note->data) {
        self->command = note;
        rtk_value_diff(self->game, note->type,
                       rtk_game_find_type(self->game, note->type->name)->defaults, note->data,
                       add_target, self);
    }
}

static void note_system(void *context, const rtk_note *note) {
    reachability *self = context;
    if (self->system && (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN)) {
        self->system_ran |= strcmp(note->code->name, self->system) == 0;
    }
}

static void look_for_targets(reachability *self, const rtk_world *world) {
    for (size_t i = 0; world && i < self->targets.count; i++) {
        target *entry = &self->targets.items[i];
        entry->existed = entry->existed ||
                         rtk_same_entity(rtk_world_at(world, entry->entity.slot), entry->entity);
    }
}

static void read_game(reachability *self, const rtk_game *game) {
    self->game = game;
    self->tick_rate = rtk_game_get_info(game)->tick_rate;
    const rtk_declaration *code;
    for (uint32_t i = 0; self->system && (code = rtk_game_declaration(game, i)); i++) {
        self->has_system |= strcmp(code->name, self->system) == 0;
    }
}

static void replay_machines(reachability *self, replay_desc desc, bool looks_for_targets) {
    uint32_t count = rtk_trace_get_info(desc.run->trace)->machine_count;
    for (desc.machine = 0; desc.machine < count; desc.machine++) {
        char *error = NULL; // replay_compare has reported any error
        replay *play = replay_open(&desc, &error);
        // An adapter's game has no systems or commands, and gets the same inputs in any build.
        bool is_ecs_game = play && replay_copy(play)->game && !replay_copy(play)->adapter;
        if (is_ecs_game) {
            read_game(self, replay_copy(play)->game);
        }
        while (is_ecs_game && replay_step(play)) {
            look_for_targets(self, looks_for_targets ? replay_latest_world(play) : NULL);
        }
        replay_close(play);
        free(error);
    }
}

// A real fix may change some entities, so a missed target counts only if its command ran shortly
// before the finding, or if every command missed.
static const target *find_missed(const reachability *self, const finding *recorded) {
    const target *missed = NULL;
    bool any_hit = false;
    for (size_t i = 0; i < self->targets.count; i++) {
        const target *entry = &self->targets.items[i];
        any_hit |= entry->existed;
        if (!entry->existed && (!missed || rtk_ticks_after(entry->tick, missed->tick) > 0)) {
            missed = entry;
        }
    }
    bool is_recent = missed && recorded->has_tick &&
                     rtk_ticks_after((uint32_t)recorded->tick, missed->tick) <=
                         (int32_t)(RECENT_S * self->tick_rate);
    return is_recent || !any_hit ? missed : NULL;
}

char *reachability_check(const saved_run *run, sandbox_image *image,
                         const replay_verdict *verdict) {
    const finding *recorded = &run->metadata.found;
    if (!run->metadata.has_finding) {
        return NULL;
    }
    reachability self = {.system = recorded->system};
    replay_desc desc = {.run = run, .image = image, .history = verdict->history};
    if (!verdict->as_recorded) {
        desc.observer = (rtk_observer){note_command, &self, UINT64_MAX};
        replay_machines(&self, desc, false);
    }
    if (self.system || self.targets.count) {
        desc.observer = (rtk_observer){note_system, &self, UINT64_MAX};
        replay_machines(&self, desc, true);
    }
    const target *missed = find_missed(&self, recorded);
    char *cause = missed ? must_format("the command %s at tick %u refers to an entity that this "
                                       "build never spawns with the recorded values",
                                       missed->command, missed->tick)
                  : self.has_system && !self.system_ran
                      ? must_format("%s, where it failed, never runs", self.system)
                      : NULL;
    char *text =
        cause ? must_format(
                    "%s no longer reaches the situation in which it failed: %s. Run retick check "
                    "on this build, and use retick shrink to save its findings as scenarios",
                    run->path, cause)
              : NULL;
    for (size_t i = 0; i < self.targets.count; i++) {
        free(self.targets.items[i].command);
    }
    free(self.targets.items);
    free(cause);
    return text;
}

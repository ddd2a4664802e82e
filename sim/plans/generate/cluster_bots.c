// Runs a bot on each machine of a cluster, and forces rollbacks and changes of control.
#include "generate/cluster_bots.h"

#include "generate/bot.h"
#include "generate/device_bots.h"
#include "generate/faults.h"
#include "generate/machines.h"
#include "generate/pacing.h"
#include "values/players.h"

#include <stdlib.h>

enum {
    POLL_MS = 50, // for machines that start later
};

struct cluster_bots {
    cluster *sim;
    const run_profile *profile;
    uint64_t seed;
    bot_config config;
    ARRAY_OF(bot) by_node;
    device_bots *devices;
    pause_ender pauses;
    rtk_random rollback_random, control_random;
    uint64_t rollback_due_us, control_due_us;
};

// A run without the commands that reset the game reaches states that a run with all of them can't.
static void drop_some_commands(bot_config *config, const run_profile *profile, rtk_random *random) {
    size_t kept = 0;
    for (size_t i = 0; i < config->commands.count; i++) {
        if (!one_in(random, 4) || profile->uses_all_commands) {
            config->commands.items[kept++] = config->commands.items[i];
        }
    }
    config->commands.count = kept;
}

cluster_bots *cluster_bots_create(cluster *sim, uint64_t seed, const run_profile *profile,
                                  follower *own_bot) {
    cluster_bots *self = must_allocate(1, sizeof *self);
    *self = (cluster_bots){
        .sim = sim,
        .profile = profile,
        .seed = seed,
        .config =
            bot_config_make(cluster_game(sim), own_bot, profile->hold_ms, profile->command_ms),
        .devices = device_bots_create(sim, seed),
        .pauses.random = random_stream(seed, "pauses"),
        .control_random = random_stream(seed, "seats"),
    };
    rtk_random random = random_stream(seed, "bots");
    drop_some_commands(&self->config, profile, &random);
    self->rollback_due_us = random_time_after(&random, cluster_now_us(sim), profile->roll_back_ms);
    self->rollback_random = random;
    return self;
}

void cluster_bots_destroy(cluster_bots *self) {
    for (size_t i = 0; i < self->by_node.count; i++) {
        bot_clear(&self->by_node.items[i]);
    }
    free(self->by_node.items);
    bot_config_clear(&self->config);
    device_bots_destroy(self->devices);
    free(self);
}

static uint64_t earlier(uint64_t a_us, uint64_t b_us) {
    return a_us < b_us ? a_us : b_us;
}

// ---- Inputs and commands

// Returns when the machine's bot is next due.
static uint64_t run_bot(cluster_bots *self, const cluster_machine *machine) {
    if (machine->node == self->by_node.count) {
        *ARRAY_PUSH(&self->by_node) =
            bot_make(&self->config, random_stream(self->seed, machine->name));
    }
    if (!machine->runtime || !is_active_player(rtk_machine_get_info(machine->runtime))) {
        return UINT64_MAX;
    }
    bot *player = &self->by_node.items[machine->node];
    uint64_t now_us = cluster_now_us(self->sim);
    rtk_value input = bot_next_input(player, machine->runtime, now_us);
    if (input.type && !device_bots_use_sampler(self->devices, machine)) {
        send_input(self->sim, machine->name, input.data, input.type->size);
    }
    rtk_value command = cluster_failed(self->sim)
                            ? (rtk_value){0}
                            : bot_next_command(player, machine->runtime, now_us);
    if (command.type) {
        send_command(self->sim, machine->name, command.type->name, command.data,
                     command.type->size);
    }
    return earlier(player->input_due_us, player->command_due_us);
}

// ---- Forced rollbacks

static const cluster_machine *sample_client(const cluster *sim, rtk_random *random) {
    const cluster_machine *chosen = NULL;
    const cluster_machine *machine;
    for (uint32_t node = 0, seen = 0; (machine = cluster_machine_at(sim, node)); node++) {
        if (!machine->headless && predicted_world(machine) && one_in(random, ++seen)) {
            chosen = machine;
        }
    }
    return chosen;
}

bool cluster_bots_force_rollback(cluster_bots *self) {
    rtk_random *random = &self->rollback_random;
    const cluster_machine *machine = sample_client(self->sim, random);
    if (!machine) {
        return false;
    }
    action step = {.kind = ACTION_ROLL_BACK, .machine = machine->name};
    step.roll_back.ticks = sample_rollback_ticks(random, true);
    uint32_t player = random_between(random, 1, self->profile->players);
    step.roll_back.player = self->profile->players > 1 && one_in(random, 2) ? player : 0;
    void *input = bot_sample_input(&self->config, predicted_world(machine), player, random);
    step.data = input;
    step.data_size = input ? self->config.input->type->size : 0;
    bool applied = try_action(self->sim, &step);
    free(input);
    return applied;
}

// Returns when the next one is due.
static uint64_t roll_back_if_due(cluster_bots *self) {
    if (self->profile->lockstep) {
        return UINT64_MAX;
    }
    uint64_t now_us = cluster_now_us(self->sim);
    if (now_us >= self->rollback_due_us && !cluster_failed(self->sim)) {
        self->rollback_due_us =
            random_time_after(&self->rollback_random, now_us, self->profile->roll_back_ms);
        cluster_bots_force_rollback(self);
    }
    return self->rollback_due_us;
}

// ---- Control and roles

// Usually returns an entity that has owner state, and sometimes any entity or none.
static rtk_entity sample_entity_to_control(const rtk_game *game, const rtk_world *world,
                                           rtk_random *random) {
    const rtk_type *with = NULL;
    const rtk_type_info *info;
    for (uint32_t i = 0, seen = 0; (info = rtk_game_type(game, i)); i++) {
        if (info->audience == RTK_AUDIENCE_CONTROLLER && one_in(random, ++seen)) {
            with = info->type;
        }
    }
    uint32_t choice = random_between(random, 0, 5);
    with = choice == 1 ? NULL : with;
    rtk_entity chosen = {0};
    uint32_t seen = 0;
    for (rtk_entity entity = {0}; choice > 0 && rtk_world_next(world, with, &entity);) {
        chosen = one_in(random, ++seen) ? entity : chosen;
    }
    return chosen;
}

static void change_control(cluster_bots *self) {
    rtk_random *random = &self->control_random;
    const rtk_world *world = host_world(self->sim);
    if (!world) {
        return;
    }
    rtk_player player = {random_between(random, 1, self->profile->players)};
    if (one_in(random, 3)) {
        toggle_role(self->sim, player, sample_role(random));
    } else {
        give_control(self->sim, player, sample_entity_to_control(self->config.game, world, random));
    }
}

// Returns when the next change is due.
static uint64_t change_control_if_due(cluster_bots *self) {
    static const uint32_t every_ms[FAULT_MAX_SEVERITY + 1] = {0, 2000, 700, 200};
    uint32_t mean_ms = every_ms[self->profile->severity[FAULT_CONTROL]];
    uint64_t now_us = cluster_now_us(self->sim);
    if (mean_ms && now_us >= self->control_due_us && !cluster_failed(self->sim)) {
        self->control_due_us = random_time_after(&self->control_random, now_us, mean_ms);
        change_control(self);
    }
    return mean_ms ? self->control_due_us : UINT64_MAX;
}

uint64_t cluster_bots_act(cluster_bots *self) {
    uint64_t due_us = (cluster_now_us(self->sim) / MILLISECOND_US + POLL_MS) * MILLISECOND_US;
    due_us = earlier(due_us, device_bots_act(self->devices));
    const cluster_machine *machine;
    for (size_t node = 0;
         !cluster_failed(self->sim) && (machine = cluster_machine_at(self->sim, node)); node++) {
        due_us = earlier(due_us, run_bot(self, machine));
    }
    due_us = earlier(due_us, roll_back_if_due(self));
    due_us = earlier(due_us, pause_ender_act(&self->pauses, self->sim));
    return earlier(due_us, change_control_if_due(self));
}

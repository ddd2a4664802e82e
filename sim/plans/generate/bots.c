// Draws inputs and commands as a run goes, since they depend on what the machines hold.
#include "generate/bots.h"

#include "generate/device_bots.h"
#include "generate/schedule.h"
#include "values/fields.h"
#include "values/sample.h"

#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PENDING_COMMANDS = 256, // well below the runtime's limit
    KEPT_COMMANDS = 8,
    LOOK_AGAIN_MS = 50, // for machines that start later
};

typedef struct kept_command {
    const rtk_type *type;
    void *data;
} kept_command;

typedef struct bot {
    rtk_random random;
    uint64_t input_due_us, command_due_us;
    uint8_t *input;
    kept_command kept[KEPT_COMMANDS];
} bot;

struct bots {
    cluster *sim;
    const run_profile *setting;
    follower *guide;
    const rtk_game *game;
    const rtk_type_info *input; // or NULL
    ARRAY_OF(const rtk_type_info *) commands;
    uint64_t seed;
    ARRAY_OF(bot) by_node;
    rtk_random random;
    uint64_t roll_back_due_us;
    rtk_random seat_random;
    uint64_t seat_due_us;
    device_bots *devices;
};

bool try_action(cluster *sim, const action *step) {
    char *error = NULL;
    bool applied = cluster_apply(sim, step, &error);
    free(error);
    return applied;
}

static uint64_t draw_due_us(const bots *all, rtk_random *random, uint32_t mean_ms) {
    uint64_t now_ms = cluster_now_us(all->sim) / MILLISECOND_US;
    return (now_ms + random_between(random, 1, 2 * mean_ms - 1)) * MILLISECOND_US;
}

bots *bots_create(cluster *sim, uint64_t seed, const run_profile *setting, follower *guide) {
    bots *all = must_allocate(1, sizeof *all);
    *all = (bots){sim,          setting,
                  guide,        cluster_game(sim),
                  .seed = seed, .random = random_stream(seed, "bots")};
    const rtk_type *input = rtk_game_get_info(all->game)->input;
    all->input = input ? type_info(all->game, input) : NULL;
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(all->game, i)); i++) {
        // Without the commands that clear the field, a run gets to states that all together don't.
        if (info->type->role == RTK_ROLE_COMMAND && info->in_match && !info->internal &&
            (!one_in(&all->random, 4) || setting->uses_all_commands)) {
            *ARRAY_PUSH(&all->commands) = info;
        }
    }
    all->roll_back_due_us = draw_due_us(all, &all->random, setting->roll_back_ms);
    all->seat_random = random_stream(seed, "seats");
    all->devices = device_bots_create(sim, seed);
    return all;
}

void bots_destroy(bots *all) {
    for (size_t i = 0; i < all->by_node.count; i++) {
        for (size_t k = 0; k < KEPT_COMMANDS; k++) {
            free(all->by_node.items[i].kept[k].data);
        }
        free(all->by_node.items[i].input);
    }
    free(all->by_node.items);
    free(all->commands.items);
    device_bots_destroy(all->devices);
    free(all);
}

// ---- Inputs

static const rtk_world *predicted_world(const cluster_machine *machine) {
    return machine->runtime ? rtk_machine_world(machine->runtime, RTK_WORLD_PREDICTED) : NULL;
}

// The struct may be far larger than its encoding. The caller frees it.
static uint8_t *default_input(const bots *all) {
    uint32_t size = all->input ? all->input->type->size : 0;
    return all->input ? memcpy(must_allocate(1, size), all->input->defaults, size) : NULL;
}

// People mostly change one control at a time, and now and then let go of all.
static void change_input(const bots *all, const cluster_machine *machine, uint32_t player,
                         rtk_random *random, uint8_t *input) {
    const rtk_type *type = all->input->type;
    const rtk_adapter *adapter = rtk_game_get_info(all->game)->adapter;
    uint32_t choice = random_between(random, 0, 7);
    if (all->guide) {
        follower_ask_bot(all->guide, player, rtk_random_bits(random), input);
    } else if (choice == 0 || all->input->field_count == 0) {
        memcpy(input, all->input->defaults, type->size);
    } else if (adapter && choice < 4) {
        uint32_t bit = rtk_random_below(random, 8 * type->size);
        input[bit / 8] ^= (uint8_t)(1U << bit % 8);
    } else if (adapter && choice < 7) {
        for (uint32_t i = 0; i < type->size; i++) {
            input[i] = (uint8_t)rtk_random_bits(random);
        }
    } else {
        uint8_t *fresh = default_input(all);
        sample_value(all->game, type, predicted_world(machine), random, fresh);
        const rtk_field *one =
            &all->input->fields[rtk_random_below(random, all->input->field_count)];
        uint32_t offset = choice < 4 ? one->offset : 0;
        memcpy(input + offset, fresh + offset, choice < 4 ? one->size : type->size);
        free(fresh);
    }
}

static void send_input(const bots *all, bot *player, const cluster_machine *machine,
                       uint32_t number) {
    change_input(all, machine, number, &player->random, player->input);
    if (device_bots_use_sampler(all->devices, machine)) {
        return;
    }
    try_action(all->sim, &(action){.kind = ACTION_INPUT,
                                   .machine = machine->name,
                                   .data = player->input,
                                   .data_size = all->input->type->size});
}

// ---- Commands

// A new command names entities that this machine sees, some of them guesses. One that is sent
// again later names those that may be gone, or whose handle has a new owner.
static void send_command(const bots *all, bot *player, const cluster_machine *machine) {
    kept_command *command = &PICK(&player->random, player->kept);
    if (!command->type || !one_in(&player->random, 3)) {
        const rtk_type_info *info =
            all->commands.items[rtk_random_below(&player->random, (uint32_t)all->commands.count)];
        free(command->data);
        *command = (kept_command){info->type, NULL};
        if (info->type->size) {
            command->data =
                memcpy(must_allocate(1, info->type->size), info->defaults, info->type->size);
            sample_value(all->game, info->type, predicted_world(machine), &player->random,
                         command->data);
        }
    }
    try_action(all->sim, &(action){.kind = ACTION_COMMAND,
                                   .machine = machine->name,
                                   .text = command->type->name,
                                   .data = command->data,
                                   .data_size = command->type->size});
}

// ---- Forced rollbacks

static const cluster_machine *draw_client(bots *all) {
    const cluster_machine *chosen = NULL;
    const cluster_machine *machine;
    for (uint32_t node = 0, seen = 0; (machine = cluster_machine_at(all->sim, node)); node++) {
        if (!machine->headless && predicted_world(machine) && one_in(&all->random, ++seen)) {
            chosen = machine;
        }
    }
    return chosen;
}

bool bots_roll_back(bots *all) {
    static const uint32_t most_ticks[] = {1, 2, 2, 4, 4, 4, 8, 8, 8, 8, 16, 16, 16, 30, 30, 120};
    const cluster_machine *machine = draw_client(all);
    if (!machine) {
        return false;
    }
    rtk_random *random = &all->random;
    action step = {.kind = ACTION_ROLL_BACK, .machine = machine->name};
    step.roll_back.ticks = random_between(random, 1, PICK(random, most_ticks));
    uint32_t player = random_between(random, 1, all->setting->players);
    step.roll_back.player = all->setting->players > 1 && one_in(random, 2) ? player : 0;
    uint8_t *input = default_input(all);
    if (all->input) {
        step.data_size = all->input->type->size;
        step.data = input;
        change_input(all, machine, player, random, input);
    }
    bool applied = try_action(all->sim, &step);
    free(input);
    return applied;
}

// ---- Control and roles

// Mostly one that has owner state, and now and then any, or none.
static rtk_entity draw_controlled(bots *all, const rtk_world *world) {
    rtk_random *random = &all->seat_random;
    const rtk_type *with = NULL;
    const rtk_type_info *info;
    for (uint32_t i = 0, seen = 0; (info = rtk_game_type(all->game, i)); i++) {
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

static void change_a_seat(bots *all) {
    rtk_random *random = &all->seat_random;
    const cluster_machine *host = cluster_host(all->sim);
    if (!host) {
        return;
    }
    const rtk_world *world = rtk_machine_world(host->runtime, RTK_WORLD_SERVER);
    action step = {.kind = ACTION_GIVE_CONTROL, .machine = host->name};
    step.seat.player.number = random_between(random, 1, all->setting->players);
    if (one_in(random, 3)) {
        // Games name their roles from the lowest bit up.
        uint32_t role = 1U << rtk_random_below(random, one_in(random, 8) ? 32 : 3);
        step.kind = ACTION_SET_ROLES;
        step.seat.roles = rtk_world_seat(world, step.seat.player).roles ^ role;
    } else {
        step.seat.entity = draw_controlled(all, world);
    }
    try_action(all->sim, &step);
}

// Returns when that is due again.
static uint64_t change_seats_if_due(bots *all) {
    static const uint32_t every_ms[] = {0, 2000, 700, 200};
    uint32_t mean_ms = every_ms[all->setting->severity[FAULT_CONTROL]];
    if (mean_ms && cluster_now_us(all->sim) >= all->seat_due_us && !cluster_failed(all->sim)) {
        all->seat_due_us = draw_due_us(all, &all->seat_random, mean_ms);
        change_a_seat(all);
    }
    return mean_ms ? all->seat_due_us : UINT64_MAX;
}

// ---- Turns

static bot *bot_at(bots *all, const cluster_machine *machine) {
    if (machine->node == all->by_node.count) {
        bot *added = ARRAY_PUSH(&all->by_node);
        added->random = random_stream(all->seed, machine->name);
        added->input = default_input(all);
    }
    return &all->by_node.items[machine->node];
}

static uint64_t earlier(uint64_t a_us, uint64_t b_us) {
    return a_us < b_us ? a_us : b_us;
}

static uint64_t take_turn(bots *all, const cluster_machine *machine) {
    bot *player = bot_at(all, machine);
    uint64_t now_us = cluster_now_us(all->sim);
    const rtk_machine_info *info = machine->runtime ? rtk_machine_get_info(machine->runtime) : NULL;
    if (!info || !info->player.number || info->state != RTK_PLAYING) {
        return UINT64_MAX;
    }
    if (now_us >= player->input_due_us) {
        player->input_due_us = draw_due_us(all, &player->random, all->setting->hold_ms);
        if (all->input) {
            send_input(all, player, machine, info->player.number);
        }
    }
    if (now_us >= player->command_due_us && !cluster_failed(all->sim)) {
        player->command_due_us = draw_due_us(all, &player->random, all->setting->command_ms);
        if (all->commands.count && info->pending_commands < MOST_PENDING_COMMANDS) {
            send_command(all, player, machine);
        }
    }
    return earlier(player->input_due_us, player->command_due_us);
}

uint64_t bots_act(bots *all) {
    uint64_t now_us = cluster_now_us(all->sim);
    uint64_t due_us = (now_us / MILLISECOND_US + LOOK_AGAIN_MS) * MILLISECOND_US;
    due_us = earlier(due_us, device_bots_act(all->devices));
    const cluster_machine *machine;
    for (size_t node = 0;
         !cluster_failed(all->sim) && (machine = cluster_machine_at(all->sim, node)); node++) {
        due_us = earlier(due_us, take_turn(all, machine));
    }
    if (now_us >= all->roll_back_due_us && !cluster_failed(all->sim)) {
        all->roll_back_due_us = draw_due_us(all, &all->random, all->setting->roll_back_ms);
        bots_roll_back(all);
    }
    return earlier(earlier(due_us, change_seats_if_due(all)), all->roll_back_due_us);
}

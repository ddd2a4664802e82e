// Translates an opening into a match, and each move into a request to the match's driver.
#include "fuzz/run_moves.h"

#include "fuzz/field_values.h"
#include "generate/match_driver.h"
#include "values/players.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_OPENING_PLAYERS = 8,
    MOST_LATECOMERS = 3,
};

typedef struct move_run {
    const move_run_desc *desc;
    const input_grammar *grammar;
    cluster *sim;
    match_driver driver;
    entity_pool entities;
    uint8_t *inputs[MOST_PARTICIPANTS]; // the input that each holds; NULL until it is needed
} move_run;

static uint32_t clamp(uint32_t value, uint32_t least, uint32_t most) {
    return value < least ? least : value > most ? most : value;
}

// In the opening, zero stands for two players: the cheapest match with all kinds of misprediction.
static match_setup decode_opening(const input_grammar *grammar, const move_list *list) {
    uint32_t fixed = (uint32_t)grammar->limits.players;
    uint32_t wanted = (list->players + 1U) % MOST_OPENING_PLAYERS + 1;
    uint32_t players = fixed ? fixed : clamp(wanted, grammar->least_players, grammar->most_players);
    uint32_t latecomers =
        grammar->fixed_roster || fixed ? 0 : list->latecomers % (MOST_LATECOMERS + 1U);
    return (match_setup){.first_players = players,
                         .most_players = clamp(players + latecomers, 0, grammar->most_players),
                         .delay_choice = list->delay,
                         .allowed_faults = grammar->allowed_faults,
                         .server_plays = list->flags & OPENING_SERVER_PLAYS,
                         .uneven_frames = list->flags & OPENING_UNEVEN_FRAMES,
                         .short_timeout = list->flags & OPENING_SHORT_TIMEOUT,
                         .wraps_counters = list->flags & OPENING_WRAPS};
}

// ---- Moves that carry a value

// NULL if the type has no size. The caller frees it.
static uint8_t *copy_value(const type_layout *layout, const uint8_t *value) {
    return layout->size ? memcpy(must_allocate(layout->size, 1), value, layout->size) : NULL;
}

static uint8_t *held_input(move_run *run, const participant *who) {
    uint8_t **input = &run->inputs[who - run->driver.participants];
    if (!*input) {
        *input = copy_value(&run->grammar->input, run->grammar->input.defaults);
    }
    return *input;
}

static void play_command(move_run *run, const move *step, const participant *who,
                         const value_sender *sender) {
    const type_layout *layout = grammar_move_layout(run->grammar, step);
    uint8_t *value = copy_value(layout, layout->defaults);
    field_values_apply(step, layout, sender, value);
    send_command(run->sim, who->name, layout->name, value, layout->size);
    free(value);
}

static void play_input(move_run *run, const move *step, const participant *who,
                       const value_sender *sender, rtk_random *random) {
    const type_layout *layout = &run->grammar->input;
    uint8_t *input = held_input(run, who);
    if (step->kind == MOVE_RELEASE) {
        memcpy(input, layout->defaults, layout->size);
    }
    if (step->kind == MOVE_BOT) {
        follower_generate_input(run->driver.run->follower, sender->player.number,
                                rtk_random_bits(random), input);
    } else {
        field_values_apply(step, layout, sender, input);
    }
    send_input(run->sim, who->name, input, layout->size);
}

static void play_rollback(move_run *run, const move *step, const participant *who,
                          const value_sender *sender, rtk_random *random) {
    const type_layout *layout = &run->grammar->input;
    uint8_t *input = copy_value(layout, held_input(run, who));
    if (!run->grammar->has_bot) {
        field_values_apply(step, layout, sender, input);
    }
    match_driver_force_rollback(&run->driver, who, random, input, layout->size);
    free(input);
}

static void play_value_move(move_run *run, const move *step, const participant *who,
                            rtk_random *random) {
    const cluster_machine *machine = cluster_find(run->sim, who->name, NULL);
    const rtk_world *world = predicted_world(machine);
    if (!world) {
        return;
    }
    const rtk_machine_info *info = rtk_machine_get_info(machine->runtime);
    run->entities.confirmed_tick = info->confirmed_tick;
    const value_sender sender = {cluster_game(run->sim), world, info->player, &run->entities};
    if (step->kind == MOVE_ROLL_BACK) {
        play_rollback(run, step, who, &sender, random);
    } else if (is_active_player(info) && step->kind == MOVE_COMMAND) {
        play_command(run, step, who, &sender);
    } else if (is_active_player(info)) {
        play_input(run, step, who, &sender, random);
    }
}

// ---- Other moves

static void play_control_change(move_run *run, const move *step, rtk_random *random) {
    const rtk_world *world = host_world(run->sim);
    if (!world) {
        return;
    }
    rtk_player player = {step->machine % run->driver.players + 1};
    if (step->kind == MOVE_SET_ROLES) {
        toggle_role(run->sim, player, sample_role(random));
        return;
    }
    // The kinds before TARGET_NAMED select a live entity or none.
    uint64_t selector = (rtk_random_bits(random) & ~UINT64_C(0xff)) | step->subject % TARGET_NAMED;
    give_control(run->sim, player, entity_pool_choose(&run->entities, world, player, selector));
}

static void play_move(move_run *run, const move *step) {
    if (!grammar_has_move(run->grammar, step->kind)) {
        return;
    }
    match_driver *driver = &run->driver;
    participant *who = &driver->participants[step->machine % driver->participant_count];
    rtk_random random = rtk_random_seeded(step->subject);
    switch ((move_kind)step->kind) {
    case MOVE_INPUT:
    case MOVE_RELEASE:
    case MOVE_COMMAND:
    case MOVE_BOT:
    case MOVE_ROLL_BACK: play_value_move(run, step, who, &random); break;
    case MOVE_LINK: match_driver_change_link(driver, who, &random); break;
    case MOVE_PARTITION: match_driver_partition(driver, who, &random); break;
    case MOVE_SPLIT: match_driver_split(driver, &random); break;
    case MOVE_STALL: match_driver_stall(driver, who, &random); break;
    case MOVE_PACE: match_driver_change_pace(driver, who, &random); break;
    case MOVE_INPUT_DELAY: match_driver_delay_input(driver, who, &random); break;
    case MOVE_PAUSE: match_driver_pause(driver, who, &random); break;
    case MOVE_FETCH_WORLD: match_driver_fetch_world(driver, who); break;
    case MOVE_JOIN: match_driver_join(driver, &random); break;
    case MOVE_SPECTATE: match_driver_add_spectator(driver); break;
    case MOVE_LEAVE: match_driver_remove(driver, who, ACTION_LEAVE); break;
    case MOVE_CRASH: match_driver_remove(driver, who, sample_stop_kind(&random)); break;
    case MOVE_KICK: match_driver_kick(driver, who, &random); break;
    case MOVE_NEWCOMER: match_driver_add_newcomer(driver, &random); break;
    case MOVE_SAVE: match_driver_save(driver, &random); break;
    case MOVE_HOST_LOSS: match_driver_lose_host(driver, &random); break;
    case MOVE_GIVE_CONTROL:
    case MOVE_SET_ROLES: play_control_change(run, step, &random); break;
    case MOVE_DEVICES: match_driver_make_gesture(driver, who, &random); break;
    case MOVE_SAMPLER:
        if (devices_are_usable(run->sim, cluster_find(run->sim, who->name, NULL))) {
            use_sampler(run->sim, who->name);
        }
        break;
    case MOVE_WAIT:
    case MOVE_KIND_COUNT: break;
    }
}

// ---- The run

static void after_tick(move_run *run) {
    match_driver_update(&run->driver);
    const cluster_machine *machine;
    for (size_t node = 0;
         run->grammar->has_entity_fields && (machine = cluster_machine_at(run->sim, node));
         node++) {
        const rtk_world *world = predicted_world(machine);
        if (world) {
            entity_pool_scan(&run->entities, world);
        }
    }
    if (run->desc->on_tick) {
        run->desc->on_tick(run->sim);
    }
}

// Times are whole milliseconds, because people will read them in scenarios.
static void play_moves(move_run *run) {
    const move_list *list = run->desc->moves;
    uint64_t limit = run->grammar->limits.ticks ? run->grammar->limits.ticks : FUZZ_DEFAULT_TICKS;
    uint64_t start_ms = cluster_now_us(run->sim) / MILLISECOND_US + 1, ticks = 0;
    cluster_run_until(run->sim, start_ms * MILLISECOND_US);
    for (size_t i = 0; i < list->count && ticks < limit && !cluster_failed(run->sim); i++) {
        play_move(run, &list->moves[i]);
        for (uint32_t left = list->moves[i].wait_ticks; left > 0 && ticks < limit; left--) {
            uint64_t now_ms = start_ms + ++ticks * 1000 / run->driver.game->tick_rate;
            if (cluster_run_until(run->sim, now_ms * MILLISECOND_US)) {
                after_tick(run);
            }
        }
    }
}

static char *play(const void *context, generated_run *generated) {
    move_run *run = must_allocate(1, sizeof *run);
    run->desc = context;
    run->grammar = run->desc->grammar;
    run->sim = generated->sim;
    char *error =
        match_driver_start(&run->driver, generated, decode_opening(run->grammar, run->desc->moves));
    if (!error) {
        play_moves(run);
        end_pause_now(run->sim);
    }
    entity_pool_clear(&run->entities);
    for (size_t i = 0; i < MOST_PARTICIPANTS; i++) {
        free(run->inputs[i]);
    }
    free(run);
    return error;
}

bool run_moves(const move_run_desc *desc, const run_options *options, outcome *result,
               char **error) {
    const input_grammar *grammar = desc->grammar;
    run_options own_options = *options;
    own_options.seed = desc->moves->seed;
    own_options.players =
        grammar->is_adapter ? decode_opening(grammar, desc->moves).most_players : 0;
    const generated_run_desc generated = {.image = desc->image,
                                          .play = grammar->most_players ? play : NULL,
                                          .context = desc,
                                          .on_start = desc->on_start,
                                          .has_input_effect = desc->has_input_effect};
    return generated_run_execute(&generated, &own_options, result, error);
}

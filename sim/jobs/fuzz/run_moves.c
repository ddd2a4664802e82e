// Sets a match up as the opening says, and plays the players' moves tick by tick.
#include "fuzz/field_values.h"
#include "fuzz/stage.h"
#include "generate/bots.h"
#include "generate/input_effect.h"
#include "generate/schedule.h"
#include "savediff/save_recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE_US (30000 * MILLISECOND_US)

enum {
    MOST_OPENING_PLAYERS = 8,
    MOST_LATECOMERS = 3,
    LEAST_FRAME_RATE = 30,
    SHORT_TIMEOUT_MS = 1000,
    WRAP_AFTER_MS = 500,
    WRAP_AFTER_TICKS = 30,
};

static uint32_t within(uint32_t value, uint32_t least, uint32_t most) {
    return value < least ? least : value > most ? most : value;
}

// NULL if the type has no size. The caller frees it.
static uint8_t *copy_value(const type_layout *layout, const uint8_t *value) {
    return layout->size ? memcpy(must_allocate(layout->size, 1), value, layout->size) : NULL;
}

// ---- The opening

// Zero stands for two, which is the cheapest match with all kinds of misprediction.
static uint32_t first_players(const move_run_desc *asked) {
    const input_grammar *game = asked->game;
    uint32_t wanted = (asked->moves->players + 1U) % MOST_OPENING_PLAYERS + 1;
    return game->limits.players ? (uint32_t)game->limits.players
                                : within(wanted, game->least_players, game->most_players);
}

static uint32_t count_places(const move_run_desc *asked) {
    const input_grammar *game = asked->game;
    bool is_open = !game->fixed_roster && !game->limits.players;
    uint32_t latecomers = is_open ? asked->moves->latecomers % (MOST_LATECOMERS + 1U) : 0;
    return within(first_players(asked) + latecomers, 0, game->most_players);
}

static bool has_flag(const move_run *run, unsigned flag, injected_fault fault) {
    return run->asked->moves->flags & flag && grammar_has_fault(run->game, fault);
}

// One even frame for each tick is the least work, and gives each input the ticks that it is meant
// to have.
static action start_action(const move_run *run, const char *name) {
    action step = {.kind = ACTION_START, .machine = name};
    if (!(run->asked->moves->flags & OPENING_UNEVEN_FRAMES)) {
        step.start.pace = (action_pace){
            within(run->game->tick_rate, LEAST_FRAME_RATE, PLAN_MAX_FRAME_RATE), true};
    }
    step.start.has_clock = has_flag(run, OPENING_WRAPS, FAULT_WRAP);
    step.start.clock_us = step.start.has_clock ? 0 - WRAP_AFTER_MS * MILLISECOND_US : 0;
    return step;
}

void stage_start(move_run *run, const participant *who) {
    action start = start_action(run, who->name);
    run->starts += try_action(run->sim, &start);
}

static participant *name_actor(move_run *run, const char *name) {
    participant *added = &run->participants[run->participant_count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    added->input = copy_value(&run->game->input, run->game->input.defaults);
    return added;
}

void stage_add_actor(move_run *run, bool is_spectator) {
    static const uint32_t delays_ms[] = {20, 0, 10, 5, 35, 50, 80, 150};
    char name[ACTOR_NAME_BYTES] = "spectator";
    if (!is_spectator) {
        schedule_name_player(run->players++, name, sizeof name);
    }
    participant *added = name_actor(run, name);
    added->is_spectator = is_spectator;
    run->has_spectator |= is_spectator;
    stage_start(run, added);
    uint32_t choices = grammar_has_fault(run->game, FAULT_DELAY) ? RTK_COUNT_(delays_ms) : 4;
    action link = {.kind = ACTION_LINK, .machine = name, .link.struct_size = sizeof link.link};
    link.link.delay_us = delays_ms[run->asked->moves->delay % choices] * MILLISECOND_US;
    try_action(run->sim, &link);
    try_action(run->sim, &(action){.kind = ACTION_JOIN,
                                   .machine = name,
                                   .peer = run->successor,
                                   .join.spectator = is_spectator});
}

// Returns NULL, or what is wrong with the game.
static char *open_match(move_run *run) {
    uint32_t players = first_players(run->asked);
    action start = start_action(run, SERVER_NAME);
    start.start.headless =
        run->game->is_adapter || players < 2 || !(run->asked->moves->flags & OPENING_SERVER_PLAYS);
    action host = {.kind = ACTION_HOST, .machine = SERVER_NAME};
    if (has_flag(run, OPENING_SHORT_TIMEOUT, FAULT_RECONNECT)) {
        host.host.timeout_us = SHORT_TIMEOUT_MS * MILLISECOND_US;
    }
    if (has_flag(run, OPENING_WRAPS, FAULT_WRAP)) {
        host.host.first_command = UINT16_MAX - 1;
        host.host.first_tick = run->game->is_adapter ? 0 : 0U - WRAP_AFTER_TICKS;
    }
    char *error = NULL;
    if (!cluster_apply(run->sim, &start, &error) || !cluster_apply(run->sim, &host, &error)) {
        return error;
    }
    if (!start.start.headless) {
        name_actor(run, SERVER_NAME);
        run->players++;
    }
    while (run->players < players) {
        stage_add_actor(run, false);
    }
    // If they never get in, the checks say so at the end.
    cluster_wait_until_playing(run->sim, PATIENCE_US);
    return NULL;
}

// ---- Moves

static const rtk_world *predicted_world(const cluster_machine *machine) {
    return machine && machine->runtime ? rtk_machine_world(machine->runtime, RTK_WORLD_PREDICTED)
                                       : NULL;
}

static void send_command(move_run *run, const move *step, const participant *who,
                         const value_sender *sender) {
    const type_layout *layout = grammar_move_layout(run->game, step);
    uint8_t *value = copy_value(layout, layout->defaults);
    field_values_apply(step, layout, sender, value);
    try_action(run->sim, &(action){.kind = ACTION_COMMAND,
                                   .machine = who->name,
                                   .text = layout->name,
                                   .data = value,
                                   .data_size = layout->size});
    free(value);
}

static void change_input(move_run *run, const move *step, participant *who,
                         const value_sender *sender) {
    const type_layout *layout = &run->game->input;
    if (step->kind == MOVE_RELEASE) {
        memcpy(who->input, layout->defaults, layout->size);
    }
    if (step->kind == MOVE_BOT) {
        rtk_random random = rtk_random_seeded(step->subject);
        follower_ask_bot(run->guide, sender->player.number, rtk_random_bits(&random), who->input);
    } else {
        field_values_apply(step, layout, sender, who->input);
    }
    try_action(run->sim, &(action){.kind = ACTION_INPUT,
                                   .machine = who->name,
                                   .data = who->input,
                                   .data_size = layout->size});
}

static void roll_back(move_run *run, const move *step, const participant *who,
                      const value_sender *sender) {
    static const uint32_t most_ticks[] = {1, 2, 2, 4, 4, 8, 8, 30};
    rtk_random random = rtk_random_seeded(step->subject);
    action wrong = {.kind = ACTION_ROLL_BACK, .machine = who->name};
    uint32_t most = PICK(&random, most_ticks);
    wrong.roll_back.ticks = random_between(&random, 1, most);
    wrong.roll_back.player = one_in(&random, 2) ? random_between(&random, 1, run->players) : 0;
    uint8_t *input = copy_value(&run->game->input, who->input);
    if (run->guide && input) {
        uint32_t player = wrong.roll_back.player ? wrong.roll_back.player : 1;
        follower_ask_bot(run->guide, player, rtk_random_bits(&random), input);
    } else {
        field_values_apply(step, &run->game->input, sender, input);
    }
    wrong.data = input;
    wrong.data_size = run->game->input.size;
    try_action(run->sim, &wrong);
    free(input);
}

static void use_devices(move_run *run, const move *step, participant *who) {
    const cluster_machine *machine = cluster_find(run->sim, who->name, NULL);
    if (!devices_are_usable(run->sim, machine)) {
        return;
    }
    if (step->kind == MOVE_SAMPLER) {
        try_action(run->sim, &(action){.kind = ACTION_INPUT, .machine = who->name});
        return;
    }
    rtk_random random = rtk_random_seeded(step->subject);
    devices_make_gesture(&who->devices, run->sim, machine, &random);
    devices_release_keys(&who->devices, run->sim, who->name);
}

static void play_move(move_run *run, const move *step) {
    participant *who = &run->participants[step->machine % run->participant_count];
    if (step->kind == MOVE_WAIT || !grammar_has_move(run->game, step->kind)) {
        return;
    }
    if (step->kind == MOVE_DEVICES || step->kind == MOVE_SAMPLER) {
        use_devices(run, step, who);
        return;
    }
    if (step->kind >= MOVE_LINK) {
        stage_disturb(run, step, who);
        return;
    }
    const cluster_machine *machine = cluster_find(run->sim, who->name, NULL);
    value_sender sender = {cluster_game(run->sim), predicted_world(machine),
                           .entities = &run->entities};
    if (!sender.world) {
        return;
    }
    const rtk_machine_info *info = rtk_machine_get_info(machine->runtime);
    sender.player = info->player;
    bool plays = info->player.number && info->state == RTK_PLAYING;
    if (step->kind == MOVE_ROLL_BACK) {
        roll_back(run, step, who, &sender);
    } else if (plays && step->kind == MOVE_COMMAND) {
        send_command(run, step, who, &sender);
    } else if (plays) {
        change_input(run, step, who, &sender);
    }
}

static void after_tick(move_run *run) {
    stage_heal(run);
    for (participant *who = run->participants; who < run->participants + run->participant_count;
         who++) {
        devices_release_keys(&who->devices, run->sim, who->name);
    }
    const cluster_machine *machine = run->hosts_lost ? cluster_host(run->sim) : NULL;
    if (machine && (machine->node != 0 || run->successor)) {
        run->successor = machine->name;
    }
    for (size_t node = 0;
         run->game->names_entities && (machine = cluster_machine_at(run->sim, node)); node++) {
        const rtk_world *world = predicted_world(machine);
        if (world) {
            entity_pool_scan(&run->entities, world);
        }
    }
    if (run->asked->ticked) {
        run->asked->ticked(run->sim);
    }
}

// Times are whole milliseconds, as people will read them.
static void play_moves(move_run *run) {
    const move_list *list = run->asked->moves;
    uint64_t most_ticks = run->game->limits.ticks ? run->game->limits.ticks : FUZZ_DEFAULT_TICKS;
    uint64_t start_ms = cluster_now_us(run->sim) / MILLISECOND_US + 1, ticks = 0;
    cluster_run_until(run->sim, start_ms * MILLISECOND_US);
    for (size_t i = 0; i < list->count && ticks < most_ticks && !cluster_failed(run->sim); i++) {
        play_move(run, &list->moves[i]);
        for (uint32_t left = list->moves[i].wait_ticks; left > 0 && ticks < most_ticks; left--) {
            uint64_t now_ms = start_ms + ++ticks * 1000 / run->game->tick_rate;
            if (cluster_run_until(run->sim, now_ms * MILLISECOND_US)) {
                after_tick(run);
            }
        }
    }
}

static char *play(const move_run_desc *asked, cluster *sim, const game_source *source) {
    char *error = NULL;
    move_run *run = must_allocate(1, sizeof *run);
    run->asked = asked;
    run->game = asked->game;
    run->sim = sim;
    run->places = count_places(asked);
    run->guide = run->game->has_bot ? follower_create(sim, source, &error) : NULL;
    input_effect *effect = asked->has_input_effect ? input_effect_watch(sim, source) : NULL;
    error = error ? error : open_match(run);
    if (!error) {
        play_moves(run);
    }
    if (!error && run->guide && follower_bot_fault(run->guide) && !cluster_failed(sim)) {
        error = must_format("the game's `bot` failed: %s", follower_bot_fault(run->guide));
    }
    if (!error && effect && !cluster_failed(sim) &&
        !save_recorder_is_recording(source->options->recorder)) {
        *asked->has_input_effect = input_effect_is_lasting(effect);
    }
    if (!error) {
        cluster_finish(sim);
    }
    input_effect_destroy(effect);
    follower_destroy(run->guide);
    entity_pool_clear(&run->entities);
    for (size_t i = 0; i < run->participant_count; i++) {
        free(run->participants[i].input);
    }
    free(run);
    return error;
}

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    const move_run_desc *asked = context;
    cluster *sim = cluster_create(asked->image, options, result, error);
    if (!sim) {
        return false;
    }
    if (asked->began) {
        asked->began(sim);
    }
    const game_source source = {asked->image, options, options->seed};
    *error = !cluster_failed(sim) && asked->game->most_players ? play(asked, sim, &source) : NULL;
    cluster_destroy(sim);
    return !*error;
}

bool run_moves(const move_run_desc *asked, const run_options *options, outcome *result,
               char **error) {
    plan recorded_plan = {0};
    run_options opened = *options;
    opened.seed = asked->moves->seed;
    opened.players = asked->game->is_adapter ? count_places(asked) : 0;
    opened.recorded_plan = options->name ? &recorded_plan : NULL;
    move_run_desc context = *asked;
    bool is_valid = savediff_run(attempt, &context, &opened, result, error);
    plan_clear(&recorded_plan);
    return is_valid;
}

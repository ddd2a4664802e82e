// Times each machine's gestures, hands its input to the game's sampler now and then, and brings it
// back into the match when a gesture has made its local code leave.
#include "generate/device_bots.h"

#include "generate/devices.h"
#include "generate/machines.h"
#include "generate/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLER_MS = 1000,   // the mean time for which the sampler has the input,
    OWN_INPUT_MS = 2000, // and the bot, which reaches inputs that gestures seldom do
    MENU_MS = 200,       // spent outside the match, after local code has left it
    FIRST_PAUSE_MS = 500,
};

typedef struct device_bot {
    rtk_random random;
    device_user user;
    uint32_t gesture_ms; // the mean time between two
    uint64_t gesture_due_us, sampler_due_us;
    bool uses_sampler;

    size_t join; // the index of its latest join in the plan, or 0 if it should be in no match
    uint64_t return_due_us; // or 0
    uint32_t pause_ms;      // after its next return
    bool is_away;           // it makes no gestures until the plan brings it back
} device_bot;

struct device_bots {
    cluster *sim;
    uint64_t seed;
    bool is_on, has_sampler;
    ARRAY_OF(device_bot) by_node;
    size_t actions_read;
};

device_bots *device_bots_create(cluster *sim, uint64_t seed) {
    const rtk_game *game = cluster_game(sim);
    device_bots *self = must_allocate(1, sizeof *self);
    *self = (device_bots){sim, seed, devices_reach_game(game),
                          .has_sampler = rtk_game_get_info(game)->has_sampler};
    return self;
}

void device_bots_destroy(device_bots *self) {
    free(self->by_node.items);
    free(self);
}

bool device_bots_use_sampler(const device_bots *self, const cluster_machine *machine) {
    return machine->node < self->by_node.count && self->by_node.items[machine->node].uses_sampler;
}

static uint64_t sample_due_us(const device_bots *self, device_bot *bot, uint32_t mean_ms) {
    return random_time_after(&bot->random, cluster_now_us(self->sim), mean_ms);
}

static void add_new_bots(device_bots *self) {
    static const uint32_t gesture_ms[] = {40, 80, 80, 200};
    const cluster_machine *machine;
    while ((machine = cluster_machine_at(self->sim, self->by_node.count))) {
        char *purpose = must_format("devices of %s", machine->name);
        device_bot *bot = ARRAY_PUSH(&self->by_node);
        *bot =
            (device_bot){.random = random_stream(self->seed, purpose), .pause_ms = FIRST_PAUSE_MS};
        free(purpose);
        bot->gesture_ms = PICK(&bot->random, gesture_ms);
        bot->sampler_due_us = sample_due_us(self, bot, OWN_INPUT_MS);
        devices_choose_favourites(&bot->user, &bot->random);
    }
}

// Reads from the plan which machines should be in a match.
static void read_new_actions(device_bots *self) {
    const plan *steps = cluster_plan(self->sim);
    for (; self->actions_read < steps->actions.count; self->actions_read++) {
        const action *step = &steps->actions.items[self->actions_read];
        if (step->kind <= ACTION_CRASH) {
            device_bot *bot =
                &self->by_node.items[cluster_find(self->sim, step->machine, NULL)->node];
            bot->join = step->kind == ACTION_JOIN ? self->actions_read : 0;
            bot->return_due_us = 0;
            // A menu that joins or hosts would undo the absence, and replace the token.
            bot->is_away = step->kind >= ACTION_LEAVE ? !one_in(&bot->random, 4)
                                                      : bot->is_away && step->kind == ACTION_START;
        }
    }
}

// The pause doubles, so that a game which leaves on most gestures still gets its match played.
static void return_to_match(device_bots *self, device_bot *bot, const cluster_machine *machine) {
    action join = cluster_plan(self->sim)->actions.items[bot->join];
    const cluster_machine *peer = join.peer ? cluster_find(self->sim, join.peer, NULL) : NULL;
    if (!peer || !peer->runtime || !rtk_machine_get_info(peer->runtime)->hosting) {
        peer = cluster_host(self->sim);
    }
    join.machine = machine->name;
    join.peer = peer && peer->node != 0 ? peer->name : NULL;
    join.join.rejoin = false;
    try_action(self->sim, &join);
    bot->return_due_us = 0;
    bot->gesture_due_us =
        (cluster_now_us(self->sim) / MILLISECOND_US + bot->pause_ms) * MILLISECOND_US;
    bot->pause_ms *= 2;
}

static void keep_in_match(device_bots *self, device_bot *bot, const cluster_machine *machine) {
    const rtk_machine_info *info = rtk_machine_get_info(machine->runtime);
    bool is_idle = info->state == RTK_IDLE;
    if (bot->return_due_us && cluster_now_us(self->sim) >= bot->return_due_us) {
        return_to_match(self, bot, machine);
    } else if (bot->join && !bot->return_due_us &&
               (is_idle ? info->ending == RTK_ENDED_LEFT : info->hosting && info->epoch == 0)) {
        bot->return_due_us = sample_due_us(self, bot, MENU_MS);
    }
}

// When the sampler's turn ends, the bot's next input replaces it.
static void switch_input(device_bots *self, device_bot *bot, const cluster_machine *machine) {
    bot->uses_sampler = !bot->uses_sampler;
    bot->sampler_due_us = sample_due_us(self, bot, bot->uses_sampler ? SAMPLER_MS : OWN_INPUT_MS);
    if (bot->uses_sampler) {
        use_sampler(self->sim, machine->name);
    }
}

static uint64_t take_turn(device_bots *self, device_bot *bot, const cluster_machine *machine) {
    uint64_t now_us = cluster_now_us(self->sim);
    if (bot->is_away || !devices_are_usable(self->sim, machine)) {
        bot->uses_sampler = false;
        return devices_release_keys(&bot->user, self->sim, machine->name);
    }
    if (self->has_sampler && now_us >= bot->sampler_due_us) {
        switch_input(self, bot, machine);
    }
    if (now_us >= bot->gesture_due_us) {
        bot->gesture_due_us = sample_due_us(self, bot, bot->gesture_ms);
        devices_make_gesture(&bot->user, self->sim, machine, &bot->random);
    }
    if (machine->runtime) {
        keep_in_match(self, bot, machine);
    }
    uint64_t release_due_us = devices_release_keys(&bot->user, self->sim, machine->name);
    return release_due_us < bot->gesture_due_us ? release_due_us : bot->gesture_due_us;
}

uint64_t device_bots_act(device_bots *self) {
    uint64_t due_us = UINT64_MAX;
    if (!self->is_on) {
        return due_us;
    }
    add_new_bots(self);
    read_new_actions(self);
    for (size_t node = 0; node < self->by_node.count && !cluster_failed(self->sim); node++) {
        uint64_t own_us =
            take_turn(self, &self->by_node.items[node], cluster_machine_at(self->sim, node));
        due_us = own_us < due_us ? own_us : due_us;
    }
    return due_us;
}

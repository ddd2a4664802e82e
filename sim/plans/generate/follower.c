// Steps one more copy of the game with the server's records. Whether it agrees is for the checks.
#include "generate/follower.h"

#include "cluster/observer.h"
#include "game/slots.h"

#include <stdlib.h>

struct follower {
    cluster *sim;
    game_copy *copy;
    rtk_match *match;
    const rtk_note *note;
    char *bot_fault;
};

static void advance(void *argument) {
    follower *self = argument;
    if (self->match) {
        rtk_match_step(self->match, self->note->record);
    } else {
        rtk_match_create(&(rtk_match_desc){sizeof(rtk_match_desc), self->copy->game,
                                           self->copy->allocator, .seed = self->note->number,
                                           .first_tick = self->note->tick},
                         &self->match);
    }
}

static void take_note(void *context, const cluster_machine *machine, const rtk_note *note) {
    follower *self = context;
    if (is_from_first_server(machine, note) &&
        note->kind == (self->match ? RTK_NOTE_CONFIRMED : RTK_NOTE_WORLD) &&
        !sandbox_last_fault(self->copy->box)) {
        self->note = note;
        sandbox_set_time(self->copy->box, cluster_now_us(self->sim));
        sandbox_call(self->copy->box, advance, self);
    }
}

follower *follower_create(cluster *sim, const game_source *source, char **error) {
    game_copy *copy = game_copy_open(source, SLOT_BOT_MATCH, error);
    if (!copy) {
        return NULL;
    }
    follower *self = must_allocate(1, sizeof *self);
    *self = (follower){.sim = sim, .copy = copy};
    cluster_add_observer(sim, (cluster_observer){.note = take_note, .context = self});
    return self;
}

void follower_destroy(follower *copy) {
    if (copy) {
        cluster_remove_observer(copy->sim, copy);
        game_copy_close(copy->copy);
        free(copy->bot_fault);
        free(copy);
    }
}

bool follower_ask_bot(follower *copy, uint32_t player, uint64_t random, void *input) {
    const sandbox *box = copy->copy->box;
    if (sandbox_last_fault(box)) {
        return false;
    }
    bool made = adapter_bot(copy->copy->adapter, (int)player - 1, random, input);
    if (sandbox_last_fault(box)) {
        char *backtrace = sandbox_format_backtrace(sandbox_last_fault(box));
        copy->bot_fault = must_format("%s\n%s", sandbox_last_fault(box)->message, backtrace);
        free(backtrace);
    }
    return made;
}

const char *follower_bot_fault(const follower *copy) {
    return copy->bot_fault;
}

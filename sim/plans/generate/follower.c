// Steps a copy of the game with the confirmed records. Its state is never checked.
#include "generate/follower.h"

#include "game/lockstep.h"
#include "game/slots.h"

#include <stdlib.h>

struct follower {
    game_copy *copy;
    rtk_match *match;
    const rtk_note *note; // the one being handled
    bool faulted_in_bot;
};

bool game_has_own_bot(const rtk_game *game) {
    const rtk_adapter *adapter = rtk_game_get_info(game)->adapter;
    return adapter && adapter->bot;
}

follower *follower_create(const game_source *source, char **error) {
    game_copy *copy = game_copy_open(source, SLOT_BOT_MATCH, error);
    if (!copy) {
        return NULL;
    }
    lockstep_skip_hashing(copy->adapter);
    follower *self = must_allocate(1, sizeof *self);
    self->copy = copy;
    return self;
}

void follower_destroy(follower *self) {
    if (self) {
        game_copy_close(self->copy);
        free(self);
    }
}

// A server's match starts from its seed. A client's is a replica, which loads the worlds that the
// client receives.
static void advance(void *argument) {
    follower *self = argument;
    const rtk_note *note = self->note;
    rtk_match_desc desc = {sizeof desc, self->copy->game, self->copy->allocator,
                           .replica = note->kind != RTK_NOTE_WORLD};
    if (!desc.replica) {
        desc.seed = note->number;
        desc.first_tick = note->tick;
    }
    if (!self->match && rtk_match_create(&desc, &self->match) != RTK_OK) {
        return;
    }
    const rtk_world *world = NULL;
    if (note->kind == RTK_NOTE_CONFIRMED) {
        rtk_match_step(self->match, note->record);
    } else if (note->kind == RTK_NOTE_RESTORING &&
               rtk_match_load(self->match, (rtk_bytes){note->data, note->number}, &world) ==
                   RTK_OK) {
        rtk_match_restore(self->match, world);
    }
    rtk_world_release(world);
}

static bool advances_match(const follower *self, const rtk_note *note) {
    if (note->side == RTK_SIDE_SERVER) {
        return note->kind == (self->match ? RTK_NOTE_CONFIRMED : RTK_NOTE_WORLD);
    }
    return note->kind == RTK_NOTE_CONFIRMED || (note->kind == RTK_NOTE_RESTORING && note->data);
}

void follower_handle_note(follower *self, const rtk_note *note, uint64_t now_us) {
    if (advances_match(self, note) && !follower_fault(self)) {
        self->note = note;
        sandbox_set_time(self->copy->box, now_us);
        sandbox_call(self->copy->box, advance, self);
    }
}

void follower_generate_input(follower *self, uint32_t player, uint64_t random, void *input) {
    if (!follower_fault(self)) {
        adapter_bot(self->copy->adapter, (int)player - 1, random, input);
        self->faulted_in_bot = follower_fault(self) != NULL;
    }
}

const sandbox_fault *follower_fault(const follower *self) {
    return sandbox_last_fault(self->copy->box);
}

bool follower_faulted_in_bot(const follower *self) {
    return self->faulted_in_bot;
}

// A client's ticks: the confirmed world, the predicted ticks beyond it, and the rollbacks between
// them.
#ifndef RETICK_NET_PREDICTION_H
#define RETICK_NET_PREDICTION_H

#include "match/options.h"
#include "net/endpoint.h"
#include "net/stream.h"

enum {
    RT_PREDICTION_RING = 256
};

typedef struct rt_predicted_tick {
    const rtk_world *world;
    uint32_t command_count; // how many of the pending commands it ran
    bool speculated;        // it ran server code, so it always counts as mispredicted
} rt_predicted_tick;

// A command that the server hasn't acknowledged.
typedef struct rt_pending {
    uint64_t number; // among all that this machine has sent
    uint32_t tick;   // the earliest it should run on
    uint32_t id;     // see match/spawn_log.h
    uint32_t size;
    uint32_t description_size; // 0 unless it is an order: see match/orders.h
    uint8_t *bytes;
} rt_pending;

typedef struct rt_prediction {
    const rt_endpoint *endpoint;
    rt_notifier notifier;
    rtk_match *match;
    uint32_t player_slot; // beyond the game's players, for a spectator

    const rtk_world *confirmed, *before_confirmed;
    rt_roster settled, scratch;
    uint32_t predicted_tick;
    rt_predicted_tick predictions[RT_PREDICTION_RING]; // by tick, for those after the confirmed one

    uint8_t *own_inputs;   // by tick, in a ring like the predictions
    uint32_t sampled_tick; // the last that has one
    uint32_t due_tick;     // the last to predict, which input delay keeps before the sampled one

    uint32_t sync_test_ticks; // how far it runs ahead and rolls back before each settled tick

    rt_buffer pending;
    uint32_t pending_predicted; // how many of them the predicted ticks have run
    rt_buffer commands, restricted;
    rt_server_options options;
} rt_prediction;

// False if memory ran out; it can still be freed.
bool rt_prediction_init(rt_prediction *self, const rt_endpoint *endpoint);
void rt_prediction_free(rt_prediction *self);

static inline uint8_t *rt_own_input(const rt_prediction *self, uint32_t tick) {
    return self->own_inputs +
           (size_t)(tick % RT_PREDICTION_RING) * self->endpoint->game->info.input_size;
}

// The world at a tick from just before the confirmed one up to the predicted one, or NULL.
const rtk_world *rt_world_at_tick(const rt_prediction *self, uint32_t tick);

typedef enum rt_verdict {
    RT_VERIFIED,
    RT_DESYNC,
    RT_MALFORMED,
    RT_OTHER_OPTIONS,
    RT_UNKNOWN_VERSION
} rt_verdict;

// Starts again from a world that the server sent whole.
rt_verdict rt_adopt_world(rt_prediction *self, rt_reader message, uint32_t epoch);
// Takes the record of the tick after the confirmed one.
rt_verdict rt_confirm_tick(rt_prediction *self, rt_reader message);

// Predicts the tick after the predicted one, whose own input has been sampled.
void rt_predict_tick(rt_prediction *self);

// Rolls back to the confirmed tick, and predicts nothing until more ticks are due.
void rt_withdraw_predictions(rt_prediction *self);

// Predicts further ticks with this input in these player slots, rolls all predictions back, and
// predicts normally again. False if memory ran out.
bool rt_mispredict(rt_prediction *self, uint32_t ticks, uint64_t player_slots,
                   const uint8_t *input);

// pending.c. False if memory ran out.
bool rt_add_pending(rt_prediction *self, rtk_bytes command, uint64_t number);
// Forgets the oldest pending commands.
void rt_drop_pending(rt_prediction *self, uint32_t count);
// Readies one for the tick that is predicted next. False if it has to wait for a spawn.
bool rt_prepare_pending(rt_prediction *self, const rt_pending *pending, bool has_command_in_tick);
rtk_bytes rt_pending_as_predicted(const rt_pending *pending);
void rt_send_pending(const rt_prediction *self, const rt_pending *pending, rt_outbound *out);

#endif

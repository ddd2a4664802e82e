// When ticks run: how long a player's input is delayed, and pausing the match.
#ifndef RETICK_PACING_H
#define RETICK_PACING_H

#include <retick/game.h>
#include <retick/session.h>

RTK_BEGIN_C

typedef struct rtk_machine rtk_machine;

// ---- Input delay

enum {
    RTK_MAX_INPUT_DELAY_TICKS = 120, // in a descriptor
    RTK_NO_PREDICTION = -1,
};

// Input delay is the time from sampling an input, or sending a command, to presenting its tick.
// Each tick of delay is one tick less to predict. All zero is no delay.
typedef struct rtk_input_delay_desc {
    uint32_t struct_size;
    uint32_t ticks; // the delay, or with the fields below the shortest that it gets
    // Makes the delay follow the round trip, so that nothing is predicted, up to this many ticks.
    uint32_t max_ticks;
    // The most ticks to present beyond the confirmed one, or RTK_NO_PREDICTION. The delay grows as
    // far as that takes, even past max_ticks. 0 leaves only the limit of the prediction window.
    int32_t max_prediction_ticks;
} rtk_input_delay_desc;

// These set the delay of this machine's player, for this match and later ones. NULL means no delay.
// During a match the delay changes gradually. The one for local code applies after the frame.
RTK_API rtk_status rtk_machine_set_input_delay(rtk_machine *machine,
                                               const rtk_input_delay_desc *desc);
RTK_API rtk_status rtk_set_input_delay(rtk_frame *frame, const rtk_input_delay_desc *desc);

// ---- Pausing

// What may end a pause, besides the machine that hosts. NULL or all zero means nothing else.
typedef struct rtk_pause_desc {
    uint32_t struct_size;
    uint64_t timeout_us;     // it ends after this long
    bool until_join;         // it ends when a player is ready to join or to return
    bool players_may_resume; // any player may end it
} rtk_pause_desc;

// For match code: pauses the match after this tick. Only the server acts on the call, so shared
// code can make it too.
RTK_API rtk_status rtk_pause(rtk_tick *tick, const rtk_pause_desc *desc);

// On the machine that hosts, these two act at once, and a pause replaces any other. On a player's
// machine they ask the server, and `desc` is ignored. RTK_REFUSED means that this player may not
// ask now: see `may_pause` and `may_resume` in rtk_pause_state.
RTK_API rtk_status rtk_machine_pause(rtk_machine *machine, const rtk_pause_desc *desc);
RTK_API rtk_status rtk_machine_resume(rtk_machine *machine);

// The same for local code, which acts as this machine's player after the frame. RTK_REFUSED is no
// error. The player of the machine that hosts needs no permission.
RTK_API rtk_status rtk_pause_match(rtk_frame *frame);
RTK_API rtk_status rtk_resume_match(rtk_frame *frame);

// A player's pause also ends when that player leaves or is dropped.
typedef struct rtk_pausing_desc {
    uint32_t struct_size;
    uint64_t timeout_us;      // none: the longest that one pause lasts
    bool only_pauser_resumes; // otherwise any player may
} rtk_pausing_desc;

// Declares that any player may pause the match. NULL means all the defaults.
RTK_API rtk_status rtk_allow_pausing(rtk_game *game, const rtk_pausing_desc *desc);

RTK_END_C

#endif

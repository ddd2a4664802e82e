// The state of one machine that plays over UDP, and how it reports what happens.
#ifndef RETICK_PLAY_SESSION_H
#define RETICK_PLAY_SESSION_H

#include "base/byte_buffer.h"
#include "cluster/run_metadata.h"
#include "generate/bot.h"
#include "play/play.h"

#include <retick/trace.h>

typedef struct play_session {
    const play_desc *desc;
    play_report *report;
    game_copy *copy;
    follower *follower; // NULL unless the game has its own bot
    bot_config bot_config;
    bot bot;
    uint32_t bot_player; // the player whose number seeded the bot
    rtk_machine *machine;
    rtk_trace_writer *writer;
    run_metadata metadata;
    uint64_t entropy, start_us, now_us, frame_due_us, flush_due_us;
    rtk_status status;
    bool has_played, is_bot_acting;
    uint32_t first_tick, running_tick;
    uint64_t players;
    uint64_t reported_refusals;
    uint32_t reported_per_address;
    const rtk_declaration *running;
    char *error;
    byte_buffer saved;
} play_session;

static inline const finding *first_finding(const play_session *self) {
    return self->report->result.findings.items;
}

__attribute__((format(printf, 2, 3))) void play_report_status(const play_session *self,
                                                              const char *format, ...);
// The machine's observer. `context` is the session.
void play_handle_note(void *context, const rtk_note *note);
// Adds the finding for a crash or a hang of the game.
void play_report_fault(play_session *self);
// Tells the host's user of refused handshakes, and of one address that takes most of the match.
void play_report_peers(play_session *self);

#endif

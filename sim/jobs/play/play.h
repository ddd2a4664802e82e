// One machine in a match over real UDP, in real time, with a bot for its player.
#ifndef RETICK_PLAY_PLAY_H
#define RETICK_PLAY_PLAY_H

#include "game/game_copy.h"

#include <retick/udp.h>
#include <signal.h>
#include <stdio.h>

typedef struct play_desc {
    game_source source; // its seed is the match's and the bot's
    const char *name;
    rtk_udp *udp;
    const rtk_address *server; // NULL to host
    bool dedicated, spectator;
    const char *payload;   // NULL means the game's test_payload
    uint64_t token;        // 0 for a new one
    rtk_bytes saved;       // the match to host; without data, a new one
    const char *save_path; // where to save the match when it ends; or NULL
    // Each is 0 for none. Ticks count from the one at which this machine began to play.
    uint64_t most_ticks, most_time_us;
    uint64_t peer_timeout_us; // after which a silent peer is dropped; 0 for the runtime's default
    const volatile sig_atomic_t *stop;
    FILE *trace;
    const char *trace_path;
    // Receives a line, without its newline, when the connection or the roster changes.
    void (*on_status)(void *context, const char *line);
    void *context;
} play_desc;

typedef struct play_report {
    outcome result;                        // with the first finding, if there was one
    rtk_machine_info info;                 // as the match ended
    uint64_t ticks, hash;                  // the ticks played, and the hash of the confirmed world
    char reason[RTK_MAX_REASON_BYTES + 1]; // what info.reason points to
} play_report;

// Plays until a limit, a stop, a finding or the end of the match. Returns NULL, or why it couldn't
// play or record, for the caller to free. Clear report->result in any case.
char *play_match(const play_desc *desc, play_report *report);

#endif

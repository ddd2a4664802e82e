// The options that decide a match: what a game asked for, and whether another machine's agree.
#ifndef RETICK_MATCH_OPTIONS_H
#define RETICK_MATCH_OPTIONS_H

#include "match/game.h"
#include "match/simulation.h"

// These look an adapter's option up, or return the fallback. The second adds it to its match's.
const char *rt_local_option(const rtk_game *game, const char *key, const char *fallback);
const char *rt_match_option(rtk_match *match, const char *key, const char *fallback);

// How many this machine has for that version of the match code. For one version it only grows.
uint32_t rt_option_count(const rtk_match *match, uint32_t version);
// Writes hashes and no values, since an option may hold a secret. Nothing if there are no options.
void rt_write_options(const rtk_match *match, uint32_t version, rt_buffer *out);

// The same without the version, for a saved match.
void rt_write_option_list(const rtk_match *match, uint32_t version, rt_buffer *out);
bool rt_is_option_list(rtk_bytes list);
// The key of the first of a game's or a match's own options that differs from a list's, or NULL.
const char *rt_differing_option(const rt_buffer *own, rtk_bytes list);

// The server's options, as a client keeps them.
typedef struct rt_server_options {
    rt_buffer written;
    uint32_t compared; // how many of this machine's are known to agree with them
    char difference[RTK_MAX_REASON_BYTES + 1];
} rt_server_options;

// False if the bytes aren't what rt_write_options writes.
bool rt_keep_server_options(rt_server_options *options, rtk_bytes written);
// Compares the options that both machines asked for. If one differs, `difference` names it.
bool rt_options_agree(rt_server_options *options, const rtk_match *match);

#endif

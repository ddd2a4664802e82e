// Saving a whole match, so that a later program can host it: see `saved` in rtk_hosting_desc.
#ifndef RETICK_SAVED_MATCH_H
#define RETICK_SAVED_MATCH_H

#include <retick/frame.h>
#include <retick/match.h>

RTK_BEGIN_C

typedef struct rtk_machine rtk_machine;

// These save the server's latest tick, and call `write` once, with all the bytes. Those hold the
// match's secrets, so keep them from its players. On a machine that doesn't host, both return
// RTK_REFUSED, which is no error. With no `write`, they only tell whether the machine can save.
RTK_API rtk_status rtk_machine_save_match(rtk_machine *machine,
                                          void (*write)(void *context, rtk_bytes bytes),
                                          void *context);
RTK_API rtk_status rtk_save_match(rtk_frame *frame, void (*write)(void *context, rtk_bytes bytes),
                                  void *context);

// The caller sets struct_size.
typedef struct rtk_saved_match_info {
    uint32_t struct_size;
    uint32_t tick;
    uint64_t players;                // bit n - 1 is set if player n was in the match
    uint32_t version;                // of the match code that it ran, which may have changed since
    char problem[RTK_PROBLEM_BYTES]; // why the game can't host it, or ""
} rtk_saved_match_info;

// These check that the game can host the bytes, without running any of its code. RTK_BAD_DATA is no
// error. `info` may be NULL.
RTK_API rtk_status rtk_game_check_saved_match(const rtk_game *game, rtk_bytes saved,
                                              rtk_saved_match_info *info);
RTK_API rtk_status rtk_check_saved_match(rtk_frame *frame, rtk_bytes saved,
                                         rtk_saved_match_info *info);

RTK_END_C

#endif

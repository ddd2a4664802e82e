// Who the players of a match are. A player slot is reused, but an identity never is. When a slot
// passes to another identity, the entities of the one before lose their rtk_owner, and they get it
// back when that player returns, in whichever slot. Both happen before any handler of Joined runs.
#ifndef RETICK_IDENTITY_H
#define RETICK_IDENTITY_H

#include <retick/observe.h>

RTK_BEGIN_C

enum {
    RTK_MAX_PROFILE_BYTES = 127,
    // Identities with no slot that a match remembers. Past that it forgets the one that lost its
    // slot first, preferring one that owns nothing, and those entities never get their owner back.
    RTK_MAX_ABSENT_PLAYERS = 1024,
};

// It is public, and means nothing in another match unless an approver gave it. Zero is nobody.
// Store this, and not an rtk_player, to refer to a player who may leave.
typedef uint64_t rtk_identity;

// The runtime owns this. It is valid until the function that got it returns or, if it came from a
// world, for as long as that. All zero means that there is no such player.
typedef struct rtk_player_info {
    rtk_identity identity;
    rtk_player player; // the slot that it has, or last had if nobody has taken that since
    bool present;      // it is in the match at this tick
    uint32_t joins;    // more than 1 for a returning player; 0 for an approved spectator
    uint32_t tick;     // on which it last joined or left
    uint32_t profile_size;
    char profile[RTK_MAX_PROFILE_BYTES + 1]; // from the approver, with a zero after it
} rtk_player_info;

// These two never return NULL. The first finds who has a slot, or last had it.
RTK_API const rtk_player_info *rtk_world_player_info(const rtk_world *world, rtk_player player);
RTK_API const rtk_player_info *rtk_world_find_player(const rtk_world *world, rtk_identity identity);
// All whom the match remembers: those with a slot, and then the others. NULL past the last.
RTK_API const rtk_player_info *rtk_world_known_player(const rtk_world *world, uint32_t index);
// Advances *entity, which starts as no entity, to the next one that this identity owns, or would
// get back. False after the last.
RTK_API bool rtk_world_next_owned(const rtk_world *world, rtk_identity identity,
                                  rtk_entity *entity);

// The macros below call these. Don't use the worlds for anything else.
RTK_API const rtk_world *rtk_tick_world_(rtk_tick *tick);
RTK_API const rtk_world *rtk_frame_world_(rtk_frame *frame);

RTK_END_C

// The same for match code and local code: `from` is a tick or a frame. They need no declaration. A
// frame reads the presented world.
#define rtk_player_info_of(from, player) rtk_world_player_info(RTK_WORLD_OF_(from), player)
#define rtk_identity_of(from, player) (rtk_player_info_of(from, player)->identity)
#define rtk_find_player(from, identity) rtk_world_find_player(RTK_WORLD_OF_(from), identity)
#define rtk_known_player(from, index) rtk_world_known_player(RTK_WORLD_OF_(from), index)
#define rtk_next_owned(from, identity, entity)                                                     \
    rtk_world_next_owned(RTK_WORLD_OF_(from), identity, entity)

// clang-format off
#ifdef __cplusplus
inline const rtk_world *rtk_world_of_(rtk_tick *tick) { return rtk_tick_world_(tick); }
inline const rtk_world *rtk_world_of_(rtk_frame *frame) { return rtk_frame_world_(frame); }
#define RTK_WORLD_OF_(from) rtk_world_of_(from)
#else
#define RTK_WORLD_OF_(from)                                                                        \
    _Generic((from), rtk_tick *: rtk_tick_world_, rtk_frame *: rtk_frame_world_)(from)
#endif
// clang-format on

#endif

// The components and events that every game has.
#ifndef RETICK_BUILTINS_H
#define RETICK_BUILTINS_H

#include <retick/types.h>

// The player that an entity belongs to. Systems read and change it like any component.
typedef struct rtk_owner {
    rtk_player player;
} rtk_owner;
RTK_DEFINE_TYPE(rtk_owner, "Owner", RTK_ROLE_COMPONENT, NULL, RTK_FIELD(player));

// Emitted once, to set the match up before its first tick.
RTK_DEFINE_EMPTY_TYPE(rtk_started, "Started", RTK_ROLE_EVENT);

// Emitted at the start of the tick on which a player joins or leaves.
typedef struct rtk_joined {
    rtk_player player;
} rtk_joined, rtk_left;
RTK_DEFINE_TYPE(rtk_joined, "Joined", RTK_ROLE_EVENT, NULL, RTK_FIELD(player));
RTK_DEFINE_TYPE(rtk_left, "Left", RTK_ROLE_EVENT, NULL, RTK_FIELD(player));

// Emitted for a match entity or a local entity, just after it is spawned and just before it is
// destroyed.
RTK_DEFINE_EMPTY_TYPE(rtk_spawned, "Spawned", RTK_ROLE_EVENT);
RTK_DEFINE_EMPTY_TYPE(rtk_destroyed, "Destroyed", RTK_ROLE_EVENT);

// Only local code receives the remaining events. This one is emitted once, as the program starts.
RTK_DEFINE_EMPTY_TYPE(rtk_launched, "Launched", RTK_ROLE_LOCAL_EVENT);

// An entity has started or stopped matching the handler's terms. A handler that selects no entity
// receives these when a match starts and ends.
RTK_DEFINE_EMPTY_TYPE(rtk_shown, "Shown", RTK_ROLE_LOCAL_EVENT);
RTK_DEFINE_EMPTY_TYPE(rtk_hidden, "Hidden", RTK_ROLE_LOCAL_EVENT);

// The local fields that the handler names were written, and are about to be released.
RTK_DEFINE_EMPTY_TYPE(rtk_forgotten, "Forgotten", RTK_ROLE_LOCAL_EVENT);

// This machine received a whole world instead of these ticks, so their events won't be delivered.
typedef struct rtk_gap {
    uint32_t first_tick, last_tick;
} rtk_gap;
RTK_DEFINE_TYPE(rtk_gap, "Gap", RTK_ROLE_LOCAL_EVENT, NULL, RTK_FIELD(first_tick),
                RTK_FIELD(last_tick));

#endif

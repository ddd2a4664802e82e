// The components and events that every game has.
#ifndef RETICK_BUILTINS_H
#define RETICK_BUILTINS_H

#include <retick/types.h>

// The player that an entity belongs to. Systems read and change it like any component.
typedef struct rtk_owner {
    rtk_player player;
} rtk_owner;
RTK_DEFINE_TYPE(rtk_owner, "Owner", RTK_ROLE_COMPONENT, NULL, RTK_FIELD(player));

// Once, to set the match up before its first tick.
RTK_DEFINE_EMPTY_TYPE(rtk_started, "Started", RTK_ROLE_EVENT);

// At the start of the tick on which a player comes or goes.
typedef struct rtk_joined {
    rtk_player player;
} rtk_joined, rtk_left;
RTK_DEFINE_TYPE(rtk_joined, "Joined", RTK_ROLE_EVENT, NULL, RTK_FIELD(player));
RTK_DEFINE_TYPE(rtk_left, "Left", RTK_ROLE_EVENT, NULL, RTK_FIELD(player));

// For an entity, of the match or local: just after it came, and just before it goes.
RTK_DEFINE_EMPTY_TYPE(rtk_spawned, "Spawned", RTK_ROLE_EVENT);
RTK_DEFINE_EMPTY_TYPE(rtk_destroyed, "Destroyed", RTK_ROLE_EVENT);

// Only local code hears the rest. This one comes once, as the program starts.
RTK_DEFINE_EMPTY_TYPE(rtk_launched, "Launched", RTK_ROLE_LOCAL_EVENT);

// An entity has come to meet the handler's terms, or has stopped meeting them. A handler that
// selects no entity hears these as a match comes and goes.
RTK_DEFINE_EMPTY_TYPE(rtk_shown, "Shown", RTK_ROLE_LOCAL_EVENT);
RTK_DEFINE_EMPTY_TYPE(rtk_hidden, "Hidden", RTK_ROLE_LOCAL_EVENT);

// The local fields that the handler names were written, and are about to be released.
RTK_DEFINE_EMPTY_TYPE(rtk_forgotten, "Forgotten", RTK_ROLE_LOCAL_EVENT);

// This machine got a whole world in place of these ticks, so their events won't be heard.
typedef struct rtk_gap {
    uint32_t first_tick, last_tick;
} rtk_gap;
RTK_DEFINE_TYPE(rtk_gap, "Gap", RTK_ROLE_LOCAL_EVENT, NULL, RTK_FIELD(first_tick),
                RTK_FIELD(last_tick));

#endif

// Orders: commands that name an entity whose spawn the sender has only predicted. Such a command
// travels with a description of those spawns. Just before it runs, the server replaces each
// predicted identity with the real one, and so does the sender's own prediction. Records hold only
// the result.
#ifndef RETICK_MATCH_ORDERS_H
#define RETICK_MATCH_ORDERS_H

#include "match/spawn_log.h"

enum {
    // As many entities as a command can hold, each with all its sources.
    RT_MAX_ORDER_SPAWNS = RTK_MAX_COMMAND_BYTES / sizeof(rtk_entity) * (RT_MAX_SOURCES + 1),
    // The command and its description, in which no spawn takes 64 bytes.
    RT_MAX_ORDER_BYTES = RTK_MAX_COMMAND_BYTES + 64 * RT_MAX_ORDER_SPAWNS,
};

// Appends the tag, if the game has a spawn log and there is room. Returns the command's id, or 0.
uint32_t rt_tag_command(const rtk_match *match, rtk_player sender, uint32_t tick, uint64_t number,
                        rt_buffer *command);

// Writes nothing unless the command is an order. `confirmed` is the sender's confirmed world.
void rt_describe_order(const rtk_world *confirmed, rtk_command command, rt_buffer *out);

typedef struct rt_order {
    rtk_player sender;
    rtk_bytes description;
    uint8_t *command; // encoded. Its size never changes
    size_t size;
    bool has_command_in_tick; // an earlier one of its sender runs in the same tick
} rt_order;

typedef enum rt_order_state {
    RT_ORDER_READY,
    RT_ORDER_WAITS, // for a spawn, so try again in the next tick. The command is unchanged
    RT_ORDER_DAMAGED
} rt_order_state;

// Makes the command name the real entities, for the match's next tick.
rt_order_state rt_resolve_order(rtk_match *match, const rt_order *order);

#endif

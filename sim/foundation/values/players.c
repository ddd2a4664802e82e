// The conditions under which a bot sends inputs and commands.
#include "values/players.h"

enum {
    MOST_PENDING_COMMANDS = 256, // well below the runtime's limit
};

bool is_active_player(const rtk_machine_info *info) {
    return info->state == RTK_PLAYING && info->player.number;
}

bool player_can_send_command(const rtk_machine_info *info) {
    return is_active_player(info) && info->pending_commands < MOST_PENDING_COMMANDS;
}

bool is_player_command(const rtk_type_info *info) {
    return info->type->role == RTK_ROLE_COMMAND && info->in_match && !info->internal;
}

// What a player can send, and when. All bots follow these rules, whether in C or in Lua.
#ifndef RETICK_VALUES_PLAYERS_H
#define RETICK_VALUES_PLAYERS_H

#include <retick/inspect.h>
#include <retick/machine.h>

// Whether the machine is in a match, and not as a spectator.
bool is_active_player(const rtk_machine_info *info);
// Also false if so many commands are pending that a long partition could fill the runtime's queue.
bool player_can_send_command(const rtk_machine_info *info);

// Whether the type is one of the game's own commands, as opposed to one of the runtime's.
bool is_player_command(const rtk_type_info *info);

#endif

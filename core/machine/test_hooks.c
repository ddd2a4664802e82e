// Lets tests force a client to roll back, run a sync test, and fetch the world.
#include "machine/machine.h"

static rtk_status need_world(rtk_machine *machine, const char *action) {
    rt_errors *errors = rt_machine_errors(machine);
    return machine->client && machine->client->prediction.confirmed
               ? RTK_OK
               : rt_fail(errors, RTK_MISUSE, "only a client that has a world can %s", action);
}

rtk_status rtk_machine_roll_back(rtk_machine *machine, uint32_t ticks, rtk_player player,
                                 const void *input) {
    const rtk_game *game = machine->desc.game;
    if (game->info.lockstep) {
        return rt_fail(rt_machine_errors(machine), RTK_MISUSE, RT_NO_ROLLBACK);
    }
    if (need_world(machine, "roll back") != RTK_OK) {
        return RTK_MISUSE;
    }
    if (ticks == 0 || ticks > RTK_MAX_WINDOW_TICKS || player.number > game->info.max_players) {
        return rt_fail(&machine->errors, RTK_LIMIT,
                       "a rollback takes 1 to %d wrong ticks, and a player up to %u",
                       RTK_MAX_WINDOW_TICKS, (unsigned)game->info.max_players);
    }
    uint8_t encoded[RTK_MAX_INPUT_BYTES];
    char problem[RTK_PROBLEM_BYTES];
    rtk_status status = input ? rtk_encode_input(game, input, encoded, problem) : RTK_OK;
    if (status != RTK_OK) {
        return rt_fail(&machine->errors, status, "%s", problem);
    }
    uint64_t player_slots = player.number ? UINT64_C(1) << (player.number - 1) : UINT64_MAX;
    return rt_mispredict(&machine->client->prediction, ticks, player_slots,
                         input ? encoded : game->default_input)
               ? RTK_OK
               : rt_fail(&machine->errors, RTK_NO_MEMORY, "out of memory");
}

rtk_status rtk_machine_sync_test(rtk_machine *machine, uint32_t ticks) {
    rt_errors *errors = rt_machine_errors(machine);
    if (ticks && machine->desc.game->info.lockstep) {
        return rt_fail(errors, RTK_MISUSE, RT_NO_ROLLBACK);
    }
    if (!machine->client || !machine->client->desc.spectator) {
        return rt_fail(errors, RTK_MISUSE, "only a spectator can run a sync test");
    }
    if (ticks > RTK_MAX_WINDOW_TICKS) {
        return rt_fail(errors, RTK_LIMIT, "a sync test runs at most %d ticks ahead",
                       RTK_MAX_WINDOW_TICKS);
    }
    machine->client->prediction.sync_test_ticks = ticks;
    return RTK_OK;
}

rtk_status rtk_machine_fetch_world(rtk_machine *machine) {
    if (need_world(machine, "fetch another") != RTK_OK) {
        return RTK_MISUSE;
    }
    rt_client_ask_for_world(machine->client);
    return RTK_OK;
}

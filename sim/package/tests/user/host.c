// Hosts a match for a second of simulated time, using only the runtime, and fails unless ticks ran.
#include <retick/machine.h>

static void drop(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)context, (void)to, (void)datagram;
}

int main(void) {
    rtk_game *game = NULL;
    rtk_machine *machine = NULL;
    rtk_build_desc build = {.struct_size = sizeof build, .declare = retick_game};
    bool ok = rtk_game_build(&build, &game) == RTK_OK;
    rtk_machine_desc desc = {.struct_size = sizeof desc, .game = game, .entropy = 1, .send = drop};
    ok = ok && rtk_machine_create(&desc, &machine) == RTK_OK &&
         rtk_machine_host(machine, NULL) == RTK_OK;
    for (uint64_t now_us = 0; ok && now_us < 1000000; now_us += 10000) {
        ok = rtk_machine_update(machine, now_us) == RTK_OK;
    }
    ok = ok && rtk_machine_get_info(machine)->confirmed_tick >= 50;
    rtk_machine_destroy(machine);
    rtk_game_destroy(game);
    return ok ? 0 : 1;
}

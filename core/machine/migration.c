// Changes a machine's role in a match: it takes the match over, or leaves a fork that has lost.
#include "machine/machine.h"
#include "net/peer.h"

// The client is kept, so the local side notices no break.
static rtk_status take_over(rtk_machine *machine) {
    rt_client *client = machine->client;
    const rt_prediction *prediction = &client->prediction;
    rt_inheritance inheritance = {prediction->confirmed,     &prediction->settled,
                                  &client->membership,       client->handshake.match,
                                  prediction->player_slot,   &client->pacing.pause,
                                  client->search.host_closed};
    rt_endpoint endpoint = rt_machine_endpoint(machine);
    rtk_hosting_desc desc = {.timeout_us = client->server_timeout_us};
    rtk_status status = rt_server_create(&endpoint, &desc, &inheritance, &machine->server);
    if (status == RTK_OK) {
        rtk_address own = rt_own_address();
        rt_follow(client, &own, &machine->server->merge.own);
    }
    return status;
}

// The two forks differ in ticks that this machine has confirmed, so to local code, checks and
// traces one match ends and another is joined. Pending commands were meant for the old one.
static rtk_status rejoin(rtk_machine *machine) {
    const rt_client *before = machine->client;
    rt_client *client = rt_machine_make_client(machine, &before->desc);
    if (!client) {
        return RTK_NO_MEMORY;
    }
    rt_prepare_rejoin(client, before,
                      machine->server ? &machine->server->membership : &before->membership);
    machine->info.merges += machine->info.ending != RTK_ENDED_SUPERSEDED;
    rt_machine_end_match(machine, RTK_ENDED_SUPERSEDED);
    machine->client = client;
    return machine->memory.exhausted ? RTK_NO_MEMORY : RTK_OK;
}

rtk_status rt_machine_migrate(rtk_machine *machine) {
    rt_client *client = machine->client;
    if (machine->server && machine->server->merge.has_yielded) {
        rtk_address winner = machine->server->merge.rival.address;
        if (!client) {
            machine->info.server = winner;
            machine->info.merges++;
            rt_machine_end_match(machine, RTK_ENDED_SUPERSEDED);
            return RTK_OK;
        }
        rt_supersede(client, &winner);
    }
    if (!client || client->connection != RT_OVER) {
        return client && client->search.election.won ? take_over(machine) : RTK_OK;
    }
    if (client->ending == RTK_ENDED_SUPERSEDED) {
        return rejoin(machine);
    }
    // To a player who didn't ask to join, these would not say why the match has ended.
    if (machine->info.ending == RTK_ENDED_SUPERSEDED &&
        (client->ending == RTK_ENDED_TIMEOUT || client->ending == RTK_ENDED_FULL ||
         client->ending == RTK_ENDED_CLOSED)) {
        client->ending = RTK_ENDED_SUPERSEDED;
    }
    return RTK_OK;
}

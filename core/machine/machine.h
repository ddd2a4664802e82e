// A machine: the local side, a client and a server, any of which it may lack, wired together.
#ifndef RETICK_MACHINE_MACHINE_H
#define RETICK_MACHINE_MACHINE_H

#include "local/local.h"
#include "machine/close_resender.h"
#include "net/client.h"
#include "net/server.h"

struct rtk_machine {
    rtk_machine_desc desc;
    rt_memory memory;
    rt_errors errors;
    rt_notifier notifier;
    rtk_machine_info info;
    uint64_t now_us, matches;

    rt_local *local;
    rt_client *client;
    rt_server *server;
    rt_buffer earlier_games; // const rtk_game *
    rt_close_resender close_resender;
    bool leaving; // what is sent now closes a connection

    rtk_input_delay_desc input_delay;
    bool made_token; // the runtime chose its client's token, in this match or in the saved one
    rt_host_approval approval;
    rtk_client_info listed_client;
    char reason[RTK_MAX_REASON_BYTES + 1]; // for info.ending

    uint64_t commands_sent;
    bool has_input; // from the host, in place of the sampler's
    uint8_t input[RTK_MAX_INPUT_BYTES];
};

// Starts an entry point: forgets the last error.
static inline rt_errors *rt_machine_errors(rtk_machine *machine) {
    rt_errors_clear(&machine->errors);
    return &machine->errors;
}

rt_endpoint rt_machine_endpoint(rtk_machine *machine);
// The client isn't the machine's yet. NULL if memory ran out.
rt_client *rt_machine_make_client(rtk_machine *machine, const rtk_join_desc *join);
void rt_machine_end_match(rtk_machine *machine, rtk_ending ending);
// Ends its match, and returns RTK_NO_MEMORY.
rtk_status rt_machine_out_of_memory(rtk_machine *machine);
// Carries out what local code asked for, and makes that code's status and error the machine's.
rtk_status rt_machine_after_local_code(rtk_machine *machine, rtk_status status);

// pacing.c
// Adds what this machine may do to a pause, which may be NULL.
rtk_pause_state rt_machine_pause_state(const rtk_machine *machine, const rt_pause *pause);
// Carries out what local code asked for.
void rt_machine_apply_pacing(rtk_machine *machine);
// Updates the fields of its info that are about input delay and pauses.
void rt_machine_describe_pacing(rtk_machine *machine);

// migration.c: acts on a won election or a lost fork, after an update. Fails if memory ran out.
rtk_status rt_machine_migrate(rtk_machine *machine);

// hosting.c: how local code saves the match.
rtk_status rt_machine_save(void *context, void (*write)(void *context, rtk_bytes bytes),
                           void *write_context);

// presentation.c: what a client and local code are given to reach each other.
void rt_machine_sample(void *context, rtk_player player, uint8_t *encoded);
rtk_status rt_machine_send_command(void *context, rtk_value command, rt_errors *errors);

#endif

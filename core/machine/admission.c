// How a host program decides who is in its match: its approver, deferred answers, kicks and bans.
#include "machine/machine.h"

#include <retick/transport.h>

void rtk_machine_set_approver(rtk_machine *machine, rtk_approver_fn *approve, void *user) {
    machine->approval.approver = (rtk_approver_desc){.approve = approve, .user = user};
}

void rtk_machine_set_ticket_source(rtk_machine *machine, rtk_ticket_fn *ticket_of, void *context) {
    machine->approval.ticket_of = ticket_of;
    machine->approval.ticket_context = context;
}

const rtk_join_request_info *rtk_machine_waiting_join(rtk_machine *machine, uint32_t index) {
    return machine->server ? rt_server_waiting_join(machine->server, index) : NULL;
}

rtk_status rtk_machine_answer_join(rtk_machine *machine, uint64_t request, bool approved,
                                   const rtk_join_answer *answer) {
    rt_errors *errors = rt_machine_errors(machine);
    rtk_join_answer ours;
    if (!rt_copy_desc(&ours, sizeof ours, answer)) {
        return rt_fail(errors, RTK_MISUSE, "the rtk_join_answer has no struct_size");
    }
    if (ours.profile_size > RTK_MAX_PROFILE_BYTES) {
        return rt_fail(errors, RTK_LIMIT, "a profile is at most %d bytes", RTK_MAX_PROFILE_BYTES);
    }
    return machine->server &&
                   rt_server_answer_join(machine->server, request, approved, answer ? &ours : NULL)
               ? RTK_OK
               : rt_fail(errors, RTK_NOT_FOUND, "no client is waiting for that answer");
}

const rtk_client_info *rtk_machine_client(rtk_machine *machine, uint32_t index) {
    return machine->server && rt_server_client(machine->server, index, &machine->listed_client)
               ? &machine->listed_client
               : NULL;
}

static rtk_status set_standing(rtk_machine *machine, rt_barred who, const char *reason) {
    rt_errors *errors = rt_machine_errors(machine);
    if (!machine->server) {
        return rt_fail(errors, RTK_MISUSE,
                       "only the machine that hosts a match can kick and ban (rule kick)");
    }
    rtk_status status = rt_server_kick(machine->server, who, reason);
    if (machine->memory.exhausted) {
        return rt_machine_out_of_memory(machine);
    }
    switch (status) {
    case RTK_OK: return RTK_OK;
    case RTK_MISUSE:
        return rt_fail(errors, status, "the host's own player can't be kicked (rule kick)");
    case RTK_LIMIT:
        return rt_fail(errors, status, "a match has up to %d bans, so the client may join again",
                       RTK_MAX_BANS);
    default:
        return rt_fail(errors, status, "%s",
                       who.standing == RT_NOT_BARRED ? "that identity isn't banned"
                                                     : "the match has nobody with that identity");
    }
}

rtk_status rtk_machine_kick(rtk_machine *machine, rtk_identity identity, const char *reason) {
    return set_standing(machine, (rt_barred){identity, RT_KICKED}, reason);
}

rtk_status rtk_machine_ban(rtk_machine *machine, rtk_identity identity, const char *reason) {
    return set_standing(machine, (rt_barred){identity, RT_BANNED}, reason);
}

rtk_status rtk_machine_unban(rtk_machine *machine, rtk_identity identity) {
    return set_standing(machine, (rt_barred){identity, RT_NOT_BARRED}, NULL);
}

// Acts as the host program of a sandboxed machine where that decides who is in its match.
#include "cluster/sandboxed_machine.h"

#include <retick/containers.h>
#include <string.h>

static rtk_join_decision defer(const rtk_join_request_info *request, rtk_join_answer *answer) {
    (void)answer;
    return request->own ? RTK_JOIN_APPROVED : RTK_JOIN_DEFERRED;
}

void sandboxed_answer_joins(sandboxed_machine *machine) {
    rtk_machine *runtime = machine->node->view.runtime;
    for (const rtk_join_request_info *request;
         !machine->holds_joins && (request = rtk_machine_waiting_join(runtime, 0));) {
        rtk_machine_answer_join(runtime, request->number, true, NULL);
    }
}

rtk_bytes sandboxed_payload(const sandboxed_machine *machine, const action *join) {
    const rtk_approver_desc *approver = rtk_game_get_info(machine->node->view.game)->approver;
    if (join && join->data) {
        return (rtk_bytes){join->data_size > 1 ? join->data : NULL, join->data_size - 1};
    }
    return (rtk_bytes){approver ? (const uint8_t *)approver->test_payload : NULL, 0};
}

static rtk_status answer(rtk_machine *runtime, const action *step, uint32_t peer) {
    rtk_address address = address_of_node(peer);
    const rtk_join_request_info *request;
    for (uint32_t i = 0; (request = rtk_machine_waiting_join(runtime, i)) &&
                         memcmp(&request->address, &address, sizeof address) != 0;) {
        i++;
    }
    rtk_join_answer given = {sizeof given, .roles = step->answer.roles};
    const char *text = step->text ? step->text : "";
    if (step->answer.approved) {
        rtk_text_set(given.profile, "%s", text);
    } else {
        rtk_text_set(given.reason, "%s", text);
    }
    return rtk_machine_answer_join(runtime, request ? request->number : 0, step->answer.approved,
                                   step->text || given.roles ? &given : NULL);
}

rtk_status sandboxed_admit(sandboxed_machine *machine, const action *step, uint32_t peer) {
    rtk_machine *runtime = machine->node->view.runtime;
    if (step->kind == ACTION_HOLD_JOINS) {
        machine->holds_joins = step->holds_joins;
        rtk_machine_set_approver(runtime, defer, NULL);
        return RTK_OK;
    }
    if (step->kind == ACTION_ANSWER_JOIN) {
        return answer(runtime, step, peer);
    }
    const cluster_machine *target = cluster_machine_at(machine->node->sim, peer);
    rtk_identity identity = target ? target->identity : 0;
    if (step->kind == ACTION_SET_SPECTATOR_ROLES) {
        return rtk_machine_set_spectator_roles(runtime, identity, step->seat.roles);
    }
    if (step->kind != ACTION_UNBAN) {
        return (step->kind == ACTION_BAN ? rtk_machine_ban : rtk_machine_kick)(runtime, identity,
                                                                               step->text);
    }
    rtk_status status = rtk_machine_unban(runtime, identity);
    if (status == RTK_OK) {
        checks_ban_lifted(machine->checked, identity);
    }
    return status;
}

// Asks the approvers about a client that wants to join. A client repeats its JOIN until it is
// answered, so a deferred decision is only stored, and is carried out when the next JOIN comes.
#include "net/peer.h"

typedef struct applicant {
    rtk_join_request_info request;
    rtk_join_decision decision;
    rtk_join_answer answer;
    uint64_t ticket, key;
    uint64_t heard_at_us;
    bool is_answered; // the attempt with this key has the decision, and a later one asks anew
    char payload[RTK_MAX_PAYLOAD_BYTES + 1];
} applicant;

static uint32_t applicant_count(const rt_server *server) {
    return RT_COUNT(server->admissions.applicants, applicant);
}

static applicant *applicant_at(const rt_server *server, uint32_t index) {
    return &RT_ITEMS(server->admissions.applicants, applicant)[index];
}

static void remove_applicant(rt_server *server, uint32_t index) {
    rt_buffer_cut(&server->admissions.applicants, index * sizeof(applicant), sizeof(applicant));
}

static bool has_approver(const rt_server *server) {
    return server->match->game->approver.approve || server->endpoint.approval->approver.approve;
}

bool rt_needs_approval(const rt_server *server) {
    return has_approver(server) || server->admissions.inherits_approval;
}

// ---- Deciding

static const rtk_join_request_info *request_of(const rt_server *server, applicant *self) {
    const rt_host_approval *host = server->endpoint.approval;
    rtk_bytes ticket = host->ticket_of
                           ? host->ticket_of(host->ticket_context, &self->request.address)
                           : (rtk_bytes){0};
    self->request.ticket = ticket.data;
    self->request.ticket_size = ticket.size;
    self->request.payload = self->payload;
    self->request.world = server->world;
    return &self->request;
}

static void decide(const rt_server *server, applicant *self) {
    const rtk_approver_desc *approvers[] = {&server->match->game->approver,
                                            &server->endpoint.approval->approver};
    // A new host that lacks its predecessor's approver lets in only those whom the match knows.
    self->decision =
        has_approver(server) || self->request.returning ? RTK_JOIN_APPROVED : RTK_JOIN_REFUSED;
    if (!has_approver(server)) {
        const rtk_player_info *known = rtk_world_find_player(server->world, self->request.identity);
        memcpy(self->answer.profile, known->profile, sizeof known->profile);
        self->answer.profile_size = known->profile_size;
        rt_set_reason(self->answer.reason, "the match's new host can't approve newcomers");
    }
    for (size_t i = 0; i < RTK_COUNT_(approvers) && self->decision != RTK_JOIN_REFUSED; i++) {
        if (approvers[i]->approve) {
            self->request.user = approvers[i]->user;
            self->decision = approvers[i]->approve(request_of(server, self), &self->answer);
        }
    }
}

static bool is_same_request(const applicant *self, const rt_handshake *join) {
    return self->ticket == join->ticket && self->request.spectator == (join->spectator != 0) &&
           (!self->is_answered || self->key == join->key) &&
           self->request.payload_size == join->tail.size &&
           memcmp(self->payload, join->tail.data, join->tail.size) == 0;
}

// An address or a token has one request at a time. False if too many others are waiting.
static bool make_room(rt_server *server, const rtk_address *from, uint64_t ticket) {
    for (uint32_t i = applicant_count(server); i-- > 0;) {
        const applicant *each = applicant_at(server, i);
        if (each->ticket == ticket || rt_same_address(&each->request.address, from)) {
            remove_applicant(server, i);
        }
    }
    for (uint32_t i = 0; applicant_count(server) == RTK_MAX_WAITING_JOINS; i++) {
        if (i == RTK_MAX_WAITING_JOINS) {
            return false;
        }
        if (applicant_at(server, i)->is_answered) {
            remove_applicant(server, i);
        }
    }
    return true;
}

static applicant *apply(rt_server *server, const rtk_address *from, const rt_handshake *join) {
    for (uint32_t i = 0; i < applicant_count(server); i++) {
        applicant *each = applicant_at(server, i);
        if (is_same_request(each, join) && rt_same_address(&each->request.address, from)) {
            return each;
        }
    }
    applicant *added = make_room(server, from, join->ticket)
                           ? RT_PUSH(server->admissions.applicants, applicant)
                           : NULL;
    if (!added) {
        return NULL;
    }
    rtk_identity identity = rt_identity_of_ticket(join->ticket);
    const rtk_player_info *known = rtk_world_find_player(server->world, identity);
    rtk_address own = rt_own_address();
    // Numbers differ between matches, so that a late answer can't decide another's request.
    *added = (applicant){
        .request = {.number = server->endpoint.entropy / 2 + ++server->admissions.requests,
                    .identity = identity,
                    .address = *from,
                    .spectator = join->spectator != 0,
                    .returning = join->spectator ? known->identity : known->joins,
                    .own = rt_same_address(from, &own),
                    .payload_size = join->tail.size},
        .answer.struct_size = sizeof added->answer,
        .ticket = join->ticket};
    memcpy(added->payload, join->tail.data, join->tail.size);
    decide(server, added);
    return added;
}

static rt_approval approval_from(const applicant *self) {
    const rtk_join_answer *answer = &self->answer;
    size_t size = answer->profile_size ? answer->profile_size
                                       : rt_text_length(answer->profile, sizeof answer->profile);
    rt_approval approval = {
        answer->identity ? answer->identity : self->request.identity, answer->roles,
        .profile_size = size < RTK_MAX_PROFILE_BYTES ? (uint32_t)size : RTK_MAX_PROFILE_BYTES};
    memcpy(approval.profile, answer->profile, approval.profile_size);
    return approval;
}

// NULL unless a slot of the kind that it asks for is kept for this token.
static const rt_peer *reserved_for(const rt_server *server, const rt_handshake *join) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        const rt_peer *peer = server->peers[i];
        if (peer && peer->ticket == join->ticket && peer->state != RT_PEER_LEFT &&
            (i >= server->endpoint.game->info.max_players) == (join->spectator != 0)) {
            return peer;
        }
    }
    return NULL;
}

bool rt_approve(rt_server *server, const rtk_address *from, const rt_handshake *join,
                rt_approval *approval) {
    const rt_peer *reserved = reserved_for(server, join);
    *approval = reserved ? reserved->approval
                         : (rt_approval){.identity = rt_identity_of_ticket(join->ticket)};
    if (rt_is_barred(server, from, join, approval->identity)) {
        return false;
    }
    if (reserved || !rt_needs_approval(server)) {
        return true;
    }
    applicant *self = apply(server, from, join);
    if (!self) {
        return false;
    }
    self->key = join->key;
    self->heard_at_us = server->age_us;
    self->is_answered = self->decision != RTK_JOIN_DEFERRED;
    if (self->decision == RTK_JOIN_APPROVED || (self->is_answered && self->request.own)) {
        *approval = approval_from(self);
        return !rt_is_barred(server, from, join, approval->identity);
    }
    if (self->is_answered) {
        self->answer.reason[RTK_MAX_REASON_BYTES] = '\0';
        rt_turn_away(server,
                     (rtk_client_info){approval->identity, .spectator = self->request.spectator,
                                       *from, RTK_ENDED_REFUSED, self->answer.reason},
                     join->key);
    }
    return false;
}

// ---- Deferred requests

bool rt_withdraw_request(rt_server *server, const rtk_address *from, rtk_bytes datagram) {
    for (uint32_t i = 0; i < applicant_count(server); i++) {
        const applicant *each = applicant_at(server, i);
        if (rt_same_address(&each->request.address, from) &&
            rt_has_valid_checksum(datagram, each->key)) {
            remove_applicant(server, i);
            return true;
        }
    }
    return false;
}

void rt_expire_requests(rt_server *server) {
    for (uint32_t i = applicant_count(server); i-- > 0;) {
        if (server->age_us - applicant_at(server, i)->heard_at_us > server->timeout_us) {
            remove_applicant(server, i);
        }
    }
}

void rt_close_requests(const rt_server *server) {
    for (uint32_t i = 0; i < applicant_count(server); i++) {
        const applicant *each = applicant_at(server, i);
        if (!each->is_answered) {
            rt_send_shutdown(server, &each->request.address, each->key);
        }
    }
}

const rtk_join_request_info *rt_server_waiting_join(rt_server *server, uint32_t index) {
    for (uint32_t i = 0; i < applicant_count(server); i++) {
        if (applicant_at(server, i)->decision == RTK_JOIN_DEFERRED && index-- == 0) {
            return request_of(server, applicant_at(server, i));
        }
    }
    return NULL;
}

bool rt_server_answer_join(rt_server *server, uint64_t request, bool approved,
                           const rtk_join_answer *answer) {
    for (uint32_t i = 0; i < applicant_count(server); i++) {
        applicant *each = applicant_at(server, i);
        if (each->request.number == request && each->decision == RTK_JOIN_DEFERRED) {
            each->decision = approved ? RTK_JOIN_APPROVED : RTK_JOIN_REFUSED;
            each->answer = answer ? *answer : each->answer;
            return true;
        }
    }
    return false;
}

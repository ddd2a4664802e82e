// Puts a cluster's machines on the simulated network: addresses, faults and the capture.
#include "base/digest.h"
#include "cluster/internal.h"

#include <errno.h>
#include <string.h>

enum {
    CALM_DELAY_US = 10000
};

rtk_address network_address(uint32_t node) {
    return (rtk_address){{10, 0, 0, (uint8_t)(node + 1)}}; // as in the capture
}

void network_send(void *context, const rtk_address *to, rtk_bytes datagram) {
    member *machine = context;
    cluster *sim = machine->sim;
    uint32_t node = to->bytes[3] - 1U;
    rtk_address known = network_address(node);
    bool exists = node < sim->members.count && memcmp(to, &known, sizeof known) == 0;
    checks_datagram(machine->checked, exists ? sim->members.items[node]->checked : NULL,
                    datagram.size);
    machine->shown.sent_digest =
        digest_bytes(machine->shown.sent_digest, datagram.data, datagram.size);
    if (exists) {
        uint64_t *incoming = &sim->members.items[node]->shown.incoming_digest;
        *incoming = digest_bytes(*incoming, datagram.data, datagram.size);
        rtk_netsim_send(sim->net, machine->shown.node, node, datagram.data, datagram.size);
    }
}

static bool write_capture(void *context, const void *bytes, size_t size_bytes) {
    return fwrite(bytes, 1, size_bytes, context) == size_bytes;
}

static void tap(void *context, const rtk_netsim_event *event) {
    cluster *sim = context;
    const rtk_netsim_packet *packet = event->packet;
    uint64_t facts[] = {event->kind,  event->loss, event->time_us,
                        packet->from, packet->to,  packet->number};
    sim->wire_digest = digest_bytes(sim->wire_digest, facts, sizeof facts);
    if (event->kind == RTK_NETSIM_SENT || event->kind == RTK_NETSIM_CORRUPTED) {
        sim->wire_digest = digest_bytes(sim->wire_digest, packet->data, packet->size_bytes);
    }
    if (event->kind == RTK_NETSIM_DELIVERED && sim->capture) {
        rtk_netsim_pcap_record(write_capture, sim->capture, event->time_us, packet);
    }
    checks_packet(sim->checks, event);
    observers_notify_packet(sim, event);
}

bool network_open(cluster *sim, char **error) {
    const char *path = sim->source.options->pcap_path;
    if (path) {
        sim->capture = fopen(path, "wbe");
        if (!sim->capture || !rtk_netsim_pcap_header(write_capture, sim->capture) ||
            fflush(sim->capture) != 0) {
            *error = must_format("can't write the capture %s: %s", path, strerror(errno));
            return false;
        }
    }
    rtk_netsim_desc desc = {
        .struct_size = sizeof desc, .seed = sim->source.seed, .tap = tap, .tap_context = sim};
    rtk_netsim_create(&desc, &sim->net);
    must_have(sim->net);
    return true;
}

void network_close(cluster *sim) {
    if (sim->capture) {
        bool failed = ferror(sim->capture);
        if (fclose(sim->capture) != 0 || failed) {
            outcome_warn(sim->result, "the capture %s is incomplete: writing it failed",
                         sim->source.options->pcap_path);
        }
    }
    rtk_netsim_destroy(sim->net);
}

// The network can lose chosen packets itself, but not call that off when the faults stop.
static bool is_chosen(void *context, const rtk_netsim_packet *packet) {
    cluster *sim = context;
    bool chosen = false;
    for (size_t i = sim->drops.count; i-- > 0;) {
        const chosen_drop *drop = &sim->drops.items[i];
        if (drop->from == packet->from && drop->to == packet->to && packet->number >= drop->first) {
            chosen = true;
            if (packet->number >= drop->last) {
                sim->drops.items[i] = sim->drops.items[--sim->drops.count];
            }
        }
    }
    return chosen;
}

static void apply_one_way(cluster *sim, uint32_t from, uint32_t to, const action *step) {
    rtk_netsim *net = sim->net;
    switch (step->kind) {
    case ACTION_LINK: rtk_netsim_set_link(net, from, to, &step->link); break;
    case ACTION_PARTITION: rtk_netsim_partition(net, from, to, RTK_NETSIM_ONE_WAY); break;
    case ACTION_REPAIR: rtk_netsim_repair(net, from, to, RTK_NETSIM_ONE_WAY); break;
    case ACTION_HOLD: rtk_netsim_hold(net, from, to, RTK_NETSIM_ONE_WAY); break;
    case ACTION_RELEASE: rtk_netsim_release(net, from, to, RTK_NETSIM_ONE_WAY); break;
    default: {
        uint64_t passed = rtk_netsim_get_stats(net, from, to)->sent + step->drop.skip;
        *ARRAY_PUSH(&sim->drops) = (chosen_drop){from, to, passed + 1, passed + step->drop.count};
        rtk_netsim_drop_if(net, from, to, is_chosen, sim);
    }
    }
}

char *network_apply(cluster *sim, const member *machine, const member *peer, const action *step) {
    rtk_netsim_error problem;
    if (step->kind == ACTION_LINK && !rtk_netsim_check_link(&step->link, &problem)) {
        return must_copy(problem.message);
    }
    if (step->kind == ACTION_DROP && step->drop.count == 0) {
        return must_copy("a drop must lose at least one packet");
    }
    if (peer == machine) {
        return must_format("\"%s\" has no link to itself", machine->shown.name);
    }
    uint32_t node = machine->shown.node;
    for (uint32_t other = 0; other < sim->members.count; other++) {
        if (peer ? other != peer->shown.node : other == node) {
            continue;
        }
        if (step->ways != ACTION_INCOMING) {
            apply_one_way(sim, node, other, step);
        }
        if (step->ways != ACTION_OUTGOING) {
            apply_one_way(sim, other, node, step);
        }
    }
    return NULL;
}

void network_calm(cluster *sim) {
    const rtk_netsim_link calm = {.struct_size = sizeof calm, .delay_us = CALM_DELAY_US};
    sim->drops.count = 0;
    for (uint32_t from = 0; from < sim->members.count; from++) {
        for (uint32_t to = 0; to < sim->members.count; to++) {
            rtk_netsim_set_link(sim->net, from, to, &calm);
            rtk_netsim_repair(sim->net, from, to, RTK_NETSIM_ONE_WAY);
            rtk_netsim_release(sim->net, from, to, RTK_NETSIM_ONE_WAY);
        }
    }
}

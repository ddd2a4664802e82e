// Connects a cluster's machines through the simulated network, with its faults and packet capture.
#include "base/digest.h"
#include "cluster/internal.h"

#include <errno.h>
#include <string.h>

enum {
    HEALTHY_DELAY_US = 10000
};

void network_send(void *context, uint32_t to_node, rtk_bytes packet) {
    cluster_node *node = context;
    cluster *sim = node->sim;
    node->view.sent_digest = digest_bytes(node->view.sent_digest, packet.data, packet.size);
    if (to_node < sim->nodes.count) {
        uint64_t *incoming = &sim->nodes.items[to_node]->view.incoming_digest;
        *incoming = digest_bytes(*incoming, packet.data, packet.size);
        rtk_netsim_send(sim->net, node->view.node, to_node, packet.data, packet.size);
    }
}

void network_deliver(cluster_node *node) {
    simulated_machine *machine = node->machine;
    const rtk_netsim_packet *packet;
    while ((packet = rtk_netsim_receive(node->sim->net, node->view.node))) {
        if (machine->running) {
            machine->ops->deliver(machine, packet->from,
                                  (rtk_bytes){packet->data, packet->size_bytes});
        }
    }
    node->has_packets = false;
}

static bool write_capture(void *context, const void *bytes, size_t size_bytes) {
    return fwrite(bytes, 1, size_bytes, context) == size_bytes;
}

static void handle_event(void *context, const rtk_netsim_event *event) {
    cluster *sim = context;
    const rtk_netsim_packet *packet = event->packet;
    uint64_t numbers[] = {event->kind,  event->loss, event->time_us,
                          packet->from, packet->to,  packet->number};
    sim->wire_digest = digest_bytes(sim->wire_digest, numbers, sizeof numbers);
    if (event->kind == RTK_NETSIM_SENT || event->kind == RTK_NETSIM_CORRUPTED) {
        sim->wire_digest = digest_bytes(sim->wire_digest, packet->data, packet->size_bytes);
    }
    if (event->kind == RTK_NETSIM_DELIVERED) {
        sim->nodes.items[packet->to]->has_packets = true;
        if (sim->capture) {
            rtk_netsim_pcap_record(write_capture, sim->capture, event->time_us, packet);
        }
    }
    checks_network_event(sim->checks, event);
    observers_notify_packet(sim, event);
}

bool network_open(cluster *sim, char **error) {
    const char *path = sim->source.options->pcap_path;
    if (path) {
        sim->capture = fopen(path, "wbe");
        if (!sim->capture || !rtk_netsim_pcap_header(write_capture, sim->capture) ||
            fflush(sim->capture) != 0) {
            *error = must_format("can't write the packet capture %s: %s", path, strerror(errno));
            return false;
        }
    }
    rtk_netsim_desc desc = {.struct_size = sizeof desc,
                            .seed = sim->source.seed,
                            .tap = handle_event,
                            .tap_context = sim};
    rtk_netsim_create(&desc, &sim->net);
    must_have(sim->net);
    return true;
}

void network_close(cluster *sim) {
    if (sim->capture) {
        bool failed = ferror(sim->capture);
        if (fclose(sim->capture) != 0 || failed) {
            outcome_warn(sim->result, "the packet capture %s is incomplete, because a write failed",
                         sim->source.options->pcap_path);
        }
    }
    rtk_netsim_destroy(sim->net);
}

// netsim can drop packets by number itself, but that can't be cancelled when the faults stop.
static bool should_drop(void *context, const rtk_netsim_packet *packet) {
    cluster *sim = context;
    bool dropped = false;
    for (size_t i = sim->drops.count; i-- > 0;) {
        const drop_range *drop = &sim->drops.items[i];
        if (drop->from == packet->from && drop->to == packet->to && packet->number >= drop->first) {
            dropped = true;
            if (packet->number >= drop->last) {
                sim->drops.items[i] = sim->drops.items[--sim->drops.count];
            }
        }
    }
    return dropped;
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
        *ARRAY_PUSH(&sim->drops) = (drop_range){from, to, passed + 1, passed + step->drop.count};
        rtk_netsim_drop_if(net, from, to, should_drop, sim);
    }
    }
}

char *network_apply(cluster *sim, uint32_t node, uint32_t peer, const action *step) {
    rtk_netsim_error problem;
    if (step->kind == ACTION_LINK && !rtk_netsim_check_link(&step->link, &problem)) {
        return must_copy(problem.message);
    }
    if (step->kind == ACTION_DROP && step->drop.count == 0) {
        return must_copy("the number of packets to drop must be at least one");
    }
    if (peer == node) {
        return must_format("\"%s\" has no link to itself", step->machine);
    }
    for (uint32_t other = 0; other < sim->nodes.count; other++) {
        if (peer == MACHINE_NO_NODE ? other == node : other != peer) {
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

void network_end_faults(cluster *sim) {
    const rtk_netsim_link healthy = {.struct_size = sizeof healthy, .delay_us = HEALTHY_DELAY_US};
    sim->drops.count = 0;
    for (uint32_t from = 0; from < sim->nodes.count; from++) {
        for (uint32_t to = 0; to < sim->nodes.count; to++) {
            rtk_netsim_set_link(sim->net, from, to, &healthy);
            rtk_netsim_repair(sim->net, from, to, RTK_NETSIM_ONE_WAY);
            rtk_netsim_release(sim->net, from, to, RTK_NETSIM_ONE_WAY);
        }
    }
}

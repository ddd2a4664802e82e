// Makes and destroys a network, and keeps its settings and statistics.
#include "network.h"

#include <stdlib.h>

enum {
    DEFAULT_INBOX_LIMIT = 65536
};

static const size_t outgoing_bytes = RTK_NETSIM_MAX_NODES * sizeof(direction *);

static void *system_allocate(void *context, size_t size_bytes) {
    (void)context;
    return malloc(size_bytes);
}

static void system_release(void *context, void *memory, size_t size_bytes) {
    (void)context;
    (void)size_bytes;
    free(memory);
}

rtk_netsim_status rtk_netsim_create(const rtk_netsim_desc *desc, rtk_netsim **net) {
    *net = NULL;
    if (desc->struct_size != sizeof *desc || (desc->allocate == NULL) != (desc->release == NULL) ||
        (desc->link != NULL && !rtk_netsim_check_link(desc->link, NULL))) {
        return RTK_NETSIM_INVALID;
    }
    memory_source memory = {system_allocate, system_release, NULL};
    if (desc->allocate != NULL) {
        memory = (memory_source){desc->allocate, desc->release, desc->allocator_context};
    }
    rtk_netsim *made = rtk_netsim_allocate(&memory, sizeof *made);
    if (made == NULL) {
        return RTK_NETSIM_NO_MEMORY;
    }
    made->memory = memory;
    made->seed = desc->seed;
    made->inbox_limit = desc->inbox_limit > 0 ? desc->inbox_limit : DEFAULT_INBOX_LIMIT;
    made->tap = desc->tap;
    made->tap_context = desc->tap_context;
    made->unused.link.struct_size = sizeof made->unused.link;
    if (desc->link != NULL) {
        made->unused.link = *desc->link;
    }
    *net = made;
    return RTK_NETSIM_OK;
}

static void destroy_node(rtk_netsim *net, network_node *node) {
    rtk_netsim_pool_give(&net->pool, node->lent);
    rtk_netsim_pool_give_all(&net->pool, &node->inbox);
    for (size_t to = 0; node->outgoing != NULL && to < RTK_NETSIM_MAX_NODES; to++) {
        direction *way = node->outgoing[to];
        if (way != NULL) {
            rtk_netsim_pool_give_all(&net->pool, &way->in_flight);
            rtk_netsim_free(&net->memory, way->drops.pending,
                            way->drops.capacity * sizeof *way->drops.pending);
            rtk_netsim_free(&net->memory, way, sizeof *way);
        }
    }
    rtk_netsim_free(&net->memory, node->outgoing, outgoing_bytes);
}

void rtk_netsim_destroy(rtk_netsim *net) {
    if (net == NULL) {
        return;
    }
    for (size_t node = 0; node < RTK_NETSIM_MAX_NODES; node++) {
        destroy_node(net, &net->nodes[node]);
    }
    memory_source memory = net->memory;
    rtk_netsim_pool_free(&net->pool, &memory);
    rtk_netsim_free(&memory, net->schedule.slots,
                    net->schedule.capacity * sizeof *net->schedule.slots);
    rtk_netsim_free(&memory, net, sizeof *net);
}

// NULL if there is no such node.
static const direction *view_direction(const rtk_netsim *net, uint32_t from, uint32_t to) {
    if (from >= RTK_NETSIM_MAX_NODES || to >= RTK_NETSIM_MAX_NODES) {
        return NULL;
    }
    direction *const *outgoing = net->nodes[from].outgoing;
    return outgoing != NULL && outgoing[to] != NULL ? outgoing[to] : &net->unused;
}

rtk_netsim_status rtk_netsim_open_direction(rtk_netsim *net, uint32_t from, uint32_t to,
                                            direction **way) {
    if (net->in_callback) {
        return RTK_NETSIM_BUSY;
    }
    if (view_direction(net, from, to) == NULL) {
        return RTK_NETSIM_INVALID;
    }
    network_node *node = &net->nodes[from];
    if (node->outgoing == NULL) {
        node->outgoing = rtk_netsim_allocate(&net->memory, outgoing_bytes);
        if (node->outgoing == NULL) {
            return RTK_NETSIM_NO_MEMORY;
        }
    }
    if (node->outgoing[to] == NULL) {
        direction *made = rtk_netsim_allocate(&net->memory, sizeof *made);
        if (made == NULL) {
            return RTK_NETSIM_NO_MEMORY;
        }
        made->link = net->unused.link;
        made->stream = rtk_netsim_random_stream(net->seed, from, to);
        node->outgoing[to] = made;
    }
    *way = node->outgoing[to];
    return RTK_NETSIM_OK;
}

rtk_netsim_status rtk_netsim_set_link(rtk_netsim *net, uint32_t from, uint32_t to,
                                      const rtk_netsim_link *link) {
    if (!rtk_netsim_check_link(link, NULL)) {
        return RTK_NETSIM_INVALID;
    }
    direction *way = NULL;
    rtk_netsim_status status = rtk_netsim_open_direction(net, from, to, &way);
    if (status != RTK_NETSIM_OK) {
        return status;
    }
    if (link->loss_model != way->link.loss_model) {
        way->stream.loss_state = 0;
    }
    if (link->rate_bits_per_s != way->link.rate_bits_per_s) {
        way->rate_carry = 0;
    }
    way->link = *link;
    return RTK_NETSIM_OK;
}

static void count_loss(rtk_netsim_stats *stats, rtk_netsim_loss loss) {
    stats->lost++;
    switch (loss) {
    case RTK_NETSIM_NOT_LOST: break;
    case RTK_NETSIM_LOST_BY_CHANCE: stats->lost_by_chance++; break;
    case RTK_NETSIM_LOST_QUEUE_FULL: stats->lost_queue_full++; break;
    case RTK_NETSIM_LOST_TOO_BIG: stats->lost_too_big++; break;
    case RTK_NETSIM_LOST_PARTITION: stats->lost_partition++; break;
    case RTK_NETSIM_LOST_CHOSEN: stats->lost_chosen++; break;
    case RTK_NETSIM_LOST_INBOX_FULL: stats->lost_inbox_full++; break;
    }
}

static void count_event(rtk_netsim_stats *stats, const rtk_netsim_event *event) {
    switch (event->kind) {
    case RTK_NETSIM_SENT:
        stats->sent++;
        stats->sent_bytes += event->packet->size_bytes;
        break;
    case RTK_NETSIM_DUPLICATED: stats->duplicated++; break;
    case RTK_NETSIM_CORRUPTED: stats->corrupted++; break;
    case RTK_NETSIM_DELIVERED:
        stats->delivered++;
        stats->delivered_bytes += event->packet->size_bytes;
        stats->reordered += event->packet->reordered;
        break;
    case RTK_NETSIM_LOST: count_loss(stats, event->loss); break;
    }
    stats->in_flight = stats->sent + stats->duplicated - stats->delivered - stats->lost;
}

void rtk_netsim_report(rtk_netsim *net, direction *way, rtk_netsim_event_kind kind,
                       rtk_netsim_loss loss, const stored_packet *packet) {
    rtk_netsim_event event = {kind, loss, net->now_us, &packet->view};
    count_event(&way->stats, &event);
    count_event(&net->totals, &event);
    if (net->tap != NULL) {
        net->in_callback = true;
        net->tap(net->tap_context, &event);
        net->in_callback = false;
    }
}

bool rtk_netsim_picks(rtk_netsim *net, rtk_netsim_predicate *predicate, void *context,
                      const stored_packet *packet) {
    net->in_callback = true;
    bool picked = predicate(context, &packet->view);
    net->in_callback = false;
    return picked;
}

rtk_netsim_status rtk_netsim_inspect(rtk_netsim *net, uint32_t from, uint32_t to,
                                     rtk_netsim_visitor *visitor, void *context) {
    const direction *way = view_direction(net, from, to);
    if (way == NULL) {
        return RTK_NETSIM_INVALID;
    }
    bool was_in_callback = net->in_callback;
    net->in_callback = true;
    for (const stored_packet *packet = way->in_flight.first; packet != NULL;
         packet = packet->next) {
        visitor(context, &packet->view);
    }
    net->in_callback = was_in_callback;
    return RTK_NETSIM_OK;
}

const rtk_netsim_link *rtk_netsim_get_link(const rtk_netsim *net, uint32_t from, uint32_t to) {
    const direction *way = view_direction(net, from, to);
    return way != NULL ? &way->link : NULL;
}

const rtk_netsim_stats *rtk_netsim_get_stats(const rtk_netsim *net, uint32_t from, uint32_t to) {
    const direction *way = view_direction(net, from, to);
    return way != NULL ? &way->stats : NULL;
}

const rtk_netsim_stats *rtk_netsim_get_total_stats(const rtk_netsim *net) {
    return &net->totals;
}

const char *rtk_netsim_status_name(rtk_netsim_status status) {
    switch (status) {
    case RTK_NETSIM_OK: return "ok";
    case RTK_NETSIM_INVALID: return "an argument is out of range";
    case RTK_NETSIM_NO_MEMORY: return "out of memory";
    case RTK_NETSIM_BUSY: return "a callback may not change its own network";
    }
    return "unknown";
}

const char *rtk_netsim_event_name(rtk_netsim_event_kind kind) {
    switch (kind) {
    case RTK_NETSIM_SENT: return "sent";
    case RTK_NETSIM_DUPLICATED: return "duplicated";
    case RTK_NETSIM_CORRUPTED: return "corrupted";
    case RTK_NETSIM_DELIVERED: return "delivered";
    case RTK_NETSIM_LOST: return "lost";
    }
    return "unknown";
}

const char *rtk_netsim_loss_name(rtk_netsim_loss loss) {
    switch (loss) {
    case RTK_NETSIM_NOT_LOST: return "none";
    case RTK_NETSIM_LOST_BY_CHANCE: return "chance";
    case RTK_NETSIM_LOST_QUEUE_FULL: return "queue-full";
    case RTK_NETSIM_LOST_TOO_BIG: return "too-big";
    case RTK_NETSIM_LOST_PARTITION: return "partition";
    case RTK_NETSIM_LOST_CHOSEN: return "chosen";
    case RTK_NETSIM_LOST_INBOX_FULL: return "inbox-full";
    }
    return "unknown";
}

// The faults that a caller injects: partitions, holds and chosen drops.
#include "network.h"

static void lose_in_flight(rtk_netsim *net, direction *way, rtk_netsim_predicate *predicate,
                           void *context, rtk_netsim_loss loss) {
    // Later packets must not queue behind those that are gone.
    way->last_due_us = 0;
    for (stored_packet *packet = way->in_flight.first, *next; packet != NULL; packet = next) {
        next = packet->next;
        if (predicate == NULL || rtk_netsim_picks(net, predicate, context, packet)) {
            rtk_netsim_remove_in_flight(net, way, packet);
            rtk_netsim_lose(net, way, packet, loss);
        } else if (packet->unheld_us > way->last_due_us) {
            way->last_due_us = packet->unheld_us;
        }
    }
}

static void partition(rtk_netsim *net, direction *way) {
    way->partitioned = true;
    lose_in_flight(net, way, NULL, NULL, RTK_NETSIM_LOST_PARTITION);
}

static void repair(rtk_netsim *net, direction *way) {
    (void)net;
    way->partitioned = false;
}

static void hold(rtk_netsim *net, direction *way) {
    if (way->held) {
        return;
    }
    way->held = true;
    for (stored_packet *packet = way->in_flight.first; packet != NULL; packet = packet->next) {
        rtk_netsim_schedule_remove(&net->schedule, packet);
        packet->view.due_us = RTK_NETSIM_NEVER;
    }
}

static void release(rtk_netsim *net, direction *way) {
    if (!way->held) {
        return;
    }
    way->held = false;
    for (stored_packet *packet = way->in_flight.first; packet != NULL; packet = packet->next) {
        packet->view.due_us = packet->unheld_us > net->now_us ? packet->unheld_us : net->now_us;
        rtk_netsim_schedule_add(&net->schedule, packet);
    }
}

static rtk_netsim_status apply(rtk_netsim *net, uint32_t from, uint32_t to, rtk_netsim_ways ways,
                               void (*change)(rtk_netsim *net, direction *way)) {
    if (ways != RTK_NETSIM_ONE_WAY && ways != RTK_NETSIM_BOTH_WAYS) {
        return RTK_NETSIM_INVALID;
    }
    direction *forth = NULL;
    direction *back = NULL;
    rtk_netsim_status status = rtk_netsim_open_direction(net, from, to, &forth);
    if (status == RTK_NETSIM_OK && ways == RTK_NETSIM_BOTH_WAYS) {
        status = rtk_netsim_open_direction(net, to, from, &back);
    }
    if (status != RTK_NETSIM_OK) {
        return status;
    }
    change(net, forth);
    if (back != NULL) {
        change(net, back);
    }
    return rtk_netsim_advance(net, net->now_us);
}

rtk_netsim_status rtk_netsim_partition(rtk_netsim *net, uint32_t from, uint32_t to,
                                       rtk_netsim_ways ways) {
    return apply(net, from, to, ways, partition);
}

rtk_netsim_status rtk_netsim_repair(rtk_netsim *net, uint32_t from, uint32_t to,
                                    rtk_netsim_ways ways) {
    return apply(net, from, to, ways, repair);
}

rtk_netsim_status rtk_netsim_hold(rtk_netsim *net, uint32_t from, uint32_t to,
                                  rtk_netsim_ways ways) {
    return apply(net, from, to, ways, hold);
}

rtk_netsim_status rtk_netsim_release(rtk_netsim *net, uint32_t from, uint32_t to,
                                     rtk_netsim_ways ways) {
    return apply(net, from, to, ways, release);
}

rtk_netsim_status rtk_netsim_drop_nth(rtk_netsim *net, uint32_t from, uint32_t to, uint32_t nth,
                                      uint32_t count) {
    direction *way = NULL;
    rtk_netsim_status status = rtk_netsim_open_direction(net, from, to, &way);
    if (status != RTK_NETSIM_OK) {
        return status;
    }
    chosen_drops *drops = &way->drops;
    if (nth == 0 || drops->count == RTK_NETSIM_MAX_PENDING_DROPS) {
        return RTK_NETSIM_INVALID;
    }
    if (drops->count == drops->capacity) {
        number_range *pending =
            rtk_netsim_grow(&net->memory, drops->pending, &drops->capacity, sizeof *pending);
        if (pending == NULL) {
            return RTK_NETSIM_NO_MEMORY;
        }
        drops->pending = pending;
    }
    uint64_t first = way->stats.sent + nth;
    size_t slot = drops->count++;
    for (; slot > 0 && drops->pending[slot - 1].first < first; slot--) {
        drops->pending[slot] = drops->pending[slot - 1];
    }
    drops->pending[slot] = (number_range){first, first + count - 1};
    return RTK_NETSIM_OK;
}

rtk_netsim_status rtk_netsim_drop_if(rtk_netsim *net, uint32_t from, uint32_t to,
                                     rtk_netsim_predicate *predicate, void *context) {
    direction *way = NULL;
    rtk_netsim_status status = rtk_netsim_open_direction(net, from, to, &way);
    if (status == RTK_NETSIM_OK) {
        way->drops.predicate = predicate;
        way->drops.predicate_context = context;
    }
    return status;
}

rtk_netsim_status rtk_netsim_drop_in_flight(rtk_netsim *net, uint32_t from, uint32_t to,
                                            rtk_netsim_predicate *predicate, void *context) {
    direction *way = NULL;
    rtk_netsim_status status = rtk_netsim_open_direction(net, from, to, &way);
    if (status == RTK_NETSIM_OK) {
        lose_in_flight(net, way, predicate, context, RTK_NETSIM_LOST_CHOSEN);
    }
    return status;
}

// Carries packets from the send, through a direction's queue, to the inbox.
#include "network.h"

void rtk_netsim_lose(rtk_netsim *net, direction *way, stored_packet *packet, rtk_netsim_loss loss) {
    packet->view.due_us = RTK_NETSIM_NEVER;
    rtk_netsim_report(net, way, RTK_NETSIM_LOST, loss, packet);
    rtk_netsim_pool_give(&net->pool, packet);
}

void rtk_netsim_remove_in_flight(rtk_netsim *net, direction *way, stored_packet *packet) {
    if (!way->held) {
        rtk_netsim_schedule_remove(&net->schedule, packet);
    }
    rtk_netsim_list_remove(&way->in_flight, packet);
}

static void deliver(rtk_netsim *net, stored_packet *packet) {
    direction *way = net->nodes[packet->view.from].outgoing[packet->view.to];
    packet_list *inbox = &net->nodes[packet->view.to].inbox;
    rtk_netsim_remove_in_flight(net, way, packet);
    if (inbox->count >= net->inbox_limit) {
        rtk_netsim_lose(net, way, packet, RTK_NETSIM_LOST_INBOX_FULL);
        return;
    }
    rtk_netsim_list_append(inbox, packet);
    rtk_netsim_report(net, way, RTK_NETSIM_DELIVERED, RTK_NETSIM_NOT_LOST, packet);
}

uint64_t rtk_netsim_now_us(const rtk_netsim *net) {
    return net->now_us;
}

uint64_t rtk_netsim_next_delivery_us(const rtk_netsim *net) {
    return net->schedule.count > 0 ? net->schedule.slots[0]->view.due_us : RTK_NETSIM_NEVER;
}

rtk_netsim_status rtk_netsim_advance(rtk_netsim *net, uint64_t now_us) {
    if (net->in_callback) {
        return RTK_NETSIM_BUSY;
    }
    if (now_us < net->now_us || now_us > RTK_NETSIM_MAX_TIME_US) {
        return RTK_NETSIM_INVALID;
    }
    while (rtk_netsim_next_delivery_us(net) <= now_us) {
        stored_packet *packet = net->schedule.slots[0];
        net->now_us = packet->view.due_us;
        deliver(net, packet);
    }
    net->now_us = now_us;
    return RTK_NETSIM_OK;
}

const rtk_netsim_packet *rtk_netsim_receive(rtk_netsim *net, uint32_t node) {
    if (net->in_callback || node >= RTK_NETSIM_MAX_NODES) {
        return NULL;
    }
    network_node *receiver = &net->nodes[node];
    rtk_netsim_pool_give(&net->pool, receiver->lent);
    receiver->lent = receiver->inbox.first;
    if (receiver->lent == NULL) {
        return NULL;
    }
    rtk_netsim_list_remove(&receiver->inbox, receiver->lent);
    return &receiver->lent->view;
}

static uint64_t wire_bytes(const rtk_netsim_link *link, size_t payload_bytes) {
    int64_t bytes = (int64_t)payload_bytes + RTK_NETSIM_HEADER_BYTES + link->packet_overhead_bytes;
    if (bytes > 0 && link->cell_bytes > 0) {
        int64_t cells = (bytes + link->cell_bytes - 1) / link->cell_bytes;
        bytes = cells * ((int64_t)link->cell_bytes + link->cell_overhead_bytes);
    }
    return bytes > 0 ? (uint64_t)bytes : 0;
}

// As in netem, a packet waits out its delay, then for those ahead of it, and then takes its time
// on the wire. So with a rate, jitter does not reorder.
static uint64_t arrival_us(direction *way, uint64_t now_us, uint64_t delay_us, size_t size_bytes) {
    uint64_t due_us = now_us + delay_us;
    uint64_t rate = way->link.rate_bits_per_s;
    if (rate > 0) {
        uint64_t cost = wire_bytes(&way->link, size_bytes) * 8 * 1000000 + way->rate_carry;
        due_us = (due_us > way->last_due_us ? due_us : way->last_due_us) + cost / rate;
        way->rate_carry = cost % rate;
    }
    due_us = due_us < RTK_NETSIM_MAX_TIME_US ? due_us : RTK_NETSIM_MAX_TIME_US;
    way->last_due_us = due_us > way->last_due_us ? due_us : way->last_due_us;
    return due_us;
}

static void launch(rtk_netsim *net, direction *way, stored_packet *packet,
                   const packet_effects *effects) {
    rtk_netsim_packet *view = &packet->view;
    size_t limit = way->link.limit > 0 ? way->link.limit : RTK_NETSIM_DEFAULT_LIMIT;
    if (effects->lost || way->in_flight.count >= limit) {
        rtk_netsim_lose(net, way, packet,
                        effects->lost ? RTK_NETSIM_LOST_BY_CHANCE : RTK_NETSIM_LOST_QUEUE_FULL);
        return;
    }
    view->reordered = effects->reordered;
    packet->serial = net->next_serial++;
    packet->unheld_us = effects->reordered
                            ? net->now_us
                            : arrival_us(way, net->now_us, effects->delay_us, view->size_bytes);
    rtk_netsim_list_append(&way->in_flight, packet);
    if (!way->held) {
        view->due_us = packet->unheld_us;
        rtk_netsim_schedule_add(&net->schedule, packet);
    }
    if (effects->corrupted && view->size_bytes > 0) {
        size_t bit = effects->corrupted_bit % (view->size_bytes * 8);
        packet->payload[bit / 8] ^= (uint8_t)(1u << bit % 8);
        view->corrupted = true;
        rtk_netsim_report(net, way, RTK_NETSIM_CORRUPTED, RTK_NETSIM_NOT_LOST, packet);
    }
}

static bool is_chosen(rtk_netsim *net, chosen_drops *drops, const stored_packet *packet) {
    uint64_t number = packet->view.number;
    while (drops->count > 0 && drops->pending[drops->count - 1].first <= number) {
        uint64_t last = drops->pending[--drops->count].last;
        drops->through_number = last > drops->through_number ? last : drops->through_number;
    }
    bool picked = drops->predicate != NULL &&
                  rtk_netsim_picks(net, drops->predicate, drops->predicate_context, packet);
    return picked || number <= drops->through_number;
}

// Finds a reason to lose the packet that doesn't depend on chance.
static rtk_netsim_loss forced_loss(rtk_netsim *net, direction *way, const stored_packet *packet) {
    if (is_chosen(net, &way->drops, packet)) {
        return RTK_NETSIM_LOST_CHOSEN;
    }
    if (way->link.mtu_bytes > 0 &&
        packet->view.size_bytes + RTK_NETSIM_HEADER_BYTES > way->link.mtu_bytes) {
        return RTK_NETSIM_LOST_TOO_BIG;
    }
    return way->partitioned ? RTK_NETSIM_LOST_PARTITION : RTK_NETSIM_NOT_LOST;
}

static bool reserve_schedule(rtk_netsim *net, size_t more) {
    packet_schedule *schedule = &net->schedule;
    if (net->totals.in_flight + more <= schedule->capacity) {
        return true;
    }
    stored_packet **slots =
        rtk_netsim_grow(&net->memory, schedule->slots, &schedule->capacity, sizeof *slots);
    if (slots != NULL) {
        schedule->slots = slots;
    }
    return slots != NULL;
}

// A packet with the direction's next number, or NULL.
static stored_packet *make_packet(rtk_netsim *net, const direction *way, uint32_t from, uint32_t to,
                                  const void *data, size_t size_bytes) {
    stored_packet *packet = rtk_netsim_pool_take(&net->pool, &net->memory, data, size_bytes);
    if (packet != NULL) {
        packet->view.from = from;
        packet->view.to = to;
        packet->view.number = way->stats.sent + 1;
        packet->view.sent_us = net->now_us;
        packet->view.due_us = RTK_NETSIM_NEVER;
    }
    return packet;
}

rtk_netsim_status rtk_netsim_send(rtk_netsim *net, uint32_t from, uint32_t to, const void *data,
                                  size_t size_bytes) {
    if (size_bytes > RTK_NETSIM_MAX_PAYLOAD_BYTES || (data == NULL && size_bytes > 0)) {
        return RTK_NETSIM_INVALID;
    }
    direction *way = NULL;
    rtk_netsim_status status = rtk_netsim_open_direction(net, from, to, &way);
    if (status != RTK_NETSIM_OK) {
        return status;
    }
    // Effects are sampled even for a packet whose loss is forced, so that dropping one packet
    // doesn't change what happens to the others. The stream advances only once nothing can fail.
    random_stream stream = way->stream;
    packet_effects effects =
        rtk_netsim_sample_effects(&stream, &way->link, way->stats.sent + 1, false);
    packet_effects copy_effects = effects;
    stored_packet *packet = make_packet(net, way, from, to, data, size_bytes);
    stored_packet *copy = NULL;
    if (effects.duplicated) {
        copy_effects = rtk_netsim_sample_effects(&stream, &way->link, way->stats.sent + 1, true);
        copy = make_packet(net, way, from, to, data, size_bytes);
    }
    if (packet == NULL || (effects.duplicated && copy == NULL) || !reserve_schedule(net, 2)) {
        rtk_netsim_pool_give(&net->pool, packet);
        rtk_netsim_pool_give(&net->pool, copy);
        return RTK_NETSIM_NO_MEMORY;
    }
    way->stream = stream;

    rtk_netsim_report(net, way, RTK_NETSIM_SENT, RTK_NETSIM_NOT_LOST, packet);
    rtk_netsim_loss forced = forced_loss(net, way, packet);
    if (forced != RTK_NETSIM_NOT_LOST) {
        rtk_netsim_lose(net, way, packet, forced);
        rtk_netsim_pool_give(&net->pool, copy);
        return RTK_NETSIM_OK;
    }
    launch(net, way, packet, &effects);
    if (copy != NULL) {
        copy->view.duplicate = true;
        rtk_netsim_report(net, way, RTK_NETSIM_DUPLICATED, RTK_NETSIM_NOT_LOST, copy);
        launch(net, way, copy, &copy_effects);
    }
    return rtk_netsim_advance(net, net->now_us);
}

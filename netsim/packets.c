// Stores packets and keeps them in order of arrival.
#include "packets.h"

#include <string.h>

enum {
    SMALLEST_PAYLOAD_BYTES = 64,
    FIRST_CAPACITY = 16
};

_Static_assert(SMALLEST_PAYLOAD_BYTES << (SIZE_CLASS_COUNT - 1) >= RTK_NETSIM_MAX_PAYLOAD_BYTES,
               "the largest size class holds any payload");

void *rtk_netsim_allocate(const memory_source *memory, size_t size_bytes) {
    void *block = memory->allocate(memory->context, size_bytes);
    return block != NULL ? memset(block, 0, size_bytes) : NULL;
}

void rtk_netsim_free(const memory_source *memory, void *block, size_t size_bytes) {
    if (block != NULL) {
        memory->release(memory->context, block, size_bytes);
    }
}

void *rtk_netsim_grow(const memory_source *memory, void *array, size_t *capacity,
                      size_t item_bytes) {
    size_t larger = *capacity > 0 ? 2 * *capacity : FIRST_CAPACITY;
    void *block = rtk_netsim_allocate(memory, larger * item_bytes);
    if (block == NULL) {
        return NULL;
    }
    if (array != NULL) {
        memcpy(block, array, *capacity * item_bytes);
    }
    rtk_netsim_free(memory, array, *capacity * item_bytes);
    *capacity = larger;
    return block;
}

void rtk_netsim_list_append(packet_list *list, stored_packet *packet) {
    packet->previous = list->last;
    packet->next = NULL;
    *(list->last != NULL ? &list->last->next : &list->first) = packet;
    list->last = packet;
    list->count++;
}

void rtk_netsim_list_remove(packet_list *list, stored_packet *packet) {
    *(packet->previous != NULL ? &packet->previous->next : &list->first) = packet->next;
    *(packet->next != NULL ? &packet->next->previous : &list->last) = packet->previous;
    list->count--;
}

static size_t size_class_of(size_t size_bytes) {
    size_t size_class = 0;
    while (((size_t)SMALLEST_PAYLOAD_BYTES << size_class) < size_bytes) {
        size_class++;
    }
    return size_class;
}

static size_t block_bytes(size_t size_class) {
    return sizeof(stored_packet) + ((size_t)SMALLEST_PAYLOAD_BYTES << size_class);
}

stored_packet *rtk_netsim_pool_take(packet_pool *pool, const memory_source *memory,
                                    const void *data, size_t size_bytes) {
    size_t size_class = size_class_of(size_bytes);
    stored_packet *packet = pool->spare[size_class];
    if (packet != NULL) {
        pool->spare[size_class] = packet->next;
    } else {
        packet = rtk_netsim_allocate(memory, block_bytes(size_class));
        if (packet == NULL) {
            return NULL;
        }
    }
    *packet = (stored_packet){.view = {.data = packet->payload, .size_bytes = size_bytes}};
    if (size_bytes > 0) {
        memcpy(packet->payload, data, size_bytes);
    }
    return packet;
}

void rtk_netsim_pool_give(packet_pool *pool, stored_packet *packet) {
    if (packet != NULL) {
        stored_packet **spare = &pool->spare[size_class_of(packet->view.size_bytes)];
        packet->next = *spare;
        *spare = packet;
    }
}

void rtk_netsim_pool_give_all(packet_pool *pool, const packet_list *list) {
    for (stored_packet *packet = list->first, *next; packet != NULL; packet = next) {
        next = packet->next;
        rtk_netsim_pool_give(pool, packet);
    }
}

void rtk_netsim_pool_free(packet_pool *pool, const memory_source *memory) {
    for (size_t size_class = 0; size_class < SIZE_CLASS_COUNT; size_class++) {
        while (pool->spare[size_class] != NULL) {
            stored_packet *packet = pool->spare[size_class];
            pool->spare[size_class] = packet->next;
            rtk_netsim_free(memory, packet, block_bytes(size_class));
        }
    }
}

static bool arrives_before(const stored_packet *a, const stored_packet *b) {
    return a->view.due_us != b->view.due_us ? a->view.due_us < b->view.due_us
                                            : a->serial < b->serial;
}

static void place(packet_schedule *schedule, size_t slot, stored_packet *packet) {
    schedule->slots[slot] = packet;
    packet->schedule_slot = slot;
}

// Moves an empty slot up or down to where the packet belongs, and puts it there.
static void sift(packet_schedule *schedule, size_t slot, stored_packet *packet) {
    stored_packet **slots = schedule->slots;
    while (slot > 0 && arrives_before(packet, slots[(slot - 1) / 2])) {
        place(schedule, slot, slots[(slot - 1) / 2]);
        slot = (slot - 1) / 2;
    }
    for (size_t child; (child = 2 * slot + 1) < schedule->count; slot = child) {
        if (child + 1 < schedule->count && arrives_before(slots[child + 1], slots[child])) {
            child++;
        }
        if (!arrives_before(slots[child], packet)) {
            break;
        }
        place(schedule, slot, slots[child]);
    }
    place(schedule, slot, packet);
}

void rtk_netsim_schedule_add(packet_schedule *schedule, stored_packet *packet) {
    size_t slot = schedule->count++;
    sift(schedule, slot, packet);
}

void rtk_netsim_schedule_remove(packet_schedule *schedule, const stored_packet *packet) {
    stored_packet *last = schedule->slots[--schedule->count];
    if (last != packet) {
        sift(schedule, packet->schedule_slot, last);
    }
}

// The containers that packets live in: a pool of memory, lists, and the schedule of arrivals.
#ifndef NETSIM_PACKETS_H
#define NETSIM_PACKETS_H

#include <retick/netsim.h>

typedef struct memory_source {
    void *(*allocate)(void *context, size_t size_bytes);
    void (*release)(void *context, void *memory, size_t size_bytes);
    void *context;
} memory_source;

// Zeroed memory, or NULL.
void *rtk_netsim_allocate(const memory_source *memory, size_t size_bytes);
// Takes NULL.
void rtk_netsim_free(const memory_source *memory, void *block, size_t size_bytes);
// Moves an array to a larger block and updates *capacity. On failure: NULL, and nothing changed.
void *rtk_netsim_grow(const memory_source *memory, void *array, size_t *capacity,
                      size_t item_bytes);

typedef struct stored_packet {
    rtk_netsim_packet view;
    struct stored_packet *previous, *next;
    uint64_t serial;      // orders packets that are due at the same time
    uint64_t unheld_us;   // when it would arrive if it were not held
    size_t schedule_slot; // while it is in the schedule
    _Alignas(8) uint8_t payload[];
} stored_packet;

typedef struct packet_list {
    stored_packet *first, *last;
    size_t count;
} packet_list;

void rtk_netsim_list_append(packet_list *list, stored_packet *packet);
void rtk_netsim_list_remove(packet_list *list, stored_packet *packet);

// Keeps used packets, by powers of two of their size, so that steady traffic allocates nothing.
enum {
    SIZE_CLASS_COUNT = 11
};
typedef struct packet_pool {
    stored_packet *spare[SIZE_CLASS_COUNT];
} packet_pool;

// A packet with a copy of data and all else zero, or NULL.
stored_packet *rtk_netsim_pool_take(packet_pool *pool, const memory_source *memory,
                                    const void *data, size_t size_bytes);
// Takes NULL.
void rtk_netsim_pool_give(packet_pool *pool, stored_packet *packet);
void rtk_netsim_pool_give_all(packet_pool *pool, const packet_list *list);
void rtk_netsim_pool_free(packet_pool *pool, const memory_source *memory);

// A binary heap with the next packet to arrive in slot 0.
typedef struct packet_schedule {
    stored_packet **slots;
    size_t count, capacity;
} packet_schedule;

// There must be room.
void rtk_netsim_schedule_add(packet_schedule *schedule, stored_packet *packet);
void rtk_netsim_schedule_remove(packet_schedule *schedule, const stored_packet *packet);

#endif

// What the server keeps for one client, to send it the restricted state that it may see.
//
// A record has an update in this form, of which an empty one has no bytes:
//
//     flags (1), then as they say: the size and a delta of what went and of the hidden entities
//     that came, the size and the private events, a block of owner state. Then a delta of rows.
//
// On the wire, all before that last delta is the same, but follows its size. Then come the size and
// a delta of the rows that are sent whole, and the changes to the others as row_coder.c has them.
#ifndef RETICK_MATCH_VIEWER_H
#define RETICK_MATCH_VIEWER_H

#include "match/budget.h"
#include "match/ecs.h"
#include "match/held_rows.h"
#include "match/sight.h"

enum {
    RT_HAS_BLOCK = 1 << 0,
    RT_HAS_FIRST_DELTA = 1 << 1,
    RT_HAS_EVENTS = 1 << 2,
};

// Both are in the server's slots.
typedef struct rt_page_view {
    rt_mask held;
    rt_mask changed; // since they were last sent, as far as is known
} rt_page_view;

typedef struct rt_column_view {
    rt_buffer pages; // rt_page_view
    bool has_changed_rows;
    rt_sight sight, earlier_sight; // at the end of this tick and of the last
} rt_column_view;

// The client's handles for the hidden entities that it sees. A new one has the lowest free slot
// and is born in this tick, so it tells the client nothing.
typedef struct rt_client_handles {
    rt_idmap by_server_slot, lost; // the second has those that went in this tick, by identity
    rt_buffer by_client_slot;
    uint32_t lowest_free;
    rt_buffer seen;         // rt_mask, by the server's page
    rt_buffer newcomers;    // in this tick
    rt_buffer new_pages;    // uint32_t: where those lie
    rt_buffer member_pages; // uint32_t: those with members of the scenes that came or went
} rt_client_handles;

typedef struct rt_row_ref {
    uint32_t column, slot;
} rt_row_ref;

struct rt_viewer {
    rt_ecs *ecs;
    rt_held_rows held;
    rt_client_handles handles;
    rt_budget budget;

    // The update that is being written. `before` is empty for a whole world.
    const rt_view_request *request;
    const rt_store *before, *after;
    rtk_self seat, earlier_seat; // with the server's handles
    rt_buffer whole_rows;        // rt_row_ref
    rt_buffer due_rows;          // rt_due_row
    rt_buffer head, part;

    bool introduced;          // it has had its first block
    rtk_self self;            // as it was told
    rt_store controlled_rows; // in a match that hides entities, with the client's handles
    uint32_t grants;
    uint16_t last_command;
    uint64_t pending_groups;
    rt_store before_lag; // with dynamic containers, the world before those groups changed

    rt_column_view columns[];
};

// audiences.c: the rows of all audiences but the client's own controller-only ones.

// Erases the held rows that the client may no longer see, and lists the whole and the due rows.
void rt_find_row_changes(rt_viewer *viewer);
// These put those into the held rows. The first returns how many it chose.
uint32_t rt_hold_due_rows(rt_viewer *viewer);
void rt_hold_whole_rows(rt_viewer *viewer);

// hidden.c

// The hidden entity itself or, if none of its components hides it, the nearest scene around it
// with one that does. No entity if there is none.
rtk_entity rt_seen_with(const rt_store *world, rtk_entity entity);
// The hidden entities of a page that the client may see.
rt_mask rt_visible_entities(const rt_viewer *viewer, uint32_t page);
// Adds the pages, as uint32_t, that have the hidden members of a scene.
void rt_list_member_pages(const rt_store *world, uint32_t scene, rt_buffer *pages);

// client_handles.c

void rt_client_handles_init(rt_client_handles *handles, rt_memory *memory);
void rt_client_handles_free(rt_client_handles *handles);
// Gives and takes handles, with the held rows of the entity table, and the rows of those that go.
void rt_update_client_handles(rt_viewer *viewer);
static inline bool rt_handles_changed(const rt_client_handles *handles) {
    return handles->lost.count || handles->newcomers.size;
}
const rt_mask *rt_seen_entities(const rt_client_handles *handles, uint32_t page);
// For a public slot, or a hidden one that the client sees.
uint32_t rt_client_slot(const rt_viewer *viewer, uint32_t slot);
// These two are rt_translate_fns that take the viewer, and leave public handles as they are. The
// second also knows the handles that went in this tick.
rtk_entity rt_client_handle(const void *context, rtk_entity entity);
rtk_entity rt_recent_client_handle(const void *context, rtk_entity entity);

// private_events.c. `earlier` has the rows that were held before this tick.
void rt_write_private_events(rt_viewer *viewer, const rt_store *earlier, rt_buffer *out);

// self.c. False if there was nothing to write.
bool rt_write_self(rt_viewer *viewer, const rt_store *before, const rt_store *after, rtk_self now,
                   rt_buffer *out);
// The same as a delta, for a whole world.
void rt_write_self_rows(const rt_viewer *viewer, const rt_store *world, rtk_self now,
                        rt_buffer *out);
void rt_apply_self(rt_ecs *ecs, rt_reader *in);

#endif

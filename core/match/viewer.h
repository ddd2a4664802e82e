// What the server keeps for one connection, to send it the restricted rows that it may see: which
// rows it holds and which groups of owner state it is owed, and no copy of any value.
//
//     update: whether it has a block of owner state, the block, a delta of restricted columns
#ifndef RETICK_MATCH_VIEWER_H
#define RETICK_MATCH_VIEWER_H

#include "match/authority.h"
#include "match/ecs.h"
#include "world/bytes.h"
#include "world/idmap.h"

typedef struct rt_column_view {
    rt_buffer held;        // rt_mask, by page
    uint64_t cells_digest; // of where the player's viewers were
} rt_column_view;

struct rt_viewer {
    rt_ecs *ecs;
    rt_idmap cells; // the visible ones, for the current column

    bool introduced; // it has had its first block
    rtk_self self;
    uint32_t grants;
    uint16_t last_command;
    uint64_t pending_groups;
    rt_store before_lag; // with dynamic containers, the world before those groups changed

    rt_column_view columns[]; // for each restricted one
};

// audiences.c: the rows of all audiences but the controller's.
void rt_write_audience_rows(rt_viewer *viewer, const rt_store *before, const rt_store *after,
                            rtk_self now, rt_buffer *out);

// self.c. False if there was nothing to write.
bool rt_write_self(rt_viewer *viewer, const rt_store *before, const rt_store *after, rtk_self now,
                   const rt_view_request *request, rt_buffer *out);
// The same as a delta, for a whole world.
void rt_write_self_rows(const rt_viewer *viewer, const rt_store *world, rtk_self now,
                        rt_buffer *out);
void rt_apply_self(rt_ecs *ecs, rt_reader *in);

#endif

// One run as the page plays it: a lane for each machine, in columns of equal time.
#ifndef RETICK_REPORT_TIMELINE_H
#define RETICK_REPORT_TIMELINE_H

#include "replay/saved_run.h"
#include "report/meshes.h"

#include <jansson.h>

enum {
    TIMELINE_MAX_COLUMNS = 600,
    TIMELINE_MAX_LANES = 12,
    TIMELINE_MAX_SECONDS = 30, // the last of a longer run
};

// The page's scripts know these bits too.
typedef enum lane_state {
    LANE_IN_MATCH = 1,
    LANE_SERVING = 2,
    LANE_PARTITIONED = 4,
    LANE_HELD = 8,
    LANE_STALLED = 16,
} lane_state;

// What a machine did in a column, and where it stood at its end.
typedef struct lane_cell {
    uint32_t confirmed_tick, predicted_tick;
    uint32_t state; // lane_state bits
    uint32_t rollbacks, rollback_depth;
    uint32_t lost_packets, sent_bytes;
    json_t *frame; // the last that it drew; or NULL
} lane_cell;

typedef struct lane {
    const char *name;
    lane_cell cells[TIMELINE_MAX_COLUMNS];
    json_t *lifecycle_events; // Shown, Hidden and Forgotten
} lane;

typedef struct timeline {
    const saved_run *run;
    uint64_t start_us, end_us, column_us;
    size_t column_count, lane_count;
    lane lanes[TIMELINE_MAX_LANES];
    json_t *notes;   // what was left out, and why
    json_t *actions; // of the plan
    json_t *palette; // of the drawings: each colour's number, by its digits
    mesh_store meshes;
    size_t swept_mesh_bytes; // what was left when the unused ones were last dropped
    bool has_drawings, has_cut_frames;
    size_t frame_stride, kept_shapes; // one column in every frame_stride keeps a frame
    // The last tick that the first machine settled, by which a second run is known to be the same.
    uint32_t last_tick, last_check;
    uint64_t last_settled_us;
    bool has_settled;
} timeline;

// NULL if that machine has no lane.
lane *timeline_lane(timeline *self, const char *name);
// Times before the first column fall in it, and those after the last in that.
size_t timeline_column(const timeline *self, uint64_t time_us);
__attribute__((format(printf, 2, 3))) void timeline_note(timeline *self, const char *format, ...);

#endif

// Assembles a trace's timeline, and packs it into its share of the page.
#include "report/timeline_json.h"

#include "base/json.h"
#include "cluster/run_metadata.h"
#include "report/drawings.h"
#include "report/fields.h"
#include "report/lanes.h"
#include "report/rerun.h"

#include <reports/html.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RERUN_STEPS = 2000000
};

// Only the build that made the trace draws what its machines drew.
static sandbox_image *load_game(timeline *self, const timeline_desc *desc) {
    const rtk_trace_info *info = rtk_trace_get_info(self->run->trace);
    char *reason = must_copy(info->step_count > MAX_RERUN_STEPS ? "the run is too long to repeat"
                                                                : desc->no_game);
    sandbox_image *image = reason ? NULL : saved_run_load_game(self->run, desc->game, &reason);
    char *build = image ? build_id_of(image) : NULL;
    if (build && strcmp(build, info->build) != 0) {
        reason = must_copy("the game has changed since it was recorded");
        sandbox_image_free(image);
        image = NULL;
    }
    if (reason) {
        timeline_note(
            self,
            "Only the trace's own data is shown, without packets, lifecycle events or drawings: %s",
            reason);
    }
    free(reason);
    free(build);
    return image;
}

static json_t *pack_lane(const timeline *self, const lane *shown) {
    static const char *const names[] = {"advance", "lead", "state", "rollbacks",
                                        "depth",   "lost", "sent"};
    json_t *packed =
        json_pack("{s:o,s:O}", "name", json_text(shown->name), "events", shown->lifecycle_events);
    for (size_t series = 0; series < RTK_COUNT_(names); series++) {
        json_t *numbers = json_array();
        uint32_t tick_before = 0;
        for (const lane_cell *at = shown->cells; at < shown->cells + self->column_count; at++) {
            const uint32_t values[RTK_COUNT_(names)] = {at->confirmed_tick - tick_before,
                                                        at->predicted_tick - at->confirmed_tick,
                                                        at->state,
                                                        at->rollbacks,
                                                        at->rollback_depth,
                                                        at->lost_packets,
                                                        at->sent_bytes};
            json_array_append_new(numbers, json_integer(values[series]));
            tick_before = at->confirmed_tick;
        }
        json_object_set_new(packed, names[series], numbers);
    }
    return packed;
}

static json_t *pack_finding(const run_metadata *metadata) {
    const finding *found = &metadata->found;
    return !metadata->has_finding
               ? NULL
               : json_pack("{s:s,s:o*,s:o*,s:o*}", "kind", finding_kind_name(found->kind),
                           "message", json_text(found->message), "machine",
                           json_text(found->machine), "tick",
                           found->has_tick ? json_integer((json_int_t)found->tick) : NULL);
}

// Puts in one of every `stride` frames, and returns their meshes.
static packed_meshes set_frames(timeline *self, json_t *packed, size_t stride, size_t mesh_bytes) {
    bool *uses_mesh = must_allocate(self->meshes.by_number.count + 1, sizeof *uses_mesh);
    for (size_t i = 0; i < self->lane_count; i++) {
        json_object_set_new(json_array_get(json_object_get(packed, "lanes"), i), "frames",
                            drawings_pack(self, &self->lanes[i], stride, uses_mesh));
    }
    packed_meshes meshes =
        meshes_pack(&self->meshes, uses_mesh, mesh_bytes, stride >= self->column_count);
    json_object_set_new(packed, "meshes", meshes.by_number ? meshes.by_number : json_object());
    free(uses_mesh);
    return meshes;
}

// Thins the frames out until the whole fits, but leaves them a third of the budget in any case.
// Meshes get up to half of that room.
static void add_drawings(timeline *self, json_t *packed, size_t budget_bytes) {
    size_t other_bytes = html_value_bytes(packed);
    size_t least_bytes = other_bytes + budget_bytes / 3;
    budget_bytes = budget_bytes > least_bytes ? budget_bytes : least_bytes;
    size_t stride = self->frame_stride;
    packed_meshes meshes;
    for (;; stride += (stride / self->frame_stride + 1) / 2 * self->frame_stride) {
        meshes = set_frames(self, packed, stride, (budget_bytes - other_bytes) / 2);
        if (stride >= self->column_count ||
            (meshes.by_number && html_value_bytes(packed) <= budget_bytes)) {
            break;
        }
    }
    if (!meshes.by_number) {
        timeline_note(self, "To keep the page small, it leaves out the meshes");
    } else if (meshes.detail) {
        timeline_note(self,
                      "Meshes are simplified to %zu triangles, and textures to as many pixels",
                      meshes.detail);
    }
    if (stride > 1) {
        timeline_note(
            self, "To keep the page small, it has one drawing of each machine for every %.0f ms",
            (double)(stride * self->column_us) / 1000);
    }
}

static json_t *pack(timeline *self, bool has_rerun) {
    const run_metadata *metadata = &self->run->metadata;
    const rtk_trace_info *info = rtk_trace_get_info(self->run->trace);
    json_t *lanes = json_array();
    for (size_t i = 0; i < self->lane_count; i++) {
        json_array_append_new(lanes, pack_lane(self, &self->lanes[i]));
    }
    return must_have(json_pack(
        "{s:o*,s:o*,s:I,s:I,s:I,s:b,s:o*,s:o,s:O,s:O,s:O}", "game", json_text(info->game),
        "scenario", json_text(metadata->scenario), "start_us", (json_int_t)self->start_us,
        "column_us", (json_int_t)self->column_us, "columns", (json_int_t)self->column_count,
        "rerun", has_rerun, "finding", pack_finding(metadata), "lanes", lanes, "actions",
        self->actions, "palette", self->palette, "notes", self->notes));
}

static void destroy(timeline *self) {
    for (size_t i = 0; i < self->lane_count; i++) {
        for (size_t column = 0; column < self->column_count; column++) {
            json_decref(self->lanes[i].cells[column].frame);
        }
        json_decref(self->lanes[i].lifecycle_events);
    }
    json_decref(self->notes);
    json_decref(self->actions);
    json_decref(self->palette);
    meshes_clear(&self->meshes);
    free(self);
}

json_t *timeline_make(const timeline_desc *desc) {
    char *error = NULL;
    saved_run *run = saved_run_open(desc->path, &error);
    if (!run) {
        json_t *refusal = json_pack("{s:o}", "error", json_text(error));
        free(error);
        return refusal;
    }
    run->options.timeout_us = desc->timeout_us ? desc->timeout_us : run->options.timeout_us;
    timeline *self = must_allocate(1, sizeof *self);
    self->run = run;
    self->frame_stride = 1;
    self->notes = json_array();
    self->actions = json_array();
    self->palette = json_object();
    lanes_read(self);
    sandbox_image *image = load_game(self, desc);
    json_t *packed = pack(self, image && rerun_watch(self, image));
    json_t *differing = fields_differing(self);
    json_object_update_new(packed,
                           json_pack("{s:o,s:o*}", "differing", differing, "fields",
                                     image ? fields_over_time(self, image, differing) : NULL));
    if (self->has_drawings) {
        add_drawings(self, packed, desc->budget_bytes);
    }
    sandbox_image_free(image);
    destroy(self);
    saved_run_close(run);
    return packed;
}

// Turns draw lists into the page's frames. Meshes are seen from above, along the z axis.
#include "report/drawings.h"

#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SHAPES = 300,         // in a frame, counting each triangle of a mesh
    MAX_KEPT_SHAPES = 100000, // which is more than a page has room for
    MAX_TEXT_BYTES = 120,
    ON_SCREEN = 8, // added to a shape's kind
};

static void add_number(json_t *list, float value) {
    double rounded = isfinite(value) ? round((double)value * 1000) / 1000 : 0;
    bool is_whole = fabs(rounded) < 1e9 && rounded == floor(rounded);
    json_array_append_new(list, is_whole ? json_integer((json_int_t)rounded) : json_real(rounded));
}

static json_t *begin_shape(timeline *self, json_t *frame, const rtk_shape *shape) {
    char digits[sizeof "rrggbbaa"];
    snprintf(digits, sizeof digits, "%08x", shape->color);
    if (!json_object_get(self->palette, digits)) {
        json_object_set_new(self->palette, digits,
                            json_integer((json_int_t)json_object_size(self->palette)));
    }
    json_t *packed = json_pack("[iO]", (int)shape->kind + (shape->on_screen ? ON_SCREEN : 0),
                               json_object_get(self->palette, digits));
    json_array_append_new(frame, packed);
    return packed;
}

static bool has_room(timeline *self, const json_t *frame) {
    bool is_full = json_array_size(frame) > MAX_SHAPES;
    if (is_full && !self->has_cut_frames) {
        self->has_cut_frames = true;
        timeline_note(self, "A drawing has only the first %d shapes of its frame", MAX_SHAPES);
    }
    return !is_full;
}

static void add_mesh(timeline *self, json_t *frame, const rtk_shape *shape) {
    for (uint32_t i = 0; i < shape->mesh.index_count && has_room(self, frame); i += 3) {
        json_t *packed = begin_shape(self, frame, shape);
        for (uint32_t corner = i; corner < i + 3; corner++) {
            rtk_vec3 point =
                rtk_quat_rotate(shape->rotation, shape->mesh.vertices[shape->mesh.indices[corner]]);
            add_number(packed, shape->position.x + point.x * shape->size);
            add_number(packed, shape->position.y + point.y * shape->size);
        }
    }
}

static void add_shape(timeline *self, json_t *frame, const rtk_shape *shape) {
    json_t *packed = begin_shape(self, frame, shape);
    add_number(packed, shape->position.x);
    add_number(packed, shape->position.y);
    if (shape->kind == RTK_SHAPE_RECT || shape->kind == RTK_SHAPE_LINE) {
        add_number(packed, shape->extent.x);
        add_number(packed, shape->extent.y);
    }
    if (shape->kind != RTK_SHAPE_RECT) {
        add_number(packed, shape->size);
    }
    if (shape->kind == RTK_SHAPE_TEXT) {
        char *start = must_have(strndup(shape->text, MAX_TEXT_BYTES));
        json_array_append_new(packed, json_text(start));
        free(start);
    }
}

// A frame is the camera, and then the shapes.
static json_t *drawing_of(timeline *self, const rtk_machine *machine) {
    const rtk_camera *camera = rtk_machine_camera(machine);
    json_t *view = json_array();
    add_number(view, camera->position.x);
    add_number(view, camera->position.y);
    add_number(view, camera->height);
    json_t *frame = must_have(json_pack("[o]", view));
    const rtk_shape *shape;
    for (uint32_t i = 0; (shape = rtk_machine_shape(machine, i)) && has_room(self, frame); i++) {
        (shape->kind == RTK_SHAPE_MESH ? add_mesh : add_shape)(self, frame, shape);
        self->has_drawings = true;
    }
    return frame;
}

// A frame moves on to the next column that is kept, and there replaces any earlier one.
static void store_frame(timeline *self, lane *shown, size_t column, json_t *frame) {
    json_t **kept =
        &shown->cells[column + (self->column_count - 1 - column) % self->frame_stride].frame;
    self->kept_shapes += json_array_size(frame) - json_array_size(*kept);
    json_decref(*kept);
    *kept = frame;
}

static void halve_frame_rate(timeline *self) {
    self->frame_stride *= 2;
    for (lane *shown = self->lanes; shown < self->lanes + self->lane_count; shown++) {
        for (size_t back = self->frame_stride / 2; back < self->column_count;
             back += self->frame_stride) {
            json_t **dropped = &shown->cells[self->column_count - 1 - back].frame;
            self->kept_shapes -= json_array_size(*dropped);
            json_decref(*dropped);
            *dropped = NULL;
        }
    }
}

void drawings_keep(timeline *self, lane *shown, size_t column, const rtk_machine *machine) {
    store_frame(self, shown, column, drawing_of(self, machine));
    if (self->kept_shapes > MAX_KEPT_SHAPES) {
        halve_frame_rate(self);
    }
}

// Each starts with its column. A number N stands for item N of the frame before.
static json_t *pack_frame(size_t column, const json_t *frame, const json_t *before) {
    json_t *packed = json_pack("[I]", (json_int_t)column);
    size_t next = 0;
    for (size_t i = 0; i < json_array_size(frame); i++) {
        json_t *item = json_array_get(frame, i);
        // Shapes keep their order, so an equal shape is near the previous match.
        size_t match_index = next;
        while (match_index < next + 8 && !json_equal(item, json_array_get(before, match_index))) {
            match_index++;
        }
        bool is_found = match_index < next + 8;
        json_array_append_new(packed,
                              is_found ? json_integer((json_int_t)match_index) : json_incref(item));
        next = is_found ? match_index + 1 : next + (next + 4 < i);
    }
    return packed;
}

json_t *drawings_pack(const timeline *self, const lane *shown, size_t stride) {
    json_t *frames = json_array();
    const json_t *latest = NULL, *before = NULL;
    for (size_t column = 0; column < self->column_count; column++) {
        latest = shown->cells[column].frame ? shown->cells[column].frame : latest;
        if ((self->column_count - 1 - column) % stride == 0 && latest &&
            !json_equal(latest, before)) {
            json_array_append_new(frames, pack_frame(column, latest, before));
            before = latest;
        }
    }
    return frames;
}

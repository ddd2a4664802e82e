// Turns draw lists into the page's frames.
#include "report/drawings.h"

#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SHAPES = 300,         // in a frame: in the world, and as many on the screen
    MAX_KEPT_SHAPES = 100000, // which is more than a page has room for
    MAX_TEXT_BYTES = 120,
    ON_SCREEN = 8, // added to a shape's kind
    MESH_NUMBER_AT = 2,
};

static void add_rounded(json_t *list, float value, double parts) {
    double rounded = isfinite(value) ? round(value * parts) / parts : 0;
    bool is_whole = fabs(rounded) < 1e9 && rounded == floor(rounded);
    json_array_append_new(list, is_whole ? json_integer((json_int_t)rounded) : json_real(rounded));
}

static void add_number(json_t *list, float value) {
    add_rounded(list, value, 1e3);
}

// For a number that multiplies others.
static void add_factor(json_t *list, float value) {
    add_rounded(list, value, 1e6);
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

static void add_mesh(timeline *self, json_t *frame, const rtk_shape *shape) {
    json_t *packed = begin_shape(self, frame, shape);
    json_array_append_new(packed, json_integer((json_int_t)meshes_add(&self->meshes, shape)));
    json_array_append_new(packed, json_integer(shape->model->material != 0));
    for (int i = 0; i < 4; i++) {
        rtk_vec4 column = shape->model->transform.columns[i];
        void (*add)(json_t *, float) = i < 3 ? add_factor : add_number;
        add(packed, column.x);
        add(packed, column.y);
        add(packed, column.z);
    }
}

static void add_flat_shape(timeline *self, json_t *frame, const rtk_shape *shape) {
    json_t *packed = begin_shape(self, frame, shape);
    add_number(packed, shape->position.x);
    add_number(packed, shape->position.y);
    if (shape->kind != RTK_SHAPE_CIRCLE && shape->kind != RTK_SHAPE_TEXT) {
        add_number(packed, shape->extent.x);
        add_number(packed, shape->extent.y);
    }
    if (shape->kind != RTK_SHAPE_RECT && shape->kind != RTK_SHAPE_ELLIPSE) {
        add_number(packed, shape->size);
    }
    if (shape->kind == RTK_SHAPE_TEXT) {
        char *start = must_have(strndup(shape->text, MAX_TEXT_BYTES));
        json_array_append_new(packed, json_text(start));
        free(start);
    }
    float last = shape->kind == RTK_SHAPE_TEXT ? shape->extent.x : shape->corner_radius;
    if (last > 0) {
        add_number(packed, last);
    }
}

static json_t *camera_of(const rtk_screen *screen) {
    const rtk_camera *camera = &screen->camera;
    rtk_quat turn = camera->rotation;
    bool is_plain = screen->field_of_view == 0 && turn.x == 0 && turn.y == 0 && turn.z == 0;
    json_t *packed = json_array();
    add_number(packed, camera->position.x);
    add_number(packed, camera->position.y);
    add_number(packed, camera->height);
    if (!is_plain || screen->size.x != RTK_DEFAULT_SCREEN_WIDTH ||
        screen->size.y != RTK_DEFAULT_SCREEN_HEIGHT) {
        add_number(packed, screen->size.x);
        add_number(packed, screen->size.y);
    }
    if (!is_plain) {
        const float rest[] = {
            camera->position.z, screen->field_of_view > 0 ? 1 : 0, turn.x, turn.y, turn.z, turn.w};
        for (size_t i = 0; i < RTK_COUNT_(rest); i++) {
            add_factor(packed, rest[i]);
        }
    }
    return packed;
}

// Draws the last clear, as a rectangle, and returns the index of the shape after it.
static uint32_t add_background(timeline *self, json_t *frame, const rtk_machine *machine) {
    uint32_t next = 0;
    const rtk_shape *shape;
    for (uint32_t i = 0; (shape = rtk_machine_shape(machine, i)); i++) {
        next = shape->kind == RTK_SHAPE_CLEAR ? i + 1 : next;
    }
    if (next) {
        rtk_vec2 size = rtk_machine_screen(machine)->size;
        add_flat_shape(self, frame,
                       &(rtk_shape){RTK_SHAPE_RECT,
                                    true,
                                    rtk_machine_shape(machine, next - 1)->color,
                                    {size.x / 2, size.y / 2, 0},
                                    .extent = size});
    }
    return next;
}

// A frame is the camera, and then the shapes. A crowded world leaves room for a menu over it.
static json_t *drawing_of(timeline *self, const rtk_machine *machine) {
    json_t *frame = must_have(json_pack("[o]", camera_of(rtk_machine_screen(machine))));
    uint32_t counts[2] = {0, 0};
    const rtk_shape *shape;
    for (uint32_t i = add_background(self, frame, machine); (shape = rtk_machine_shape(machine, i));
         i++) {
        if (++counts[shape->on_screen] <= MAX_SHAPES) {
            (shape->kind == RTK_SHAPE_MESH ? add_mesh : add_flat_shape)(self, frame, shape);
        } else if (!self->has_cut_frames) {
            self->has_cut_frames = true;
            timeline_note(self,
                          "A drawing has only the first %d shapes of the world, and as many of the "
                          "screen",
                          MAX_SHAPES);
        }
    }
    self->has_drawings |= json_array_size(frame) > 1;
    return frame;
}

static void mark_meshes(const json_t *frame, bool *uses_mesh) {
    for (size_t i = 1; i < json_array_size(frame); i++) {
        const json_t *shape = json_array_get(frame, i);
        if (json_integer_value(json_array_get(shape, 0)) % ON_SCREEN == RTK_SHAPE_MESH) {
            uses_mesh[json_integer_value(json_array_get(shape, MESH_NUMBER_AT))] = true;
        }
    }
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

static void drop_unused_meshes(timeline *self) {
    bool *uses_mesh = must_allocate(self->meshes.by_number.count, sizeof *uses_mesh);
    for (const lane *shown = self->lanes; shown < self->lanes + self->lane_count; shown++) {
        for (size_t column = 0; column < self->column_count; column++) {
            mark_meshes(shown->cells[column].frame, uses_mesh);
        }
    }
    meshes_drop_unused(&self->meshes, uses_mesh);
    self->swept_mesh_bytes = self->meshes.bytes;
    free(uses_mesh);
}

void drawings_keep(timeline *self, lane *shown, size_t column, const rtk_machine *machine) {
    store_frame(self, shown, column, drawing_of(self, machine));
    if (self->kept_shapes > MAX_KEPT_SHAPES) {
        halve_frame_rate(self);
    }
    if (self->meshes.bytes > self->swept_mesh_bytes + MESHES_MOST_BYTES / 4) {
        drop_unused_meshes(self);
        while (self->meshes.bytes > MESHES_MOST_BYTES / 2 &&
               self->frame_stride < self->column_count) {
            halve_frame_rate(self);
            drop_unused_meshes(self);
        }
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

json_t *drawings_pack(const timeline *self, const lane *shown, size_t stride, bool *uses_mesh) {
    json_t *frames = json_array();
    const json_t *latest = NULL, *before = NULL;
    for (size_t column = 0; column < self->column_count; column++) {
        latest = shown->cells[column].frame ? shown->cells[column].frame : latest;
        if ((self->column_count - 1 - column) % stride == 0 && latest &&
            !json_equal(latest, before)) {
            json_array_append_new(frames, pack_frame(column, latest, before));
            mark_meshes(latest, uses_mesh);
            before = latest;
        }
    }
    return frames;
}

// Local fields: each machine bakes a mesh, paints a texture and loads models for the match's
// things.
#include "gallery.h"

static const rtk_vec3 cube_corners[] = {
    {-0.5f, -0.5f, -0.5f}, {0.5f, -0.5f, -0.5f}, {-0.5f, 0.5f, -0.5f}, {0.5f, 0.5f, -0.5f},
    {-0.5f, -0.5f, 0.5f},  {0.5f, -0.5f, 0.5f},  {-0.5f, 0.5f, 0.5f},  {0.5f, 0.5f, 0.5f}};
static const uint32_t cube_indices[] = {0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                                        2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
const rtk_mesh cube = {cube_corners, cube_indices, 8, 36};

// ---- A box, whose mesh of 100,000 vertices is never sent, hashed or rolled back

typedef struct {
    rtk_vec3 position;
    uint32_t detail; // the vertices along an edge
} Box;
RTK_COMPONENT(Box, RTK_FIELD(position), RTK_FIELD(detail));

typedef struct {
    RTK_DYN_LIST(rtk_vec3) vertices;
    RTK_DYN_LIST(rtk_color) colors;
    RTK_DYN_LIST(uint32_t) indices;
} BoxMesh;
RTK_LOCAL_FIELDS(BoxMesh, Box, RTK_DYN_LIST_FIELD(vertices), RTK_DYN_LIST_FIELD(colors),
                 RTK_DYN_LIST_FIELD(indices));

static void bake_face(rtk_frame *frame, BoxMesh *mesh, uint32_t detail, rtk_vec3 outward) {
    rtk_quat turn = rtk_quat_looking(rtk_v3_scale(outward, -1), rtk_v3(0, 1, 0));
    float gap = 2 / (float)(detail - 1);
    for (uint32_t row = 0; row < detail; row++) {
        for (uint32_t column = 0; column < detail; column++) {
            uint32_t here = mesh->vertices.count, above = here + detail;
            rtk_vec3 at =
                rtk_quat_rotate(turn, rtk_v3((float)column * gap - 1, (float)row * gap - 1, 1));
            rtk_dyn_list_push(frame, &mesh->vertices, at);
            rtk_dyn_list_push(frame, &mesh->colors, rtk_hsva((at.x + at.y + at.z) / 6, 0.6f, 1, 1));
            const uint32_t square[] = {here, here + 1, above, here + 1, above + 1, above};
            if (row + 1 < detail && column + 1 < detail) {
                rtk_dyn_list_append(frame, &mesh->indices, square, 6);
            }
        }
    }
}

static void bake_box(rtk_frame *frame) {
    static const rtk_vec3 faces[] = {{1, 0, 0},  {-1, 0, 0}, {0, 1, 0},
                                     {0, -1, 0}, {0, 0, 1},  {0, 0, -1}};
    // An entity can be Shown again after a correction, and then still has its mesh.
    if (rtk_read(frame, BoxMesh)->vertices.count == 0) {
        for (int i = 0; i < 6; i++) {
            bake_face(frame, rtk_write(frame, BoxMesh), rtk_read(frame, Box)->detail, faces[i]);
        }
        rtk_local_reach(frame, "box-baked");
    }
}

static void draw_box(rtk_frame *frame) {
    const BoxMesh *mesh = rtk_read(frame, BoxMesh);
    RTK_DRAW_MODEL(frame,
                   .mesh = {rtk_dyn_list_items(&mesh->vertices), rtk_dyn_list_items(&mesh->indices),
                            mesh->vertices.count, mesh->indices.count},
                   .colors = rtk_dyn_list_items(&mesh->colors),
                   .transform = rtk_mat4_translation(rtk_read(frame, Box)->position),
                   .key = rtk_mesh_key(frame, &mesh->vertices, &mesh->indices, &mesh->colors));
}

// ---- The floor, whose texture is painted from a singleton of the match

typedef struct {
    uint32_t tiles; // along a wall
} Room;
RTK_SINGLETON(Room, RTK_FIELD(tiles, .initial = 8));

typedef struct {
    RTK_DYN_GRID(rtk_color) pixels;
} Floor;
RTK_LOCAL_FIELDS(Floor, Room, RTK_DYN_GRID_FIELD(pixels));

enum {
    FLOOR_PIXELS = 64
};

static void paint_floor(rtk_frame *frame, Floor *floor, uint32_t tiles) {
    rtk_dyn_grid_resize(frame, &floor->pixels, FLOOR_PIXELS, FLOOR_PIXELS);
    for (uint32_t y = 0; y < FLOOR_PIXELS; y++) {
        for (uint32_t x = 0; x < FLOOR_PIXELS; x++) {
            bool is_dark = (x * tiles / FLOOR_PIXELS + y * tiles / FLOOR_PIXELS) % 2;
            *rtk_dyn_grid_edit(frame, &floor->pixels, x, y) = is_dark ? 0x6a5e50ff : 0xd8ccb4ff;
        }
    }
}

static void draw_floor(rtk_frame *frame) {
    static const rtk_vec3 corners[] = {{-1, 0, -1}, {1, 0, -1}, {-1, 0, 1}, {1, 0, 1}};
    static const rtk_vec2 uvs[] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}};
    static const uint32_t indices[] = {0, 2, 1, 1, 2, 3};
    Floor *floor = rtk_write(frame, Floor);
    if (floor->pixels.width == 0) {
        paint_floor(frame, floor, rtk_read(frame, Room)->tiles);
    }
    rtk_vec3 scale = rtk_v3(HALF_WIDTH, 1, HALF_WIDTH);
    rtk_draw_clear(frame, 0x28344cff);
    RTK_DRAW_MODEL(frame, .mesh = {corners, indices, 4, 6}, .uvs = uvs,
                   .texture = {rtk_dyn_grid_cells(&floor->pixels), FLOOR_PIXELS, FLOOR_PIXELS},
                   .transform = rtk_mat4_transform(rtk_v3(0, 0, 0), rtk_quat_identity(), scale),
                   .key = rtk_mesh_key(frame, &floor->pixels));
}

// ---- Statues, which players place with a click. Each holds a model of the renderer's

typedef struct {
    rtk_vec3 position;
} Statue;
RTK_COMPONENT(Statue, RTK_FIELD(position));

typedef Statue PlaceStatue;
RTK_COMMAND(PlaceStatue, RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH));

typedef struct {
    uint64_t handle;
} Model;
RTK_LOCAL_FIELDS(Model, Statue, RTK_FIELD(handle));

// It stands in for a rendering library.
typedef struct {
    uint64_t last_handle;
    uint32_t loaded;
} Renderer;
RTK_LOCAL_SINGLETON(Renderer, RTK_FIELD(last_handle), RTK_FIELD(loaded));

RTK_QUERY(statues, RTK_WITH(Statue), RTK_READ(rtk_owner));

// A player has one statue at a time.
static void place_statue(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, tick->sender, &statues));
    rtk_spawn(tick, RTK_VALUE(Statue, rtk_read(tick, PlaceStatue)->position),
              RTK_VALUE(rtk_owner, tick->sender));
}

static void click_on_floor(rtk_frame *frame) {
    rtk_ray ray = rtk_screen_to_ray(rtk_frame_screen(frame), frame->devices->pointer);
    float distance;
    if (frame->devices->pressed[RTK_KEY_POINTER] &&
        rtk_ray_hits_plane(ray, rtk_v3(0, 0, 0), rtk_v3(0, 1, 0), &distance)) {
        rtk_vec3 at = rtk_ray_at(ray, distance);
        if (rtk_abs(at.x) <= HALF_WIDTH && rtk_abs(at.z) <= HALF_WIDTH) {
            rtk_send(frame, RTK_VALUE(PlaceStatue, {at.x, 0, at.z}));
        }
    }
}

static void load_model(rtk_frame *frame) {
    Model *model = rtk_write(frame, Model);
    if (model->handle == 0) {
        Renderer *renderer = rtk_write(frame, Renderer);
        model->handle = ++renderer->last_handle;
        renderer->loaded++;
        rtk_acquired(frame, "model", model->handle);
    }
}

// The statue is gone by now, and only its local fields are left to read.
static void free_model(rtk_frame *frame) {
    rtk_write(frame, Renderer)->loaded--;
    rtk_released(frame, "model", rtk_read(frame, Model)->handle);
}

static void draw_statue(rtk_frame *frame) {
    rtk_vec3 middle = rtk_v3_add(rtk_read(frame, Statue)->position, rtk_v3(0, 1, 0));
    RTK_DRAW_MODEL(frame, .mesh = cube, .material = rtk_read(frame, Model)->handle,
                   .transform =
                       rtk_mat4_transform(middle, rtk_quat_identity(), rtk_v3(0.5f, 2, 0.5f)));
}

// An option, and so the same on all machines.
static uint32_t box_detail;

static void furnish(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(Box, {-3, 1, -2}, box_detail));
}

void declare_scenery(rtk_game *game) {
    box_detail = (uint32_t)rtk_clamp((float)rtk_number_option(game, "detail", 130), 2, 1000);
    rtk_add_type(game, RTK_TYPE(Renderer));
    RTK_ON(game, rtk_started, furnish);
    RTK_ON(game, PlaceStatue, place_statue, RTK_USES(statues));

    RTK_LOCAL_ON(game, rtk_shown, bake_box, RTK_READ(Box), RTK_WRITE(BoxMesh));
    RTK_LOCAL_ON(game, rtk_shown, load_model, RTK_WITH(Statue), RTK_WRITE(Model));
    RTK_LOCAL_ON(game, rtk_forgotten, free_model, RTK_READ(Model));
    RTK_VIEW(game, draw_floor, RTK_READ(Room), RTK_WRITE(Floor));
    RTK_VIEW(game, draw_box, RTK_READ(Box), RTK_READ(BoxMesh));
    RTK_VIEW(game, draw_statue, RTK_READ(Statue), RTK_READ(Model));
    RTK_VIEW(game, click_on_floor, RTK_READ(Room));
}

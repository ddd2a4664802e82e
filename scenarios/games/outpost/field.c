// The field as a player sees it and clicks on it: the camera, the terrain, the units and orders.
#include "types.h"

#define PICK_RADIUS 1.0f
#define PYRAMID_KEY 1

typedef struct {
    uint32_t baked_revision;
    RTK_DYN_LIST(rtk_vec3) vertices;
    RTK_DYN_LIST(rtk_color) colors;
    RTK_DYN_LIST(uint32_t) indices;
} TerrainMesh;
RTK_LOCAL_FIELDS(TerrainMesh, Terrain, RTK_FIELD(baked_revision), RTK_DYN_LIST_FIELD(vertices),
                 RTK_DYN_LIST_FIELD(colors), RTK_DYN_LIST_FIELD(indices));

// References follow a soldier whose spawn the server corrects.
typedef struct {
    RTK_LIST(rtk_ref, MOST_IN_ORDER) soldiers;
} Selection;
RTK_LOCAL_SINGLETON(Selection, RTK_LIST_FIELD(soldiers));

typedef struct {
    rtk_vec2 position;
    float left_s;
} Blast;
RTK_COMPONENT(Blast, RTK_FIELD(position), RTK_FIELD(left_s, .initial = 0.5));

RTK_QUERY(soldiers, RTK_READ(Body), RTK_READ(rtk_owner), RTK_WITH(Soldier));
RTK_QUERY(raiders, RTK_READ(Raider));

static const rtk_vec3 up = {0, 0, 1};

// ---- Drawing

static void bake(rtk_frame *frame, TerrainMesh *mesh, const Terrain *terrain) {
    static const rtk_color grass_marsh_crater[] = {0x4f7d3aff, 0x3a5f55ff, 0x3b2f26ff};
    uint32_t width = terrain->depths.width;
    *mesh = (TerrainMesh){.baked_revision = rtk_dyn_revision(frame, &terrain->depths)};
    RTK_DYN_EACH(depth, &terrain->depths) {
        uint32_t at = mesh->vertices.count, x = at % width, y = at / width;
        rtk_vec3 centre = {(float)x + 0.5f - HALF_WIDTH, (float)y + 0.5f - HALF_WIDTH,
                           -0.3f * (float)*depth};
        rtk_dyn_list_push(frame, &mesh->vertices, centre);
        rtk_dyn_list_push(frame, &mesh->colors, grass_marsh_crater[*depth]);
        if (x > 0 && y > 0) {
            uint32_t quad[] = {at, at - 1, at - width, at - 1, at - width - 1, at - width};
            rtk_dyn_list_append(frame, &mesh->indices, quad, 6);
        }
    }
}

static void draw_terrain(rtk_frame *frame) {
    rtk_vec3 eye = {0, -19, 21}, forward = {0, 17, -21};
    rtk_set_perspective_camera(frame, eye, rtk_quat_looking(forward, up), 50 * RTK_PI / 180);
    rtk_draw_clear(frame, 0x10141aff);

    const Terrain *terrain = rtk_read(frame, Terrain);
    TerrainMesh *mesh = rtk_write(frame, TerrainMesh);
    if (mesh->baked_revision != rtk_dyn_revision(frame, &terrain->depths)) {
        bake(frame, mesh, terrain);
    }
    RTK_DRAW_MODEL(frame,
                   .mesh = {rtk_dyn_list_items(&mesh->vertices), rtk_dyn_list_items(&mesh->indices),
                            mesh->vertices.count, mesh->indices.count},
                   .colors = rtk_dyn_list_items(&mesh->colors),
                   .key = rtk_mesh_key(frame, &mesh->vertices, &mesh->indices, &mesh->colors));
}

static void draw_pyramid(rtk_frame *frame, rtk_vec2 at, float size, rtk_color color) {
    static const rtk_vec3 corners[] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}, {0, 0, 2}};
    static const uint32_t sides[] = {0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4};
    rtk_mat4 place = {{{size, 0, 0, 0}, {0, size, 0, 0}, {0, 0, size, 0}, {at.x, at.y, 0, 1}}};
    RTK_DRAW_MODEL(frame, .mesh = {corners, sides, 5, 12}, .transform = place, .color = color,
                   .key = PYRAMID_KEY);
}

// By identity, so that a player keeps their colour in another slot.
static rtk_color color_of(const Base *base) {
    return rtk_hsva(0.1f + (float)(base->founder % 64) / 80, 0.6f, 1, 1);
}

static void draw_base(rtk_frame *frame) {
    draw_pyramid(frame, rtk_read(frame, Body)->position, 0.7f, color_of(rtk_read(frame, Base)));
}

static void draw_soldier(rtk_frame *frame) {
    const Soldier *soldier = rtk_read(frame, Soldier);
    rtk_color color = color_of(rtk_get(frame, soldier->base, Base));
    rtk_vec2 from = rtk_read(frame, Body)->position;
    draw_pyramid(frame, from, 0.3f, color);
    RTK_DYN_EACH(waypoint, &soldier->waypoints) {
        rtk_draw_line(frame, from, *waypoint, 0.05f, color);
        from = *waypoint;
    }
}

static void draw_raider(rtk_frame *frame) {
    rtk_vec2 at = rtk_read(frame, Raider)->position;
    rtk_vec2 bar = {(float)rtk_read(frame, Vitals)->health / RAIDER_HEALTH, 0.15f};
    draw_pyramid(frame, at, 0.3f, 0xe03030ff);
    rtk_draw_rect(frame, rtk_v2(at.x, at.y - 0.6f), bar, 0xe03030ff);
}

static void start_blast(rtk_frame *frame) {
    rtk_local_spawn(frame, RTK_MAKE(Blast, .position = rtk_read(frame, Slain)->position));
}

static void draw_blast(rtk_frame *frame) {
    Blast *blast = rtk_write(frame, Blast);
    rtk_draw_circle(frame, blast->position, 0.8f, rtk_color_fade(0xffd060ff, 2 * blast->left_s));
    blast->left_s -= frame->dt;
    if (blast->left_s <= 0) {
        rtk_local_destroy(frame, frame->local_entity);
    }
}

// ---- Orders

// The match is sent positions, and never points of the screen.
static bool clicked_ground(rtk_frame *frame, int button, rtk_vec2 *position) {
    return frame->devices->pressed[button] &&
           rtk_screen_to_world(rtk_frame_screen(frame), frame->devices->pointer, position) &&
           rtk_abs(position->x) <= HALF_WIDTH && rtk_abs(position->y) <= HALF_WIDTH;
}

// A click shells a raider, or else selects the player's soldiers around it.
static void pick(rtk_frame *frame) {
    rtk_vec2 at;
    if (!clicked_ground(frame, RTK_KEY_POINTER, &at)) {
        return;
    }
    for (rtk_rows row = rtk_each(frame, &raiders); rtk_next_one(&row);) {
        if (rtk_v2_distance(rtk_read(&row, Raider)->position, at) < PICK_RADIUS) {
            rtk_send(frame, RTK_MAKE(Shell, .raider = row.entities[0]));
            return;
        }
    }
    Selection *selection = rtk_write(frame, Selection);
    selection->soldiers.count = 0;
    for (rtk_rows row = rtk_each(frame, &soldiers); rtk_next_one(&row);) {
        if (rtk_same_player(rtk_read(&row, rtk_owner)->player, frame->player) &&
            rtk_v2_distance(rtk_read(&row, Body)->position, at) < PICK_RADIUS) {
            rtk_ref soldier = rtk_ref_to(frame, row.entities[0]);
            rtk_list_push(&selection->soldiers, soldier);
        }
    }
}

// A right click sends them there. With shift, it adds a waypoint.
static void command_selection(rtk_frame *frame) {
    const Selection *selection = rtk_read(frame, Selection);
    March order = {.appends = frame->devices->down[RTK_KEY_SHIFT]};
    for (uint32_t i = 0; i < selection->soldiers.count; i++) {
        rtk_entity soldier = rtk_ref_entity(frame, selection->soldiers.items[i]);
        const Body *body = rtk_get(frame, soldier, Body);
        if (body) {
            rtk_draw_circle(frame, body->position, 0.5f, 0xffffff50);
            rtk_set_add(&order.soldiers, soldier);
        }
    }
    if (order.soldiers.count > 0 && clicked_ground(frame, RTK_KEY_POINTER_RIGHT, &order.goal)) {
        rtk_send(frame, RTK_COPY(March, &order));
    }
}

void declare_field(rtk_game *game) {
    RTK_VIEW(game, draw_terrain, RTK_READ(Terrain), RTK_WRITE(TerrainMesh));
    RTK_VIEW(game, pick, RTK_USES(raiders), RTK_USES(soldiers), RTK_WRITE(Selection));
    RTK_VIEW(game, command_selection, RTK_READ(Selection), RTK_READ(Body, RTK_BY_HANDLE));
    RTK_VIEW(game, draw_base, RTK_READ(Base), RTK_READ(Body));
    RTK_VIEW(game, draw_soldier, RTK_READ(Soldier), RTK_READ(Body), RTK_READ(Base, RTK_BY_HANDLE));
    RTK_VIEW(game, draw_raider, RTK_READ(Raider), RTK_READ(Vitals));
    RTK_LOCAL_ON(game, Slain, start_blast);
    RTK_VIEW(game, draw_blast, RTK_WRITE(Blast, RTK_LOCAL));
}

// Quarry: players dig in a shared field, and keep what they find. Nothing in it has a capacity. The
// option "side" gives the field's width, and at 317 its mesh has over 100,000 vertices.
#include <retick/retick.h>

#include <string.h>

typedef struct {
    RTK_DYN_GRID(int16_t) depths;
} Ground;
RTK_SINGLETON(Ground, RTK_DYN_GRID_FIELD(depths));

typedef struct {
    RTK_DYN_MAP(rtk_player, uint32_t) digs;
    RTK_DYN_SET(uint64_t) pits;
    RTK_DYN_LIST(rtk_dyn_text) news;
} Records;
RTK_SINGLETON(Records, RTK_DYN_MAP_FIELD(digs), RTK_DYN_SET_FIELD(pits), RTK_DYN_LIST_FIELD(news));

typedef struct {
    rtk_dyn_text name;
    uint64_t count;
} Item;
RTK_STRUCT(Item, RTK_FIELD(name), RTK_FIELD(count));

typedef struct {
    RTK_DYN_LIST(Item) items;
} Inventory;
RTK_COMPONENT(Inventory, RTK_DYN_LIST_FIELD(items, .type = RTK_TYPE(Item)));

typedef struct {
    uint16_t x, y;
} Dig;
RTK_COMMAND(Dig, RTK_FIELD(x), RTK_FIELD(y));

typedef struct {
    rtk_dyn_text name;
} Found;
RTK_EVENT(Found, RTK_FIELD(name));

typedef struct {
    RTK_DYN_LIST(rtk_vec3) vertices;
    RTK_DYN_LIST(uint32_t) indices;
    uint32_t baked_revision;
} Surface;
RTK_LOCAL_FIELDS(Surface, Ground, RTK_DYN_LIST_FIELD(vertices), RTK_DYN_LIST_FIELD(indices),
                 RTK_FIELD(baked_revision));

typedef struct {
    rtk_dyn_text latest;
} Finds;
RTK_LOCAL_SINGLETON(Finds, RTK_FIELD(latest));

RTK_QUERY(diggers, RTK_READ(rtk_owner));

// ---- Match code

static uint32_t side;

static void lay_ground(rtk_tick *tick) {
    rtk_dyn_grid_resize(tick, &rtk_write(tick, Ground)->depths, side, side);
}

static void add_digger(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_DEFAULT(Inventory));
}

static void remove_digger(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_left)->player;
    rtk_destroy(tick, rtk_owned_by(tick, player, &diggers));
    rtk_dyn_map_remove(tick, &rtk_write(tick, Records)->digs, player);
}

static void dig(rtk_tick *tick) {
    uint32_t x = rtk_read(tick, Dig)->x % side, y = rtk_read(tick, Dig)->y % side;
    int16_t *depth = rtk_dyn_grid_edit(tick, &rtk_write(tick, Ground)->depths, x, y);
    if (!depth || *depth == INT16_MAX) {
        return;
    }
    Found found = {0};
    rtk_dyn_text_set(tick, &found.name, "stone of layer %d", ++*depth);
    rtk_emit(tick, rtk_owned_by(tick, tick->sender, &diggers), RTK_COPY(Found, &found));

    Records *records = rtk_write(tick, Records);
    *rtk_dyn_map_add(tick, &records->digs, tick->sender) += 1;
    rtk_dyn_set_add(tick, &records->pits, (uint64_t)y << 32 | x);
    rtk_dyn_text line = found.name;
    rtk_dyn_text_append(tick, &line, " at %u, %u", (unsigned)x, (unsigned)y);
    rtk_dyn_list_push(tick, &records->news, line);
}

static void collect(rtk_tick *tick) {
    Inventory *inventory = rtk_write(tick, Inventory);
    const Found *found = rtk_read(tick, Found);
    for (uint32_t i = 0; i < inventory->items.count; i++) {
        const Item *item = rtk_dyn_list_at(&inventory->items, i);
        if (strcmp(rtk_dyn_text_get(&item->name), rtk_dyn_text_get(&found->name)) == 0) {
            rtk_dyn_list_edit(tick, &inventory->items, i)->count++;
            return;
        }
    }
    rtk_dyn_list_push(tick, &inventory->items, (Item){found->name, 1});
}

// ---- Local code

static void add_triangles(rtk_frame *frame, Surface *surface) {
    for (uint32_t y = 0; y + 1 < side; y++) {
        for (uint32_t at = y * side; at + 1 < (y + 1) * side; at++) {
            const uint32_t corners[] = {at, at + 1, at + side, at + 1, at + side + 1, at + side};
            rtk_dyn_list_append(frame, &surface->indices, corners, 6);
        }
    }
}

static void bake(rtk_frame *frame, Surface *surface, const Ground *ground) {
    rtk_dyn_clear(&surface->vertices);
    RTK_DYN_EACH(depth, &ground->depths) {
        uint32_t x = surface->vertices.count % side, y = surface->vertices.count / side;
        rtk_dyn_list_push(frame, &surface->vertices, rtk_v3((float)x, (float)y, -(float)*depth));
    }
    if (surface->indices.count == 0) {
        add_triangles(frame, surface);
    }
}

static void draw_ground(rtk_frame *frame) {
    const Ground *ground = rtk_read(frame, Ground);
    Surface *surface = rtk_write(frame, Surface);
    if (surface->baked_revision != rtk_dyn_revision(frame, &ground->depths)) {
        surface->baked_revision = rtk_dyn_revision(frame, &ground->depths);
        bake(frame, surface, ground);
    }
    rtk_mesh mesh = {rtk_dyn_list_items(&surface->vertices), rtk_dyn_list_items(&surface->indices),
                     surface->vertices.count, surface->indices.count};
    RTK_DRAW_MODEL(frame, .mesh = mesh, .key = rtk_mesh_key(frame, &ground->depths));
}

static void remember_find(rtk_frame *frame) {
    rtk_write(frame, Finds)->latest = rtk_read(frame, Found)->name;
}

static void show_news(rtk_frame *frame) {
    const Records *records = rtk_read(frame, Records);
    const rtk_dyn_text *line = rtk_dyn_list_at(&records->news, records->news.count - 1);
    if (line) {
        rtk_draw_text(frame, rtk_v2(0, 0), 1, 0xffffffff, "%s", rtk_dyn_text_get(line));
    }
}

void retick_game(rtk_game *game) {
    side = (uint32_t)rtk_clamp((float)rtk_number_option(game, "side", 12), 2, 2000);
    RTK_GAME(game, .name = "quarry", .max_players = 4);
    rtk_set_audience(game, RTK_TYPE(Inventory), RTK_AUDIENCE_OWNER);
    RTK_ON(game, rtk_started, lay_ground, RTK_WRITE(Ground));
    RTK_ON(game, rtk_joined, add_digger, RTK_ON_SERVER);
    RTK_ON(game, rtk_left, remove_digger, RTK_WRITE(Records), RTK_USES(diggers));
    RTK_ON(game, Dig, dig, RTK_WRITE(Ground), RTK_WRITE(Records), RTK_USES(diggers));
    RTK_ON(game, Found, collect, RTK_ON_SERVER, RTK_WRITE(Inventory));
    RTK_VIEW(game, draw_ground, RTK_READ(Ground), RTK_WRITE(Surface));
    RTK_VIEW(game, show_news, RTK_READ(Records, RTK_VERIFIED));
    RTK_LOCAL_ON(game, Found, remember_find, RTK_WRITE(Finds));
}

// Keeps the naive model in step with a world, and compares the two.
#include "rig/model.h"

#include <string.h>

Model model;
uint64_t visit_digest;
tick_fn *model_script;

void model_spawn(rtk_tick *tick, bool healthy, Row *scene) {
    if (model.count == MAX_ROWS) {
        return;
    }
    int32_t id = (int32_t)model.count++;
    Row *row = &model.rows[id];
    *row = (Row){.alive = true, .healthy = healthy, .points = 100, .scene = scene};
    const rtk_entity *in = scene ? &scene->entity : NULL;
    row->entity = healthy ? rtk_spawn_in(tick, in, MARK(id), RTK_DEFAULT(Health))
                          : rtk_spawn_in(tick, in, MARK(id));
    if (scene) {
        scene->has_members = true;
    }
}

// A member is younger than its scene, so one pass finds members of members too.
static void end_row(Row *row) {
    bool had_members = row->alive && row->has_members;
    row->alive = false;
    for (Row *later = row + 1; had_members && later < model.rows + model.count; later++) {
        later->alive &= !later->scene || later->scene->alive;
    }
}

void model_change(rtk_tick *tick, Row *row, Change change, int32_t points) {
    if (change == DESTROY) {
        rtk_destroy(tick, row->entity);
        end_row(row);
    } else if (change == SET_HEALTH) {
        rtk_add(tick, row->entity, HEALTH(points));
        row->points = points;
        row->healthy = true;
    } else if (change == REMOVE_HEALTH) {
        rtk_remove(tick, row->entity, Health);
        row->healthy = false;
    } else if (row->red) {
        rtk_remove(tick, row->entity, Red);
        row->red = false;
    } else {
        rtk_add(tick, row->entity, RTK_DEFAULT(Red));
        row->red = true;
    }
}

static void wear_down(rtk_tick *tick) {
    const Mark *mark = rtk_read(tick, Mark);
    Health *health = rtk_write(tick, Health);
    for (uint32_t i = 0; i < tick->count; i++) {
        health[i].points--;
        visit_digest = visit_digest * 1000003 + (uint64_t)mark[i].id;
    }
    // Where runs end is part of the order, since a system can tell.
    visit_digest += tick->count;
}

static void follow_script(rtk_tick *tick) {
    for (Row *row = model.rows; row < model.rows + model.count; row++) {
        model.misjudged |= rtk_alive(tick, row->entity) != row->alive;
        row->points -= !row->red;
    }
    model_script(tick);
}

static void declare_wear(rtk_game *game) {
    RTK_GAME(game, .name = "model");
    RTK_SYSTEM(game, wear_down, RTK_READ(Mark), RTK_WRITE(Health), RTK_WITHOUT(Red));
}

void declare_model(rtk_game *game) {
    declare_wear(game);
    RTK_SYSTEM(game, follow_script, RTK_WRITE(Depot));
}

void declare_model_on_server(rtk_game *game) {
    declare_wear(game);
    RTK_SYSTEM(game, follow_script, RTK_WRITE(Depot), RTK_ON_SERVER);
}

void model_copy(Model *to, const Model *from) {
    memcpy(to, from, offsetof(Model, rows) + from->count * sizeof(Row));
}

static const char *wrong_component(const rtk_world *world, const Row *row, int32_t id) {
    const Mark *mark = get(world, row->entity, Mark);
    const Health *health = get(world, row->entity, Health);
    if (row->alive ? !mark || mark->id != id : mark != NULL) {
        return "Mark";
    }
    if (row->alive && row->healthy ? !health || health->points != row->points : health != NULL) {
        return "Health";
    }
    return has(world, row->entity, Red) != (row->alive && row->red) ? "Red" : NULL;
}

const char *model_mismatch(const rtk_world *world, const Model *expected) {
    static char text[64];
    uint32_t unmatched = 0;
    for (uint32_t id = 0; id < expected->count; id++) {
        const char *wrong = wrong_component(world, &expected->rows[id], (int32_t)id);
        if (wrong) {
            rtk_text_set(text, "entity %u has the wrong %s", id, wrong);
            return text;
        }
        unmatched += expected->rows[id].alive;
    }
    const char *container = dyn_model_mismatch(get(world, NO_ENTITY, Depot), &expected->depot);
    if (container) {
        rtk_text_set(text, "the depot has a wrong %s", container);
        return text;
    }
    for (rtk_entity entity = {0}; rtk_world_next(world, NULL, &entity);) {
        unmatched--;
    }
    return unmatched             ? "the world has another number of entities"
           : expected->misjudged ? "rtk_alive was wrong"
                                 : NULL;
}

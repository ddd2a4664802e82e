// A naive model of a world, and changes that are made to both at once. It doesn't use Criterion, so
// the fuzz targets use it too.
#ifndef RETICK_TESTS_MODEL_H
#define RETICK_TESTS_MODEL_H

#include "rig/blank_game.h"
#include "rig/dyn_model.h"

enum {
    MAX_ROWS = 6000
};

typedef struct Row {
    rtk_entity entity;
    bool alive, red, healthy, has_members;
    int32_t points;
    const struct Row *scene; // in `model`; or NULL
} Row;

// A row's index is its entity's Mark.
typedef struct Model {
    uint32_t count;
    bool misjudged; // rtk_alive has disagreed with a row
    FixedDepot depot;
    Row rows[MAX_ROWS];
} Model;

typedef enum Change {
    DESTROY,
    SET_HEALTH,
    REMOVE_HEALTH,
    TOGGLE_RED,
    CHANGES
} Change;

extern Model model;
// Of the entities that a system has visited, in their order and runs.
extern uint64_t visit_digest;
// Makes each tick's changes, with the two functions below and dyn_model_change.
extern tick_fn *model_script;

// The script runs in the shared phase, or in the server's.
void declare_model(rtk_game *game);
void declare_model_on_server(rtk_game *game);

// Does nothing once the model is full. `scene` is a row that is alive, or NULL.
void model_spawn(rtk_tick *tick, bool healthy, Row *scene);
void model_change(rtk_tick *tick, Row *row, Change change, int32_t points);

void model_copy(Model *to, const Model *from);
// How the world differs from the model, or NULL. The text is valid until the next call.
const char *model_mismatch(const rtk_world *world, const Model *expected);

#endif

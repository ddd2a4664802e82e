// The deferred changes that generated match code makes.
#ifndef GENERATED_MATCH_ACTIONS_H
#define GENERATED_MATCH_ACTIONS_H

#include "models.h"
#include "values.h"

// One call of generated match code.
typedef struct match_call {
    rtk_tick *tick;
    const generated_code *code;
    MatchModel *model;
    Expected *spare;
    value_source values;
} match_call;

// Mostly `own`, if that is an entity, and otherwise any that the model lists, or none.
rtk_entity pick_entity(const match_call *call, rtk_entity own);
// Spawns an entity with random components, if there is room. The player may be nobody.
rtk_entity spawn_thing(const match_call *call, rtk_entity own, rtk_player owner);
// Makes one of the changes that the code is allowed.
void take_match_action(const match_call *call, rtk_entity own);

#endif

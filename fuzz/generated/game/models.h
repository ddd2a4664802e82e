// The types and code that every generated game has. They keep naive models of what the runtime
// should do, and check the generated code's view of it against them.
#ifndef GENERATED_MODELS_H
#define GENERATED_MODELS_H

#include "design.h"

enum {
    MODEL_CAPACITY = 32,
    KEPT_REFS = 4,
    MODEL_PLAYERS = 4,
};

// Every entity but a ghost has this, from its spawn to its end.
RTK_TAG(Thing);

// Changes apply in the order they were made, so the model can apply each one as it is made.
typedef struct {
    uint32_t components; // a bit for each generated type
    rtk_entity scene;
    rtk_player owner;
    rtk_identity absent_owner; // who gets it back, unless it has an owner by then
    int32_t events_due;        // handler calls
    bool is_doomed, was_spawned, was_destroyed;
} Expected;
RTK_STRUCT(Expected, RTK_FIELD(components), RTK_FIELD(scene), RTK_FIELD(owner),
           RTK_FIELD(absent_owner, .flags = RTK_VARINT), RTK_FIELD(events_due, .flags = RTK_VARINT),
           RTK_FIELD(is_doomed), RTK_FIELD(was_spawned), RTK_FIELD(was_destroyed));

typedef struct {
    RTK_MAP(rtk_entity, Expected, MODEL_CAPACITY) entities;
    int32_t announcements_due;
    rtk_identity holders[MODEL_PLAYERS]; // of the player slots
} MatchModel;
RTK_SINGLETON(MatchModel, RTK_MAP_FIELD(entities, .type = RTK_TYPE(Expected)),
              RTK_FIELD(announcements_due), RTK_ARRAY_FIELD(holders));

// Of all that match code has read, so that a wrong value is a desync.
typedef struct {
    uint32_t value;
} Checksum;
RTK_SINGLETON(Checksum, RTK_FIELD(value));

// All generated local fields have this layout too.
typedef struct {
    uint64_t resource;           // acquired when the fields are first written
    rtk_ref ref;                 // to their entity, if it was visible then
    RTK_DYN_LIST(uint64_t) uses; // the resource, once for each time that it was used
} Attached;
RTK_LOCAL_FIELDS(Attached, Thing, RTK_FIELD(resource), RTK_FIELD(ref), RTK_DYN_LIST_FIELD(uses));

typedef struct {
    uint64_t last_resource;
    uint64_t checksum;             // of all that local code has read
    uint32_t view_calls[MAX_CODE]; // in this frame
    RTK_SET(rtk_local_entity, MODEL_CAPACITY) local_entities;
    uint32_t recent_spawns, waiting_tasks;
    rtk_ref refs[KEPT_REFS];
    bool is_visible[KEPT_REFS]; // in this frame, in either world
    bool was_lost[KEPT_REFS], was_confirmed[KEPT_REFS];
    float slider_value;
} LocalModel;
RTK_LOCAL_SINGLETON(LocalModel, RTK_FIELD(last_resource), RTK_FIELD(checksum),
                    RTK_ARRAY_FIELD(view_calls), RTK_SET_FIELD(local_entities),
                    RTK_FIELD(recent_spawns), RTK_FIELD(waiting_tasks), RTK_ARRAY_FIELD(refs),
                    RTK_ARRAY_FIELD(is_visible), RTK_ARRAY_FIELD(was_lost),
                    RTK_ARRAY_FIELD(was_confirmed), RTK_FIELD(slider_value));

// Announced in each frame, so that an observer can compare a run's frames with a replay's.
typedef struct {
    uint64_t checksum;
} FrameChecksum;
RTK_LOCAL_EVENT(FrameChecksum, RTK_FIELD(checksum));

// ---- match_model.c

// NULL for an entity that the model doesn't list.
Expected *find_expected(MatchModel *model, rtk_entity entity);
uint32_t bit_of(const generated_type *type);

// Reads any entity's component, from a tick or from a frame.
typedef const void *component_reader(void *context, rtk_entity entity, const rtk_type *type);

// Whether the entity has and lacks the components that these terms select by.
bool matches_terms(const rtk_term *terms, rtk_entity entity, component_reader *get, void *context);
// How many of the model's entities do.
uint32_t count_matches(const MatchModel *model, const rtk_term *terms, component_reader *get,
                       void *context);

// ---- fog_model.c

// Ghosts are hidden entities, which the model doesn't list.
bool is_ghost(rtk_tick *tick, rtk_entity entity);
rtk_recipients sample_recipients(rtk_random *random, bool has_target);
// Chooses the roles that widen an audience, its send rate and its priority.
void sample_sending(rtk_audience_desc *desc, rtk_random *random);
void declare_fog_model(rtk_game *game);

// ---- task_model.c

// Spawns an entity that is also a task. It puts the task's state in the first of the values.
rtk_entity spawn_as_task(rtk_tick *tick, rtk_random *random, const rtk_entity *scene,
                         rtk_value *values);
void declare_task_model(rtk_game *game);

// ---- Declare these before the generated code.

void declare_player_model(rtk_game *game);
void declare_match_model(rtk_game *game);
void declare_local_model(rtk_game *game);
void declare_motion_model(rtk_game *game);
void declare_pacing_model(rtk_game *game);

// Declare this last, so that it doesn't renumber the other declarations.
void declare_widget_model(rtk_game *game);

// The default value of the component whose blending motion_model.c checks.
rtk_value motion_defaults(void);

#endif

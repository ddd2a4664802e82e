// State that only the server computes, and who may see it. After the shared phase of each tick, the
// server runs the code marked RTK_ON_SERVER. Its changes to public state are sent to everyone, and
// restricted rows only to their audience.
#ifndef RETICK_AUTHORITY_H
#define RETICK_AUTHORITY_H

#include <retick/access.h>

RTK_BEGIN_C

enum {
    RTK_MAX_GROUPS = 64,
    RTK_MAX_PIPELINES = 64,
    RTK_MAX_PIPELINE_NAME_BYTES = 31
};

// Spectators, and players who aren't in the match at that tick, belong only to RTK_AUDIENCE_ALL.
typedef enum rtk_audience {
    RTK_AUDIENCE_ALL = 0,
    RTK_AUDIENCE_SERVER,
    RTK_AUDIENCE_OWNER,      // the player that the entity's rtk_owner names
    RTK_AUDIENCE_ROLE,       // players who have any of its roles
    RTK_AUDIENCE_NEAR,       // players with a viewer in the entity's grid cell or an adjacent one
    RTK_AUDIENCE_CONTROLLER, // players who control the entity; it is sent by its fields' groups
} rtk_audience;

// A singleton can be for all, the server or a role.
typedef struct rtk_audience_desc {
    uint32_t struct_size;
    const rtk_type *type;
    rtk_audience audience;
    uint32_t roles; // a mask. Zero: each row has its own, in the field marked RTK_ROLES
    // For RTK_AUDIENCE_NEAR. A position is the first field marked RTK_POSITION. Its cell is each
    // coordinate divided by cell_size and rounded down. A player's viewers are the entities that
    // the player owns or controls.
    float cell_size;
    const rtk_type *position; // the component with the entity's position; by default `type`
    const rtk_type *viewer;   // the component with a viewer's position; by default `position`
} rtk_audience_desc;

RTK_API rtk_status rtk_describe_audience(rtk_game *game, const rtk_audience_desc *desc);
// A shorter form, for audiences that need no further fields.
RTK_API rtk_status rtk_set_audience(rtk_game *game, const rtk_type *type, rtk_audience audience);

// Takes a type, and then rtk_audience_desc's further fields by name.
#define RTK_AUDIENCE(game, T, ...)                                                                 \
    RTK_DESCRIBE_(audience, rtk_describe_audience, game, .type = RTK_TYPE(T), __VA_ARGS__)

// Lets an event of the server phase reach clients' local handlers, with its target's public
// components. Spawned and Destroyed always do.
RTK_API rtk_status rtk_publish_event(rtk_game *game, const rtk_type *event);
// Declares that a component never changes after its entity's spawn. Code that could change it is
// refused.
RTK_API rtk_status rtk_set_static(rtk_game *game, const rtk_type *component);

// Publishes a coarse form of a restricted number at the end of each server phase. With a `maximum`,
// that is value / maximum, scaled to 0 to 1 in a float, or to 0 to .max (or the largest value) in
// an unsigned integer. The public component is added where it is missing.
typedef struct rtk_summary_desc {
    uint32_t struct_size;
    const rtk_type *from;
    const char *value, *maximum; // names of its fields
    const rtk_type *to;
    const char *field;
} rtk_summary_desc;

RTK_API rtk_status rtk_add_summary(rtk_game *game, const rtk_summary_desc *desc);
#define RTK_SUMMARY(game, ...) RTK_DESCRIBE_(summary, rtk_add_summary, game, __VA_ARGS__)

// Lets an entity's owner replace this component. For a component Aim it adds the predicted command
// WriteAim, with the fields `entity` and `value`.
RTK_API rtk_status rtk_allow_owner_writes(rtk_game *game, const rtk_type *component);
// Sends that command. Unless this machine's player owns the entity, it returns RTK_NOT_FOUND and
// does nothing, with a warning the first time.
RTK_API rtk_status rtk_write_owned(rtk_frame *frame, rtk_entity entity, rtk_value component);

// For code marked RTK_ON_SERVER. A player controls one entity or none, from the next tick on, and
// giving it the same one again resends all its groups. Roles are bits that the game names.
// Both end when the player leaves the match. Where a client predicts the code, they do nothing.
RTK_API rtk_status rtk_give_control(rtk_tick *tick, rtk_player player, rtk_entity entity);
RTK_API rtk_status rtk_set_roles(rtk_tick *tick, rtk_player player, uint32_t roles);
// Where a client predicts the code, these two only know about that client's player.
RTK_API rtk_entity rtk_controlled_by(rtk_tick *tick, rtk_player player);
RTK_API uint32_t rtk_roles_of(rtk_tick *tick, rtk_player player);
// A generator whose seed never leaves the server, like those in restricted fields.
RTK_API rtk_random *rtk_secret_random(rtk_tick *tick);

RTK_END_C

// What this machine's player controls, and its roles. Local code reads it, in a game that has a
// server phase.
typedef struct rtk_self {
    rtk_entity entity;
    uint32_t roles;
    rtk_player player;
} rtk_self;
RTK_DEFINE_TYPE(rtk_self, "Self", RTK_ROLE_SINGLETON, NULL, RTK_FIELD(entity), RTK_FIELD(roles),
                RTK_FIELD(player));

// Emitted once as such a match begins, and once for each confirmed change of control after that. No
// entity means that there is nothing to control.
typedef struct rtk_control {
    rtk_entity entity;
} rtk_control;
RTK_DEFINE_TYPE(rtk_control, "Control", RTK_ROLE_LOCAL_EVENT, NULL, RTK_FIELD(entity));

#endif

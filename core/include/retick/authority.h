// State that only the server computes, and who may see it. After the shared phase of each tick, the
// server runs the code marked RTK_ON_SERVER. Its changes to public state are sent to everyone, and
// restricted rows only to their audience.
#ifndef RETICK_AUTHORITY_H
#define RETICK_AUTHORITY_H

#include <retick/access.h>
#include <retick/identity.h>

RTK_BEGIN_C

enum {
    RTK_MAX_GROUPS = 64,
    RTK_MAX_PIPELINES = 64,
    RTK_MAX_PIPELINE_NAME_BYTES = 31,
    RTK_MAX_SPECTATORS_WITH_ROLES = 1024, // counting those who aren't connected
    RTK_MAX_HIDDEN_SCENE_DEPTH = 32,      // of members that are seen with their scene
    RTK_MAX_PRIORITY = 1000,
    RTK_MIN_SEND_BUDGET = 1000, // bytes a second
    RTK_DEFAULT_SEND_BUDGET = 64000,
};

// A player who isn't in the match at that tick belongs only to RTK_AUDIENCE_ALL, and so does a
// spectator with no roles.
typedef enum rtk_audience {
    RTK_AUDIENCE_ALL = 0,
    RTK_AUDIENCE_SERVER,
    RTK_AUDIENCE_OWNER,      // the player that the entity's rtk_owner names
    RTK_AUDIENCE_ROLE,       // players and spectators who have any of its roles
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

    // Two masks of roles that widen any audience, for players and spectators alike.
    uint32_t open_to;   // whoever has one of these sees every row
    uint32_t shared_by; // whoever has one of these also sees what the players with that role see

    // An entity that is spawned with this component is hidden whole. It exists only for server
    // code, for its controllers, and for those who see one of its components that say this. Each of
    // those clients has a handle of its own for it. What is spawned in its scene is hidden too, and
    // is seen with it unless it has such a component itself.
    bool hides_entity;

    // With either of these, a change to a row that a client holds may wait for a later tick, and
    // views move smoothly between the values that arrive. With RTK_AUDIENCE_ALL they apply to the
    // rows of hidden entities.
    uint32_t send_rate; // the most updates a second; by default the tick rate
    uint32_t priority;  // 1: within the budget, twice the priority gets twice the updates
} rtk_audience_desc;

RTK_API rtk_status rtk_describe_audience(rtk_game *game, const rtk_audience_desc *desc);
// A shorter form, for audiences that need no further fields.
RTK_API rtk_status rtk_set_audience(rtk_game *game, const rtk_type *type, rtk_audience audience);

// Adds these roles to the `open_to` of every audience but RTK_AUDIENCE_SERVER, as for a referee.
RTK_API rtk_status rtk_open_all_to(rtk_game *game, uint32_t roles);
// Limits the datagram bytes a second, with their repeats, that restricted state costs each client.
// Changes to all rows may then wait, and not only to those with a send rate or a priority. Rows
// that appear or go, events and owner state count toward the budget, but never wait.
RTK_API rtk_status rtk_set_send_budget(rtk_game *game, uint32_t bytes_per_s);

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
// A spectator's roles last until they are replaced or it is kicked, whether or not it is connected.
RTK_API rtk_status rtk_set_spectator_roles(rtk_tick *tick, rtk_identity spectator, uint32_t roles);
// Where a client predicts the code, these two only know about that client's player.
RTK_API rtk_entity rtk_controlled_by(rtk_tick *tick, rtk_player player);
RTK_API uint32_t rtk_roles_of(rtk_tick *tick, rtk_player player);
// A generator whose seed never leaves the server, like those in restricted fields.
RTK_API rtk_random *rtk_secret_random(rtk_tick *tick);

// Who receives an event. The members add up, and a client that several include receives it once.
typedef struct rtk_recipients {
    rtk_player player;
    uint32_t roles;             // players and spectators who have any of these
    bool owner;                 // the target's
    const rtk_type *viewers_of; // those who see this component of the target
} rtk_recipients;

// For code marked RTK_ON_SERVER. These work like rtk_emit and rtk_announce, but the event reaches
// the local handlers of the recipients, published or not, and is sent to nobody else. For a
// recipient from whom the target is hidden, it has no target.
RTK_API rtk_status rtk_emit_to(rtk_tick *tick, rtk_recipients recipients, rtk_entity target,
                               rtk_value event);
RTK_API rtk_status rtk_announce_to(rtk_tick *tick, rtk_recipients recipients, rtk_value event);

static inline rtk_recipients rtk_to_player(rtk_player player) {
    rtk_recipients recipients = {player, 0, false, NULL};
    return recipients;
}

static inline rtk_recipients rtk_to_roles(uint32_t roles) {
    rtk_recipients recipients = {{0}, roles, false, NULL};
    return recipients;
}

static inline rtk_recipients rtk_to_owner(void) {
    rtk_recipients recipients = {{0}, 0, true, NULL};
    return recipients;
}

static inline rtk_recipients rtk_to_viewers_of(const rtk_type *component) {
    rtk_recipients recipients = {{0}, 0, false, component};
    return recipients;
}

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

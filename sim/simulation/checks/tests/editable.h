// A game whose world is whatever a test's edits make it. An edit is a line such as "mark 2", which
// names an entity by its Id. editable.c lists them.
#ifndef RETICK_CHECKS_TESTS_EDITABLE_H
#define RETICK_CHECKS_TESTS_EDITABLE_H

#include <retick/authority.h>
#include <retick/inspect.h>
#include <retick/retick.h>
#include <time.h>

typedef struct {
    uint32_t value;
} Id, Body, Mark, Pad, Ping, Pong, Move, Chat, Look, Tint, Notes, Memo;
RTK_COMPONENT(Id, RTK_FIELD(value));
RTK_COMPONENT(Body, RTK_FIELD(value));
RTK_COMPONENT(Mark, RTK_FIELD(value));
RTK_INPUT(Pad, RTK_FIELD(value));
RTK_EVENT(Ping, RTK_FIELD(value));
RTK_EVENT(Pong, RTK_FIELD(value));
RTK_COMMAND(Move, RTK_FIELD(value));
RTK_COMMAND(Chat, RTK_FIELD(value));

typedef struct {
    rtk_entity unit;
} Attack;
RTK_COMMAND(Attack, RTK_FIELD(unit));

typedef struct {
    uint32_t count, noise, age;
    float heat;
} Tally;
RTK_SINGLETON(Tally, RTK_FIELD(count), RTK_FIELD(noise), RTK_FIELD(age), RTK_FIELD(heat));

// Positions with four coordinates, of which the last never counts, and with two. Neither is alone
// in its component.
typedef struct {
    float mass;
    rtk_vec4 at;
} Place;
RTK_COMPONENT(Place, RTK_FIELD(mass), RTK_FIELD(at, .flags = RTK_POSITION));

typedef struct {
    rtk_vec2 at;
    float range;
} Eye;
RTK_COMPONENT(Eye, RTK_FIELD(at, .flags = RTK_POSITION), RTK_FIELD(range));

// The restricted types.
typedef struct {
    uint8_t rank;
    uint32_t value;
} Plan, Purse, Badge, Scent, Glow, Hum, Vitals, Orders;
RTK_COMPONENT(Plan, RTK_FIELD(rank), RTK_FIELD(value));
RTK_COMPONENT(Purse, RTK_FIELD(rank), RTK_FIELD(value));
RTK_COMPONENT(Badge, RTK_FIELD(rank), RTK_FIELD(value, .flags = RTK_ROLES));
RTK_COMPONENT(Scent, RTK_FIELD(rank), RTK_FIELD(value));
RTK_COMPONENT(Glow, RTK_FIELD(rank), RTK_FIELD(value));
RTK_COMPONENT(Hum, RTK_FIELD(rank), RTK_FIELD(value));
RTK_COMPONENT(Vitals, RTK_FIELD(rank, .group = "body"), RTK_FIELD(value, .group = "body"));
RTK_SINGLETON(Orders, RTK_FIELD(rank), RTK_FIELD(value));

RTK_LOCAL_FIELDS(Look, Body, RTK_FIELD(value, .initial = 3));
RTK_LOCAL_FIELDS(Tint, Body, RTK_FIELD(value));
RTK_LOCAL_FIELDS(Notes, Tally, RTK_FIELD(value));
RTK_LOCAL_FIELDS(Memo, Orders, RTK_FIELD(value));

// What differs between builds of the game.
typedef struct editable_desc {
    void (*declare)(rtk_game *game); // further declarations, or NULL
    bool has_secrets, migrates;
    uint32_t version;
    uint32_t pace; // what each tick adds to Tally.age
    const char *const *hoped_states;
} editable_desc;

enum {
    EDITABLE_BUILDS = 8,
    EDITABLE_PLAYERS = 4,
};

// A copy of the game is the build that its option "build" gives the index of.
extern editable_desc editable_builds[EDITABLE_BUILDS];
// time(), as a game sees it. Call it only in a sandbox.
extern time_t (*editable_time)(time_t *out);

RTK_API void editable_declare(rtk_game *game, time_t (*sandboxed_time)(time_t *out));
// Encodes the first edit of the text as a command. Returns its size.
size_t editable_encode(const rtk_game *game, const char *edit, uint8_t *encoded);

// For declarations whose code never runs.
void editable_ignore_frame(rtk_frame *frame);
void editable_ignore_tick(rtk_tick *tick);
#define HANDLER(game, name, Event, ...) LOCAL_CODE(game, name, RTK_TYPE(Event), __VA_ARGS__)
#define LOCAL_CODE(game, name, on, ...)                                                            \
    do {                                                                                           \
        static const rtk_term terms[] = {__VA_ARGS__, RTK_END_};                                   \
        rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), name, editable_ignore_frame,    \
                                            on, terms, NULL});                                     \
    } while (0)
#define NO_TERMS RTK_END_

#endif

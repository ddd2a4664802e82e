// The match of puppets, a game that does exactly what a scenario tells it to, on the tick it says.
#ifndef PUPPETS_TYPES_H
#define PUPPETS_TYPES_H

#include <retick/retick.h>

enum {
    PLAYERS = 4,
    NAME_BYTES = 16
};

typedef enum {
    SPAWN,       // a puppet with the cue's name and value
    SPAWN_PLAIN, // the same, but one that local code doesn't paint as it is shown
    CROWD,       // spawns as many extras as the value says
    DESTROY,
    DRESS, // adds a Costume
    UNDRESS,
    REMAKE, // removes all its components and adds them again
    RING,   // emits a Bell with the value as its pitch
    TOUCH,  // emits a Touch
    SET,    // its value
    ROLL,   // sets its value at random
    SHOVE,  // moves it east
    JUMP,   // the same, with a snap
    WALK,   // sets its speed, in steps a tick
    GIVE,   // to the player that the value names
    PACK,   // puts the value in each container of its Bag
} Verb;

typedef struct {
    uint8_t tick; // from the start of the play
    uint8_t verb;
    char name[NAME_BYTES];
    int32_t value;
} Cue;
RTK_STRUCT(Cue, RTK_FIELD(tick),
           RTK_FIELD(verb, .names = "spawn spawn_plain crowd destroy dress undress remake ring "
                                    "touch set roll shove jump walk give pack"),
           RTK_FIELD(name), RTK_FIELD(value));

typedef RTK_LIST(Cue, 16) Cues;

// Performs cues from the tick on which this command runs.
typedef struct {
    Cues cues;
} Perform;
RTK_COMMAND(Perform, RTK_LIST_FIELD(cues, .type = RTK_TYPE(Cue)));

// Readies a play with two versions. It begins when some player's input has `start` equal to `take`.
// If some player's `twist` then equals it too, `twisted` is performed, and otherwise `straight`.
typedef struct {
    uint8_t take;
    Cues straight, twisted;
} Rehearse;
RTK_COMMAND(Rehearse, RTK_FIELD(take), RTK_LIST_FIELD(straight, .type = RTK_TYPE(Cue)),
            RTK_LIST_FIELD(twisted, .type = RTK_TYPE(Cue)));

typedef struct {
    uint8_t start, twist;
    int8_t step; // is added to the player's steps on each tick
    bool wave;   // does nothing
} Controls;
RTK_INPUT(Controls, RTK_FIELD(start), RTK_FIELD(twist), RTK_FIELD(step, .min = -9, .max = 9),
          RTK_FIELD(wave));

typedef struct {
    uint8_t take; // that waits for its start, or 0
    Cues straight, twisted, running;
    uint32_t clock;
} Play;
RTK_SINGLETON(Play, RTK_FIELD(take), RTK_LIST_FIELD(straight, .type = RTK_TYPE(Cue)),
              RTK_LIST_FIELD(twisted, .type = RTK_TYPE(Cue)),
              RTK_LIST_FIELD(running, .type = RTK_TYPE(Cue)), RTK_FIELD(clock));

typedef struct {
    int32_t steps[PLAYERS];
    char roll_call[64]; // the puppets' initials, in the order that a query gave them
} Stage;
RTK_SINGLETON(Stage, RTK_ARRAY_FIELD(steps), RTK_FIELD(roll_call));

// A command that leaves a line in the Guestbook.
typedef struct {
    rtk_player claims_to_be;
    uint32_t number;
    float mood;
    char remark[4000];
} Sign;
RTK_COMMAND(Sign, RTK_FIELD(claims_to_be), RTK_FIELD(number, .max = 1000), RTK_FIELD(mood),
            RTK_FIELD(remark));

typedef struct {
    rtk_player sender;
    uint32_t number, remark_bytes;
} Signature;
RTK_STRUCT(Signature, RTK_FIELD(sender), RTK_FIELD(number), RTK_FIELD(remark_bytes));

typedef struct {
    RTK_LIST(Signature, 200) lines;
} Guestbook;
RTK_SINGLETON(Guestbook, RTK_LIST_FIELD(lines, .type = RTK_TYPE(Signature)));

// A command that adds 100 to a puppet's value.
typedef struct {
    rtk_entity target;
} Poke;
RTK_COMMAND(Poke, RTK_FIELD(target));

typedef struct {
    char name[NAME_BYTES];
    int32_t value;
} Puppet;
RTK_COMPONENT(Puppet, RTK_FIELD(name), RTK_FIELD(value));

typedef struct {
    rtk_vec2 position;
    float speed;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION), RTK_FIELD(speed));

typedef struct {
    int32_t value;
} Costume;
RTK_COMPONENT(Costume, RTK_FIELD(value));

RTK_TAG(Plain);

typedef struct {
    uint64_t noise;
} Extra;
RTK_COMPONENT(Extra, RTK_FIELD(noise));

typedef struct {
    char label[32];
    RTK_LIST(int32_t, 8) list;
    RTK_SET(int32_t, 8) set;
    RTK_MAP(int32_t, int32_t, 8) map;
    RTK_GRID(int32_t, 16) grid;
} Bag;
RTK_COMPONENT(Bag, RTK_FIELD(label), RTK_LIST_FIELD(list), RTK_SET_FIELD(set), RTK_MAP_FIELD(map),
              RTK_GRID_FIELD(grid));

// Its match handler adds 1 to the puppet's value, and emits an Echo, whose handler adds 10.
typedef struct {
    int32_t pitch;
} Bell;
RTK_EVENT(Bell, RTK_FIELD(pitch));
RTK_EMPTY_EVENT(Echo);
RTK_EMPTY_EVENT(Touch);

void declare_match(rtk_game *game);
void declare_diary(rtk_game *game);
void declare_views(rtk_game *game);

#endif

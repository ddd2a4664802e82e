// The format of a fuzz input: an opening, which sets the match up, and a list of moves. Every byte
// string is valid.
//
// Users keep their corpora, so this layout and these numbers must not change. Numbers are
// little-endian, and bytes that are missing at the end read as zero.
//
//     opening  seed:4 players:1 latecomers:1 delay:1 flags:1
//     move     kind:1 machine:1 wait_ticks:1 value_count:1 subject:4 value...
//     value    key:2 value:8
#ifndef RETICK_FUZZ_MOVES_H
#define RETICK_FUZZ_MOVES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum move_kind {
    MOVE_WAIT,
    MOVE_INPUT,     // values: the controls that change
    MOVE_RELEASE,   // the same, after releasing all controls
    MOVE_COMMAND,   // subject: its key. values: the fields that aren't at their defaults
    MOVE_BOT,       // an adapter's `bot` makes the input. subject: its random number
    MOVE_ROLL_BACK, // values: the wrong input. From here on, `subject` seeds the details
    MOVE_LINK,
    MOVE_PARTITION,
    MOVE_STALL,
    MOVE_PACE,
    MOVE_FETCH_WORLD,
    MOVE_JOIN, // a machine that has left comes back, or else a new player joins
    MOVE_SPECTATE,
    MOVE_LEAVE,
    MOVE_CRASH,
    MOVE_HOST_LOSS,
    MOVE_GIVE_CONTROL,
    MOVE_SET_ROLES,
    MOVE_DEVICES, // one gesture, such as a click or a shortcut
    MOVE_SAMPLER, // the game's sampler makes the input, until the next move that sets it
    MOVE_INPUT_DELAY,
    MOVE_PAUSE,
    MOVE_SPLIT,
    MOVE_KICK,      // or a ban
    MOVE_NEWCOMER,  // a stranger joins, perhaps with a wrong payload
    MOVE_SAVE,      // and host again from the save
    MOVE_KIND_COUNT // any later kind is a wait
} move_kind;

enum {
    OPENING_SERVER_PLAYS = 1 << 0,
    OPENING_UNEVEN_FRAMES = 1 << 1,
    OPENING_SHORT_TIMEOUT = 1 << 2, // the server soon drops a silent client
    OPENING_WRAPS = 1 << 3,
    OPENING_FLAG_COUNT = 4,

    MOST_MOVES = 256,
    MOST_FIELD_VALUES = 31,
    MOST_MOVE_LIST_BYTES = 16384,
};

// The value of one field of an input or a command. The key is a hash of the field's path, so that
// it survives changes to the game.
typedef struct field_value {
    uint16_t key;
    uint64_t value;
} field_value;

typedef struct move {
    uint8_t kind, machine;
    uint8_t wait_ticks; // after the move
    uint8_t value_count;
    uint32_t subject;
    field_value values[MOST_FIELD_VALUES];
} move;

typedef struct move_list {
    uint32_t seed;
    uint8_t players, latecomers, delay, flags;
    size_t count;
    move moves[MOST_MOVES];
} move_list;

void move_list_read(move_list *list, const uint8_t *bytes, size_t size);
// Writes as many whole moves as fit, and returns the size. 0 if not even the opening does.
size_t move_list_write(const move_list *list, uint8_t *bytes, size_t capacity);

#endif

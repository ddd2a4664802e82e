// One option of a command, and the readers of options' values.
#ifndef RETICK_CLI_OPTION_H
#define RETICK_CLI_OPTION_H

#include "base/memory.h"
#include "model/options.h"

#include <retick/udp_security.h>

typedef ARRAY_OF(game_setting) setting_list; // owns the keys

typedef struct shard_choice {
    uint64_t index, count; // the index counts from 1
} shard_choice;

typedef struct optional_tick {
    bool is_given;
    uint64_t value;
} optional_tick;

typedef struct optional_key {
    bool is_given;
    rtk_udp_public_key value;
} optional_key;

// Returns NULL, or what the value should have been, for the caller to free.
typedef char *option_reader(const char *text, void *target);

// In a command's own list, a row with only a name borrows that option from the common table, and
// may give it other help: {.name = "--out"}.
typedef struct option_row {
    const char *name;
    char letter;
    unsigned group;    // in the common table, the commands that take it
    const char *value; // its name in the help; NULL for a flag
    option_reader *read;
    size_t member; // where in `arguments` the value goes
    const char *help;
    void *variable; // or its address, for an option that only one command has
} option_row;

option_reader option_read_flag;    // bool
option_reader option_read_another; // text_list; the caller frees its array
// const char *
option_reader option_read_text, option_read_path, option_read_output_file;
// uint64_t; a count is at least 1, and a duration is in microseconds
option_reader option_read_count, option_read_duration, option_read_seed, option_read_seeds,
    option_read_jobs, option_read_players, option_read_ticks;
option_reader option_read_tick;    // optional_tick
option_reader option_read_key;     // optional_key
option_reader option_read_shard;   // shard_choice
option_reader option_read_setting; // setting_list

#endif

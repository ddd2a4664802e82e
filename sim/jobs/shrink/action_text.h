// Writes one action of a plan as the call that a script would make.
#ifndef RETICK_SHRINK_ACTION_TEXT_H
#define RETICK_SHRINK_ACTION_TEXT_H

#include "generate/random.h"
#include "shrink/lua_text.h"
#include "shrink/scenario.h"

#include <inttypes.h>

typedef struct scenario_writer {
    FILE *out;
    const scenario_desc *desc;
    const plan *steps;
    entity_list named;
    uint64_t now_us;
    bool joining;       // since the last wait
    const char *opener; // the text that opens the current table; NULL once that is written
} scenario_writer;

static inline void write_duration(const scenario_writer *w, uint64_t duration_us) {
    bool is_round = duration_us % MILLISECOND_US == 0;
    fprintf(w->out, "\"%" PRIu64 " %s\"", is_round ? duration_us / MILLISECOND_US : duration_us,
            is_round ? "ms" : "us");
}

// Writes the key if the option is to be given, and says whether it is.
static inline bool option(scenario_writer *w, bool given, const char *key) {
    if (given) {
        fputs(w->opener ? w->opener : ", ", w->out);
        w->opener = NULL;
        lua_write_key(w->out, key);
    }
    return given;
}

static inline void flag_option(scenario_writer *w, bool given, const char *key) {
    fputs(option(w, given, key) ? "true" : "", w->out);
}

static inline void end_options(const scenario_writer *w, const char *closer) {
    fputs(w->opener ? "" : closer, w->out);
}

// The index of the first action from `from` on that names the machine, or else the plan's length.
size_t next_mention_of(const plan *steps, const char *name, size_t from);
// The variable that holds the machine.
void write_machine_name(const scenario_writer *w, const char *name);
void write_action_options(scenario_writer *w, const action *step);
// A new machine's first `length` actions, from `index` on, as one call.
void write_machine_start(scenario_writer *w, size_t index, size_t length);
void write_action_call(scenario_writer *w, const action *step);

#endif

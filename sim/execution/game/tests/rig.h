// Plays a fixture through a fixed plan: a server, and two players who mispredict each other.
#ifndef RETICK_GAME_TESTS_RIG_H
#define RETICK_GAME_TESTS_RIG_H

#include "cluster/cluster.h"

#include <criterion/criterion.h>

// These two are for the next run.
extern run_options options;
void rig_ignore(const char *entry);

extern outcome result;
extern char *refusal; // NULL unless the game or the options were refused

sandbox_image *rig_load(const char *fixture);
// `quirk` is the game's option of that name, or NULL.
void rig_play(const char *fixture, const char *quirk);
// For a suite's .fini.
void rig_clear(void);

void assert_has(const char *text, const char *words);
void assert_passed(void);
// The run must have had this one warning, or none for NULL.
void assert_warned(const char *words);
const finding *assert_found(finding_kind kind);
void assert_desync(const char *field, uint64_t first_tick, uint64_t last_tick);

#endif

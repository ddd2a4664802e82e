// Compares worlds that traces store as lists of fields, without loading their game.
#ifndef RETICK_REPLAY_STORED_WORLDS_H
#define RETICK_REPLAY_STORED_WORLDS_H

#include <retick/trace.h>

// Returns the index of the machine's first stored world at this tick, or -1.
int stored_worlds_find(const rtk_trace *trace, const char *machine, uint32_t tick);

// Works like rtk_world_diff. Each world is given by its index in its trace.
void stored_worlds_diff(const rtk_trace *left, uint32_t left_world, const rtk_trace *right,
                        uint32_t right_world,
                        bool (*each)(void *context, const rtk_difference *difference),
                        void *context);

#endif

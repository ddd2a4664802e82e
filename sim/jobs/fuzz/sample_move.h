// Makes up moves, and values for their dials.
#ifndef RETICK_FUZZ_SAMPLE_MOVE_H
#define RETICK_FUZZ_SAMPLE_MOVE_H

#include "fuzz/grammar.h"

move sample_move(const input_grammar *game, rtk_random *random);
uint8_t sample_wait(rtk_random *random);
// Gives one field of an input or a command another value, or any other move other details.
void resample_move_detail(const input_grammar *game, move *step, rtk_random *random);

#endif

// Shows how a fuzzing campaign is going.
#ifndef RETICK_COMMANDS_FUZZ_PROGRESS_H
#define RETICK_COMMANDS_FUZZ_PROGRESS_H

#include "commands/fuzz/campaign.h"

void progress_show(campaign *self);
// Prints the final figures, or adds them to the JSON document.
void progress_summarize(campaign *self, const outcome *total);

#endif

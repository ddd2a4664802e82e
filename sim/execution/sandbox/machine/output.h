// Captures what a game prints.
#ifndef RETICK_SANDBOX_MACHINE_OUTPUT_H
#define RETICK_SANDBOX_MACHINE_OUTPUT_H

#include "sandbox/machine/machine.h"

// Creates the machine's stdin, stdout and stderr.
void output_open(sandbox *box);
void output_close(sandbox *box);
// Appends to the captured output, and returns `size`.
ssize_t output_write(sandbox *box, const char *bytes, size_t size);

#endif

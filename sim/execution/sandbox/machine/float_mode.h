// Reads and sets the processor's floating-point control words.
#ifndef RETICK_SANDBOX_MACHINE_FLOAT_MODE_H
#define RETICK_SANDBOX_MACHINE_FLOAT_MODE_H

#include "sandbox/sandbox.h"

sandbox_float_mode float_mode_read(void);
void float_mode_write(sandbox_float_mode mode);

#endif

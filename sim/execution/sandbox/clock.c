// Reads a machine's virtual time.
#include "sandbox/clock.h"

#include "sandbox/machine/machine.h"

uint64_t sandbox_get_time(const sandbox *box) {
    return box->clock.now_ns / 1000;
}

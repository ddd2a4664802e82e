// Switches address randomization off for this program, where the system allows it.
#include "sandbox/sandbox.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <unistd.h>

void sandbox_pin_host_addresses(char **argv) {
    // A system may accept the setting and drop it at exec, so a variable marks the one attempt.
    static const char mark[] = "RETICK_RESTARTED";
    if (getenv(mark)) {
        unsetenv(mark);
        return;
    }
    char program[PATH_MAX];
    int persona = personality(0xffffffff);
    if (persona < 0 || (persona & ADDR_NO_RANDOMIZE) || !realpath("/proc/self/exe", program) ||
        personality((unsigned)persona | ADDR_NO_RANDOMIZE) < 0) {
        return;
    }
    setenv(mark, "1", 1);
    execv(program, argv);
    unsetenv(mark);
}

// Turns parsed options back into the words of a command line.
#include "cli/repeat.h"

#include <inttypes.h>

void repeat_add_run_options(const arguments *given, shell_command *words) {
    if (given->game) {
        shell_add_option(words, "--game", must_copy(given->game));
    }
    for (size_t i = 0; i < given->settings.count; i++) {
        const game_setting *setting = &given->settings.items[i];
        shell_add_option(words, "--set", must_format("%s=%s", setting->key, setting->value));
    }
    for (size_t i = 0; i < given->ignored.count; i++) {
        shell_add_option(words, "--ignore", must_copy(given->ignored.items[i]));
    }
    if (given->known) {
        shell_add_option(words, "--known", must_copy(given->known));
    }
    if (given->timeout_us != DEFAULT_TIMEOUT_US) {
        shell_add_option(words, "--timeout", must_format("%.15g", (double)given->timeout_us / 1e6));
    }
}

void repeat_add_limits(const arguments *given, shell_command *words) {
    if (given->players) {
        shell_add_option(words, "--players", must_format("%" PRIu64, given->players));
    }
    if (given->ticks) {
        shell_add_option(words, "--ticks", must_format("%" PRIu64, given->ticks));
    }
    if (given->faults) {
        shell_add_option(words, "--faults", must_copy(given->faults));
    }
}

// Looks hooks up by name, and reports how a game has used them.
#include "hooks.h"

#include <string.h>

sandbox_any_function find_hook(const char *name) {
    const hook *const tables[] = {clock_hooks,   identity_hooks, instrumented_hooks,
                                  loader_hooks,  memory_hooks,   output_hooks,
                                  process_hooks, random_hooks,   signal_hooks,
                                  stack_hooks,   thread_hooks,   tracing_hooks()};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const hook *each = tables[i]; each->name; each++) {
            if (each->name[0] == name[0] && strcmp(each->name, name) == 0) {
                return each->function;
            }
        }
    }
    return NULL;
}

void hooks_refuse_stray_call(void) {
    fputs("retick: internal error: a game's code ran outside sandbox_call\n", stderr);
    abort();
}

sandbox_usage sandbox_get_usage(const sandbox *box, sandbox_source source) {
    return box->usage[source];
}

void sandbox_watch_usage(sandbox *box, sandbox_usage_watcher *watcher, void *context) {
    box->usage_watcher = watcher;
    box->usage_context = context;
}

// Loads and unloads a machine's plugins, from within one of its calls.
#ifndef RETICK_SANDBOX_MACHINE_PLUGINS_H
#define RETICK_SANDBOX_MACHINE_PLUGINS_H

#include "sandbox/loader/plugins.h"
#include "sandbox/machine/machine.h"

// Maps the plugin and what it needs, and runs their constructors. Returns its handle. On failure
// returns NULL, and may set *error, which the caller frees.
struct link_map *plugins_open(sandbox *box, plugin_request request, char **error);
// Undoes one opening, and returns false if there is none. It calls `before_unloading` if any module
// is then unused, after its destructors.
bool plugins_close(sandbox *box, const module *plugin, void (*before_unloading)(sandbox *));
// The module's handle, which is NULL if the game imports nothing that takes or gives one.
struct link_map *plugins_handle_of(const sandbox *box, const module *of);
// Fills in the handles of all modules.
void plugins_write_handles(const sandbox *box);
// For a machine that is being destroyed.
void plugins_forget(sandbox *box);

#endif

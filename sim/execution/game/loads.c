// Notices a load that doesn't restore what was saved, by the game's own hash or description.
#include "game/adapter_internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    VALUE_BYTES = 200
};

static bool take_difference(void *context, const rtk_difference *difference) {
    lossy_load *load = context;
    char saved[VALUE_BYTES], loaded[VALUE_BYTES];
    rtk_scalar_format(difference->left, saved, sizeof saved);
    rtk_scalar_format(difference->right, loaded, sizeof loaded);
    free(load->field);
    free(load->detail);
    load->field = must_copy(difference->field);
    load->detail = must_format("%s\n  saved   %s\n  loaded  %s", load->field, saved, loaded);
    return false;
}

// A world from another machine has no description, so a later load may name the field better.
void loads_compare(void *context, const rtk_world *saved, const rtk_world *loaded) {
    lossy_load *load = &((adapter_copy *)context)->lossy;
    bool is_named =
        load->field && strcmp(load->field, "hash") != 0 && !strstr(load->field, "bytes[");
    if (!is_named && rtk_world_diff(saved, loaded, take_difference, load)) {
        load->tick = rtk_world_tick(saved);
    }
}

bool adapter_lossy_load(adapter_copy *copy, const char *machine, finding *found) {
    lossy_load *load = &copy->lossy;
    if (!load->field) {
        return false;
    }
    free(load->message);
    load->message =
        must_format("on \"%s\", `load` didn't restore the state that `save` wrote", machine);
    *found = (finding){.kind = FINDING_DESYNC,
                       .has_tick = true,
                       .tick = load->tick,
                       .check = "loads",
                       .machine = machine,
                       .field = load->field,
                       .cause = "unsaved-state",
                       .message = load->message,
                       .detail = load->detail};
    return true;
}

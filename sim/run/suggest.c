// Words the message for a misspelt name.
#include "run/suggest.h"

#include "run/memory.h"

#include <retick/netsim_text.h>
#include <string.h>

char *suggest_name(const char *what, const char *name, const char *const *valid, size_t count) {
    const char *nearest = rtk_netsim_nearest_name(name, valid, count);
    if (!nearest) {
        return must_format("unknown %s \"%s\"; there are none to choose from", what, name);
    }
    if (rtk_netsim_name_distance(name, nearest) > strlen(name) / 2) {
        return must_format("unknown %s \"%s\"; the nearest is \"%s\"", what, name, nearest);
    }
    return must_format("unknown %s \"%s\"; did you mean \"%s\"?", what, name, nearest);
}

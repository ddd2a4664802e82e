// Builds the message for a misspelt name.
#include "base/suggest.h"

#include "base/memory.h"

#include <retick/netsim_text.h>
#include <string.h>

const char *suggest_nearest(const char *name, const char *const *valid, size_t count) {
    return rtk_netsim_nearest_name(name, valid, count);
}

bool suggest_is_far(const char *name, const char *nearest) {
    return rtk_netsim_name_distance(name, nearest) > strlen(name) / 2;
}

char *suggest_name(const char *what, const char *name, const char *const *valid, size_t count) {
    const char *nearest = suggest_nearest(name, valid, count);
    if (!nearest) {
        return must_format("unknown %s \"%s\"; there are none to choose from", what, name);
    }
    if (suggest_is_far(name, nearest)) {
        return must_format("unknown %s \"%s\"; the nearest is \"%s\"", what, name, nearest);
    }
    return must_format("unknown %s \"%s\"; did you mean \"%s\"?", what, name, nearest);
}

// Forwards what a game's `describe` reports to the runtime's visitor, without the ignored fields.
#include "base/digest.h"
#include "game/adapter_internal.h"

#include <stdio.h>
#include <string.h>

static size_t current_length(const adapter_copy *copy) {
    return copy->path_lengths.count ? copy->path_lengths.items[copy->path_lengths.count - 1] : 0;
}

static void extend_path(adapter_copy *copy, const char *name, int index) {
    size_t used = current_length(copy);
    name = name ? name : "";
    snprintf(copy->path + used, sizeof copy->path - used, index < 0 ? "%s%s" : "%s%s[%d]",
             used && *name ? "." : "", name, index);
}

static bool is_ignored(adapter_copy *copy, const char *name) {
    if (copy->ignored.paths.count == 0) {
        return false;
    }
    extend_path(copy, name, -1);
    return mask_covers(&copy->ignored, copy->path);
}

// An ignored list may have another length on each machine, so not even its items' names count.
static void visit_enter(rtk_visitor *visitor, const char *name, int index) {
    adapter_copy *copy = running_adapter();
    if (copy->ignored.paths.count) {
        extend_path(copy, name, index);
        *ARRAY_PUSH(&copy->path_lengths) = strlen(copy->path);
        copy->ignored_depth += copy->ignored_depth || mask_covers(&copy->ignored, copy->path);
    }
    visitor = copy->visitor;
    if (!copy->ignored_depth) {
        visitor->enter(visitor, name, index);
    }
}

static void visit_leave(rtk_visitor *visitor) {
    adapter_copy *copy = running_adapter();
    copy->path_lengths.count -= copy->path_lengths.count > 0;
    visitor = copy->visitor;
    if (copy->ignored_depth) {
        copy->ignored_depth--;
    } else {
        visitor->leave(visitor);
    }
}

// Returns false if the value is ignored.
static bool note_value(const char *name, const void *bytes, size_t size) {
    adapter_copy *copy = running_adapter();
    if (is_ignored(copy, name)) {
        return false;
    }
    copy->described = copy->lockstep ? digest_bytes(copy->described, bytes, size) : 0;
    return true;
}

static void visit_integer(rtk_visitor *visitor, const char *name, int64_t value) {
    visitor = running_adapter()->visitor;
    if (note_value(name, &value, sizeof value)) {
        visitor->integer(visitor, name, value);
    }
}

static void visit_real(rtk_visitor *visitor, const char *name, double value) {
    visitor = running_adapter()->visitor;
    if (note_value(name, &value, sizeof value)) {
        visitor->real(visitor, name, value);
    }
}

static void visit_bytes(rtk_visitor *visitor, const char *name, const void *bytes, size_t size) {
    visitor = running_adapter()->visitor;
    if (note_value(name, bytes, size)) {
        visitor->bytes(visitor, name, bytes, size);
    }
}

rtk_visitor shared_visitor = {sizeof shared_visitor, visit_enter, visit_leave,
                              visit_integer,         visit_real,  visit_bytes};

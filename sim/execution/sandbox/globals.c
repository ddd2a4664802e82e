// Reads, writes, compares and names the variables of a game.
#include "debuginfo/declarations.h"
#include "sandbox/machine/mapping.h"

#include <stdio.h>

size_t sandbox_globals_size(const sandbox *box) {
    return box->image->globals_size;
}

// Copies to `out` if there is one, and else from `in`.
static void copy_variable(const sandbox *box, const sandbox_variable *variable, char *out,
                          const char *in) {
    size_t start = 0, wanted_end = variable->offset + variable->size;
    machine_expose(box, true);
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        size_t from = variable->offset > start ? variable->offset : start;
        size_t to = wanted_end < start + range->size ? wanted_end : start + range->size;
        void *own = as_pointer(box->base + range->offset + from - start);
        if (from < to && out) {
            copy_unchecked(out + (from - variable->offset), own, to - from);
        } else if (from < to) {
            copy_unchecked(own, in + (from - variable->offset), to - from);
        }
        start += range->size;
    }
    machine_expose(box, false);
}

void sandbox_read_variable(const sandbox *box, const sandbox_variable *variable, void *value) {
    copy_variable(box, variable, value, NULL);
}

void sandbox_write_variable(sandbox *box, const sandbox_variable *variable, const void *value) {
    copy_variable(box, variable, NULL, value);
}

void sandbox_save_globals(const sandbox *box, void *snapshot) {
    sandbox_read_variable(box, &(sandbox_variable){.size = box->image->globals_size}, snapshot);
}

static void set_declaration(sandbox_variable *variable, const declaration *source, size_t offset) {
    variable->name = source->name;
    variable->file = source->file;
    variable->line = source->line;
    if (source->type) {
        field_location field;
        layout_field_at(source->type, offset, &field);
        bool needs_dot = field.certain_length > 0 && field.path[0] != '[';
        snprintf(variable->member, sizeof variable->member, "%s%.*s", needs_dot ? "." : "",
                 (int)field.certain_length, field.path);
    }
}

// A type may be defined in another library than the one that uses it.
static type_reader reader_for(const sandbox_image *image) {
    type_reader types = {0};
    for (size_t i = 0; i < image->module_count; i++) {
        if (!image->modules[i].is_runtime) {
            type_index_add(&types.index, image->modules[i].debug);
        }
    }
    return types;
}

// The variable that holds byte `at` of a range, with its offset counted from the range's start.
// It is named only if there is a reader.
static sandbox_variable variable_at(const global_range *range, size_t at, type_reader *types) {
    debug_module *debug = range->owner->debug;
    static_variable listed =
        variables_find(debug_module_variables(debug), range->address + at, range->is_thread_local);
    size_t offset = listed.start > range->address ? listed.start - range->address : 0;
    size_t room = range->size - offset;
    sandbox_variable found = {.name = range->section,
                              .module = range->owner->name,
                              .is_thread_local = range->is_thread_local,
                              .offset = offset,
                              .size = listed.size < room ? listed.size : room,
                              .first_difference = at - offset};
    declaration source = types ? declaration_of_variable(debug, listed, types) : (declaration){0};
    if (source.name) {
        set_declaration(&found, &source, found.first_difference);
    }
    return found;
}

size_t sandbox_diff_globals(const sandbox *box, const void *before, const void *after,
                            sandbox_variable *changed, size_t capacity) {
    const uint8_t *old = before, *new = after;
    size_t count = 0, start = 0;
    type_reader types = reader_for(box->image);
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        for (size_t at = 0; at < range->size;) {
            if (old[start + at] == new[start + at]) {
                at++;
                continue;
            }
            sandbox_variable found = variable_at(range, at, count < capacity ? &types : NULL);
            at = found.offset + found.size;
            found.offset += start;
            if (count < capacity) {
                changed[count] = found;
            }
            count++;
        }
        start += range->size;
    }
    type_reader_free(&types);
    return count;
}

bool sandbox_name_member(const sandbox *box, size_t size, size_t offset, sandbox_variable *named) {
    type_reader types = reader_for(box->image);
    const data_type *type = NULL;
    size_t count = 0;
    for (size_t i = 0; i < box->image->module_count && count == 0; i++) {
        const module *each = &box->image->modules[i];
        count = each->is_runtime ? 0 : declaration_of_struct(each->debug, size, &types, &type);
    }
    if (count == 1) {
        declaration source = {type->name ? type->name : "", NULL, type->file ? type->file : "",
                              type->line, type};
        *named = (sandbox_variable){0};
        set_declaration(named, &source, offset);
    }
    type_reader_free(&types);
    return count == 1;
}

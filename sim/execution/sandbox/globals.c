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

// The variable that holds byte `at` of a range, with its offset counted from the range's start.
static sandbox_variable variable_at(const global_range *range, size_t at, bool wants_source) {
    debug_module *debug = range->owner->debug;
    variable_symbol symbol =
        symbols_variable_at(debug, range->address + at, range->is_thread_local);
    size_t offset = symbol.start > range->address ? symbol.start - range->address : 0;
    size_t room = range->size - offset;
    sandbox_variable found = {.name = symbol.name ? symbol.name : range->section,
                              .module = range->owner->name,
                              .is_thread_local = range->is_thread_local,
                              .offset = offset,
                              .size = symbol.size < room ? symbol.size : room,
                              .first_difference = at - offset};
    type_reader types = {0};
    declaration source;
    if (wants_source && symbol.name && declaration_of_variable(debug, symbol, &types, &source)) {
        set_declaration(&found, &source, found.first_difference);
    }
    type_reader_free(&types);
    return found;
}

size_t sandbox_diff_globals(const sandbox *box, const void *before, const void *after,
                            sandbox_variable *changed, size_t capacity) {
    const uint8_t *old = before, *new = after;
    size_t count = 0, start = 0;
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        for (size_t at = 0; at < range->size;) {
            if (old[start + at] == new[start + at]) {
                at++;
                continue;
            }
            sandbox_variable found = variable_at(range, at, count < capacity);
            at = found.offset + found.size;
            found.offset += start;
            if (count < capacity) {
                changed[count] = found;
            }
            count++;
        }
        start += range->size;
    }
    return count;
}

bool sandbox_name_member(const sandbox *box, size_t size, size_t offset, sandbox_variable *named) {
    type_reader types = {0};
    declaration source;
    size_t count = 0;
    for (size_t i = 0; i < box->image->module_count && count == 0; i++) {
        const module *each = &box->image->modules[i];
        count = each->is_runtime ? 0 : declaration_of_struct(each->debug, size, &types, &source);
    }
    if (count == 1) {
        *named = (sandbox_variable){0};
        set_declaration(named, &source, offset);
    }
    type_reader_free(&types);
    return count == 1;
}

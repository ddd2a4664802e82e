// Reads, writes, compares and names the variables of a game.
#include "debuginfo/declarations.h"
#include "sandbox/machine/mapping.h"

#include <stdio.h>
#include <string.h>

typedef struct saved_range {
    size_t offset, size;
    const uint8_t *bytes;
} saved_range;

// The bytes follow the ranges.
struct sandbox_snapshot {
    size_t count;
    saved_range ranges[];
};

sandbox_snapshot *sandbox_save_globals(const sandbox *box) {
    const global_range *ranges = box->image->globals.items;
    size_t count = box->image->globals.count;
    size_t size = sizeof(sandbox_snapshot) + count * sizeof(saved_range);
    for (size_t i = 0; i < count; i++) {
        size += ranges[i].size;
    }
    sandbox_snapshot *snapshot = must_have(malloc(size));
    snapshot->count = count;
    uint8_t *next = (uint8_t *)&snapshot->ranges[count];
    machine_expose(box, true);
    for (size_t i = 0; i < count; i++) {
        snapshot->ranges[i] = (saved_range){ranges[i].offset, ranges[i].size, next};
        copy_unchecked(next, as_pointer(box->base + ranges[i].offset), ranges[i].size);
        next += ranges[i].size;
    }
    machine_expose(box, false);
    return snapshot;
}

static bool holds(size_t offset, size_t size, const sandbox_variable *variable) {
    return variable->size <= size && variable->offset - offset <= size - variable->size;
}

const void *sandbox_snapshot_value(const sandbox_snapshot *snapshot,
                                   const sandbox_variable *variable) {
    for (size_t i = 0; i < snapshot->count; i++) {
        const saved_range *range = &snapshot->ranges[i];
        if (holds(range->offset, range->size, variable)) {
            return range->bytes + (variable->offset - range->offset);
        }
    }
    return NULL;
}

static const global_range *range_of(const sandbox *box, const sandbox_variable *variable) {
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        if (holds(range->offset, range->size, variable)) {
            return range;
        }
    }
    return NULL;
}

bool sandbox_read_variable(const sandbox *box, const sandbox_variable *variable, void *value) {
    if (!range_of(box, variable)) {
        return false;
    }
    machine_expose(box, true);
    copy_unchecked(value, as_pointer(box->base + variable->offset), variable->size);
    machine_expose(box, false);
    return true;
}

void sandbox_write_variable(sandbox *box, const sandbox_variable *variable, const void *value) {
    if (range_of(box, variable)) {
        machine_expose(box, true);
        copy_unchecked(as_pointer(box->base + variable->offset), value, variable->size);
        machine_expose(box, false);
    }
}

// What part of a range held before any constructor ran. A pointer is taken from `later`, as the
// file has no value for it that would be valid here. The caller frees the result.
static uint8_t *initial_value(const global_range *range, const sandbox_variable *part,
                              const uint8_t *later) {
    const module *in = range->owner;
    uint8_t *value = must_allocate(1, part->size);
    uint64_t address = range->address + (part->offset - range->offset);
    address += range->is_thread_local ? module_segment(in, PT_TLS)->p_vaddr : 0;
    for (const Elf64_Phdr *each = in->segments; each < in->segments + in->segment_count; each++) {
        uint64_t within = address - each->p_vaddr, stored = each->p_filesz - within;
        if (each->p_type == (range->is_thread_local ? PT_TLS : PT_LOAD) &&
            within < each->p_filesz) {
            stored = stored < part->size ? stored : part->size;
            memcpy(value, in->bytes + each->p_offset + within, stored);
            for (size_t i = 0; i < in->links->fixups.count; i++) {
                size_t at = in->links->fixups.items[i].address - address;
                if (at < stored) {
                    memcpy(value + at, later + at, stored - at < 8 ? stored - at : 8);
                }
            }
        }
    }
    return value;
}

void sandbox_reset_variable(sandbox *box, const sandbox_variable *variable) {
    uint8_t *present = must_allocate(1, variable->size);
    if (sandbox_read_variable(box, variable, present)) {
        uint8_t *value = initial_value(range_of(box, variable), variable, present);
        sandbox_write_variable(box, variable, value);
        free(value);
    }
    free(present);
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

// The variable that holds byte `at` of a range. It is named only if there is a reader.
static sandbox_variable variable_at(const global_range *range, size_t at, type_reader *types) {
    debug_module *debug = range->owner->debug;
    static_variable listed =
        variables_find(debug_module_variables(debug), range->address + at, range->is_thread_local);
    size_t offset = listed.start > range->address ? listed.start - range->address : 0;
    size_t room = range->size - offset;
    sandbox_variable found = {.name = range->section,
                              .module = range->owner->name,
                              .is_thread_local = range->is_thread_local,
                              .offset = range->offset + offset,
                              .size = listed.size < room ? listed.size : room,
                              .first_difference = at - offset};
    declaration source = types ? declaration_of_variable(debug, listed, types) : (declaration){0};
    if (source.name) {
        set_declaration(&found, &source, found.first_difference);
    }
    return found;
}

bool sandbox_variable_at(const sandbox *box, size_t offset, sandbox_variable *found) {
    const global_range *range = range_of(box, &(sandbox_variable){.offset = offset, .size = 1});
    if (range) {
        type_reader types = reader_for(box->image);
        *found = variable_at(range, offset - range->offset, &types);
        type_reader_free(&types);
    }
    return range != NULL;
}

size_t sandbox_diff_globals(const sandbox *box, const sandbox_snapshot *before,
                            const sandbox_snapshot *after, sandbox_variable *changed,
                            size_t capacity) {
    size_t count = 0;
    type_reader types = reader_for(box->image);
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        sandbox_variable whole = {.offset = range->offset, .size = range->size};
        const uint8_t *old = sandbox_snapshot_value(before, &whole);
        const uint8_t *new = sandbox_snapshot_value(after, &whole);
        uint8_t *initial = !old != !new ? initial_value(range, &whole, old ? old : new) : NULL;
        old = old ? old : initial;
        new = new ? new : initial;
        for (size_t at = 0; old && new &&at < range->size;) {
            if (old[at] == new[at]) {
                at++;
                continue;
            }
            sandbox_variable found = variable_at(range, at, count < capacity ? &types : NULL);
            at = found.offset + found.size - range->offset;
            if (count < capacity) {
                changed[count] = found;
            }
            count++;
        }
        free(initial);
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

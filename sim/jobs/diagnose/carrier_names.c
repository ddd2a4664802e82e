// Gives a part its name, its values and a locator, and merges the parts of one variable.
#include "diagnose/carrier_names.h"

#include <string.h>

enum {
    WORD = 8
};

// ---- The locator

// Where the node's parent keeps its address, or 0 if no single pointer leads to it.
static uintptr_t slot_of(const graph *in, const graph_node *node) {
    route along;
    graph_object link = route_find(graph_get_memory(in), graph_get_node(in, node->parent)->object,
                                   node->slot, 0, &along)
                            ->object;
    bool is_typed = link.shape->kind == SHAPE_POINTER || link.shape->library.kind == LIBRARY_VECTOR;
    if (is_typed && !link.is_array) {
        return link.address + link.shape->library.offsets[0];
    }
    return node->link == GRAPH_LINK_ELEMENT ? 0 : node->slot;
}

static variable_locator locate(const graph *in, const void *instance, graph_place place) {
    const graph_memory *memory = graph_get_memory(in);
    variable_locator found = {.size = place.size};
    uintptr_t address = place.address;
    const graph_node *node = graph_get_node(in, place.node);
    for (; node->parent; node = graph_get_node(in, node->parent)) {
        if (node->link == GRAPH_LINK_REST) {
            continue;
        }
        uintptr_t slot = slot_of(in, node);
        if (!slot || found.pointer_count == MAX_LOCATOR_POINTERS) {
            return (variable_locator){0};
        }
        found.offsets[found.pointer_count++] = address - graph_read_number(memory, slot, WORD);
        address = slot;
    }
    found.is_in_instance = node->link == GRAPH_LINK_INSTANCE;
    found.start = address - (found.is_in_instance ? (uintptr_t)instance : memory->map.image_start);
    return found;
}

// ---- The name

static const graph_node *root_of(const graph *in, graph_node_id id) {
    const graph_node *node = graph_get_node(in, id);
    while (node->parent) {
        node = graph_get_node(in, node->parent);
    }
    return node;
}

// Such as the words of a random engine, which the game's source never names.
static bool cut_library_members(char *path) {
    char *gnu = strstr(path, "._M_"), *member = gnu ? gnu : strstr(path, ".__");
    if (member) {
        *member = '\0';
    }
    return member;
}

// A pointer such as &units[2][0] reads better as units[2], unless that is its own name.
static void format_value(char text[NAME_TEXT_BYTES], const graph *in, graph_place place,
                         const char *name) {
    graph_format_value(in, place, text, NAME_TEXT_BYTES);
    size_t length = strlen(text), cut = strlen("&[0]");
    if (*text == '&' && length > cut && strcmp(text + length - strlen("[0]"), "[0]") == 0) {
        memmove(text, text + 1, length - cut);
        text[length - cut] = '\0';
    }
    if (strcmp(text, name) == 0) {
        format_into(text, NAME_TEXT_BYTES, "an address");
    }
}

static void set_values(carrier *self, graph *const graphs[2], const graph_part *part) {
    graph_place theirs = part->place;
    theirs.address += part->bytes[RUN_FAILING] - part->bytes[RUN_PASSING];
    graph_position at = graph_position_of(graphs[RUN_FAILING], theirs.address);
    theirs.node = at.node;
    if (part->bytes[RUN_PASSING] != part->place.address || !at.node || at.is_in_storage ||
        (uint64_t)at.offset + theirs.size >
            graph_get_node(graphs[RUN_FAILING], at.node)->object.size) {
        return;
    }
    format_value(self->values[RUN_PASSING], graphs[RUN_PASSING], part->place, self->name);
    format_value(self->values[RUN_FAILING], graphs[RUN_FAILING], theirs, self->name);
}

static void set_name(carrier *self, graph *const graphs[2], const graph_part *part) {
    static const char guard[] = "guard variable for ";
    const graph *donor = graphs[RUN_PASSING];
    graph_name name = graph_name_of(donor, part->place.address);
    graph_format_path(donor, part->place, self->name, sizeof self->name);
    FORMAT_INTO(self->declared_at, "%s", name.declared_at);
    self->is_guard = strncmp(self->name, guard, strlen(guard)) == 0;
    if (self->is_guard) {
        memmove(self->name, self->name + strlen(guard), sizeof self->name - strlen(guard));
    } else if (*name.reached_from) {
        FORMAT_INTO(self->untyped, "%s", self->name);
        FORMAT_INTO(self->name, "%s", name.reached_from);
    } else if (!cut_library_members(self->name) && *name.type) {
        set_values(self, graphs, part);
    }
    graph_variable variable = graph_variable_at(graph_get_memory(donor), part->place.address);
    self->is_global = variable.section;
    self->is_thread_local = variable.section && variable.section->is_thread_local;
    self->is_from_instance = root_of(donor, part->place.node)->link == GRAPH_LINK_INSTANCE;
}

static carrier describe(graph *const graphs[2], const void *instance, const graph_part *part) {
    const graph_shape *shape = part->place.shape;
    carrier self = {.changes_structure = part->changes_structure,
                    .is_container = shape && shape->kind == SHAPE_CONTAINER,
                    .locator = locate(graphs[RUN_PASSING], instance, part->place)};
    set_name(&self, graphs, part);
    uint64_t numbers[2];
    for (run_kind kind = RUN_PASSING; kind <= RUN_FAILING; kind++) {
        const graph_memory *memory = graph_get_memory(graphs[kind]);
        const sandbox_block *block = sandbox_block_at(&memory->blocks, part->bytes[kind]);
        self.bytes[kind] = (sandbox_span){part->bytes[kind], part->size};
        self.serials[kind] = block ? block->serial : 0;
        numbers[kind] = graph_read_number(memory, part->bytes[kind], part->size);
    }
    self.is_flag = part->size <= WORD && numbers[RUN_PASSING] == 0 &&
                   (numbers[RUN_FAILING] == 1 || part->changes_structure);
    return self;
}

// ---- Merging

static bool is_inside(const char *outer, const char *inner) {
    size_t length = strlen(outer);
    return strncmp(outer, inner, length) == 0 && strchr(".[", inner[length]);
}

// Such as speed.x and speed.y. Returns the length of the vector's own path, or 0.
static size_t shared_vector(const char *left, const char *right) {
    size_t length = strlen(left);
    bool is_shared = length > 2 && length == strlen(right) && left[length - 2] == '.' &&
                     strncmp(left, right, length - 1) == 0;
    return is_shared ? length - 2 : 0;
}

static bool merge(carrier *known, const carrier *added) {
    size_t vector = shared_vector(known->name, added->name);
    bool is_same_time = known->is_later == added->is_later;
    if (is_same_time && !added->is_guard &&
        (known->is_guard ||
         (is_inside(added->name, known->name) && strcmp(added->name, known->name) != 0))) {
        *known = *added;
        return true;
    }
    if (added->is_guard || is_inside(known->name, added->name)) {
        return true;
    }
    if (vector && is_same_time) {
        known->name[vector] = *known->values[RUN_PASSING] = *known->values[RUN_FAILING] = '\0';
        *known->declared_at = '\0';
    }
    return vector;
}

void carriers_add(carriers *list, graph *const graphs[2], const void *instance,
                  const graph_part *part, bool is_later) {
    if (!part->place.node) {
        list->has_more |= !is_later;
        return;
    }
    carrier added = describe(graphs, instance, part);
    added.is_later = is_later;
    for (size_t i = 0; i < list->count; i++) {
        if (merge(&list->items[i], &added)) {
            return;
        }
    }
    if (list->count < MAX_CARRIERS) {
        list->items[list->count++] = added;
    } else {
        list->has_more |= !is_later;
    }
}

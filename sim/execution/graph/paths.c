// Writes the path of a place from the links between nodes, from its end back to its root.
#include "graph/paths.h"

#include "graph/containers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    SEGMENT_BYTES = GRAPH_SITE_BYTES + 64,
    SPELLED_REPEATS = 3,
};

const route_step *path_route(const graph *self, graph_place place, route *found) {
    route_find(self->memory, graph_get_node(self, place.node)->object, place.address,
               (uint32_t)place.bit % 8, found);
    for (size_t i = 1; i < found->count; i++) {
        graph_object outer = found->steps[i - 1].object, inner = found->steps[i].object;
        bool is_meant = place.shape && outer.address == place.address && outer.size == place.size &&
                        !outer.is_array && shape_is_same(outer.shape, place.shape);
        if (is_meant || place.address + place.size > inner.address + inner.size) {
            found->count = i;
        }
    }
    return &found->steps[found->count - 1];
}

void path_add_block(text_out *out, const graph_memory *memory, const sandbox_block *block) {
    char site[GRAPH_SITE_BYTES];
    sandbox_describe_site(&memory->map, block->site, site, sizeof site);
    text_add(out, "a %sblock that was %s in %s", block->is_live ? "" : "freed ",
             block->is_mapping ? "mapped" : "allocated", site);
}

bool path_is_anonymous(const graph_node *node) {
    return !node->object.shape->type && node->link != GRAPH_LINK_VARIABLE &&
           node->link != GRAPH_LINK_ELEMENT;
}

// ---- One node's part of a path

static void add_variable(text_out *out, const graph_memory *memory, uintptr_t address) {
    graph_variable variable = graph_variable_at(memory, address);
    const char *name = graph_variable_declaration(memory, &variable).full_name;
    const sandbox_section *in = variable.section;
    if (name) {
        text_add(out, "%s", name);
    } else {
        text_add(out, "%s%s+0x%" PRIx64, in->is_thread_local ? "the thread-locals of " : "",
                 debug_module_name(in->debug), in->address + (address - in->memory.start));
    }
}

// The pointer or container by which the node's parent reaches it.
static graph_object link_of(const graph *self, const graph_node *node) {
    route to;
    return path_route(self, (graph_place){node->parent, node->slot, .size = 1}, &to)->object;
}

static void add_index(text_out *out, const graph *self, const graph_node *node,
                      const graph_shape *container) {
    char key[96];
    text_out key_out = text_begin(key, sizeof key);
    if (container->library.kind == LIBRARY_FUNCTION) {
        text_add(out, ".target()");
    } else if (container_has_keys(container)) {
        // A key that is an address differs between machines, so the position stands for it.
        if (node->object.shape->type &&
            text_add_value(&key_out, self->memory, container_key(node->object), NULL)) {
            text_add(out, "[%s]", key);
        } else {
            text_add(out, "[#%" PRIu32 "]", node->index);
        }
    } else if (container->library.kind != LIBRARY_VECTOR) {
        text_add(out, "[%" PRIu32 "]", node->index);
    }
}

// Returns what precedes the first member's name.
static const char *add_link(text_out *out, const graph *self, const graph_node *node) {
    const graph_shape *link = node->parent ? link_of(self, node).shape : NULL;
    if (node->link == GRAPH_LINK_VARIABLE) {
        add_variable(out, self->memory, node->object.address);
        return ".";
    }
    if (!link) {
        if (node->slot) {
            add_variable(out, self->memory, node->slot);
        } else {
            text_add(out, "instance");
        }
        return node->object.shape->type->is_rust ? "." : "->";
    }
    if (node->link == GRAPH_LINK_ELEMENT) {
        add_index(out, self, node, link);
        return ".";
    }
    return link->type && (link->type->is_reference || link->type->is_rust) ? "." : "->";
}

static void add_steps(text_out *out, const route *along, const char *joint) {
    for (size_t i = 1; i < along->count; i++) {
        const route_step *step = &along->steps[i];
        if (!step->part) {
            text_add(out, "[%zu]", step->index);
        } else if (step->part->name) {
            text_add(out, "%s%s", joint, step->part->name);
        } else {
            continue;
        }
        joint = ".";
    }
    text_add(out, "%s", *joint == '-' ? "[0]" : "");
}

// Says which part of an array or of raw bytes is meant, if not all.
static void add_range(text_out *out, graph_object whole, graph_place place) {
    size_t offset = place.address - whole.address;
    if (whole.shape->library.kind == LIBRARY_BITS && !whole.is_array && place.bit) {
        text_add(out, "[%" PRIu64 "]", place.bit - 1);
    } else if (whole.is_array && place.size < whole.size) {
        text_add(out, "[%zu..%zu]", offset / whole.shape->size,
                 (offset + place.size - 1) / whole.shape->size);
    } else if (!whole.is_array && whole.shape->kind == SHAPE_BYTES && offset) {
        text_add(out, "+%zu", offset);
    }
}

// Returns whether the segment begins the path.
static bool write_segment(const graph *self, graph_place place, bool is_last,
                          char segment[SEGMENT_BYTES]) {
    text_out out = text_begin(segment, SEGMENT_BYTES);
    const graph_node *node = graph_get_node(self, place.node);
    const sandbox_block *block = path_is_anonymous(node)
                                     ? sandbox_block_at(&self->memory->blocks, node->object.address)
                                     : NULL;
    if (block) {
        text_add(&out, "%s", is_last ? "" : "(");
        if (place.size < block->size) {
            text_add(&out, "byte %zu of ", (size_t)(place.address - block->start));
        }
        path_add_block(&out, self->memory, block);
        text_add(&out, "%s", is_last ? "" : ")");
        return true;
    }
    if (node->link == GRAPH_LINK_VARIABLE && !node->object.shape->type) {
        graph_variable variable = graph_variable_at(self->memory, place.address);
        if (!variable.listed.symbol && !variable.listed.entry.addr) {
            add_variable(&out, self->memory, place.address);
            return true;
        }
    }
    route along;
    graph_object innermost = path_route(self, place, &along)->object;
    add_steps(&out, &along, add_link(&out, self, node));
    add_range(&out, innermost, place);
    return !node->parent;
}

// ---- Whole paths

// The path grows toward the front of its buffer.
typedef struct tail {
    char *text;
    size_t start;
    bool is_cut;
} tail;

static void prepend(tail *self, const char *segment, size_t repeats, size_t reserved) {
    char counted[SEGMENT_BYTES + 32];
    if (repeats > SPELLED_REPEATS) {
        snprintf(counted, sizeof counted, "(%s, %zu times)", segment, repeats);
        segment = counted;
        repeats = 1;
    }
    for (size_t length = strlen(segment); repeats-- && !self->is_cut;) {
        self->is_cut = length + reserved > self->start;
        if (!self->is_cut) {
            self->start -= length;
            memcpy(self->text + self->start, segment, length);
        }
    }
}

static graph_place link_place(const graph *self, const graph_node *node) {
    graph_object link = link_of(self, node);
    bool is_word = link.shape->kind != SHAPE_POINTER && link.shape->kind != SHAPE_CONTAINER;
    return (graph_place){node->parent, node->slot, .size = is_word ? 1 : link.size};
}

void graph_format_path(const graph *self, graph_place place, char *text, size_t capacity) {
    char segment[SEGMENT_BYTES], repeated[SEGMENT_BYTES] = "";
    tail path = {text, capacity - 1, false};
    text[path.start] = '\0';
    size_t repeats = 0;
    for (bool is_last = true; !write_segment(self, place, is_last, segment); is_last = false) {
        if (strcmp(segment, repeated) != 0) {
            prepend(&path, repeated, repeats, capacity / 3);
            memcpy(repeated, segment, strlen(segment) + 1);
            repeats = 0;
        }
        repeats++;
        place = link_place(self, graph_get_node(self, place.node));
    }
    prepend(&path, repeated, repeats, capacity / 3);
    size_t gap = path.is_cut && path.start >= 3 ? 3 : 0;
    size_t length = strnlen(segment, path.start - gap);
    memmove(text + length + gap, text + path.start, capacity - path.start);
    memcpy(text, segment, length);
    memset(text + length, '.', gap);
}

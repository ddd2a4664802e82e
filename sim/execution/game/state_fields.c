// Lists a lockstep game's fields by their paths, walking from the roots as the memory is now.
#include "game/state_internal.h"

#include "base/digest.h"
#include "base/heartbeat.h"
#include "game/field_list.h"
#include "graph/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An object that has been given a path.
typedef struct named_object {
    graph_object object;
    char *path;
    const char *joint; // before a member's name
    size_t first;
} named_object;

typedef struct waiting_pointer {
    state_target target;
    uintptr_t address;
    char *path;
    bool is_listed, is_unordered, is_focus;
} waiting_pointer;

typedef struct pointer_queue {
    waiting_pointer *items;
    size_t count, capacity, next;
} pointer_queue;

typedef struct lister {
    live_state *state;
    state_reader reader;
    field_visitor *each;
    void *context;
    size_t fields_left; // after them, only the value that the rules focus on is listed
    ARRAY_OF(named_object) named;
    word_map by_block, by_address; // to those, from 1
    size_t current;
    pointer_queue queues[RANK_COUNT];
} lister;

// ---- Paths

static void add_key(text_out *out, const graph_memory *memory, const state_place *entry) {
    char key[96];
    text_out key_out = text_begin(key, sizeof key);
    if (entry->object.shape->type &&
        text_add_value(&key_out, memory, container_key(entry->object), NULL)) {
        text_add(out, "[%s]", key);
    } else {
        text_add(out, "[#%zu]", entry->index);
    }
}

// Returns what comes before a member's name.
static const char *add_path(text_out *out, const lister *self, const state_place *at) {
    if (!at->outer) {
        text_add(out, "%s", self->named.items[self->current].path);
        return self->named.items[self->current].joint;
    }
    const char *joint = add_path(out, self, at->outer);
    if (at->step == PLACE_PART) {
        text_add(out, "%s%s", at->part->name ? joint : "", at->part->name ? at->part->name : "");
        return at->part->name ? "." : joint;
    }
    if (at->step == PLACE_KEYED) {
        add_key(out, self->reader.memory, at);
    } else if (at->step == PLACE_OFFSET) {
        text_add(out, "%sbytes+%zu", joint, at->index);
    } else {
        text_add(out, "[%zu]", at->index);
    }
    return ".";
}

static char *path_of(const lister *self, const state_place *at) {
    char path[FIELD_PATH_BYTES];
    text_out out = text_begin(path, sizeof path);
    add_path(&out, self, at);
    return must_copy(path);
}

// Writes such as "&towns[3]".
static void describe_target(const lister *self, const named_object *holder, uintptr_t address,
                            char *text, size_t capacity) {
    text_out out = text_begin(text, capacity);
    route to;
    route_find(self->reader.memory, holder->object, address, 0, &to);
    const char *joint = holder->joint;
    text_add(&out, "&%s", holder->path);
    uintptr_t named = holder->object.address;
    for (size_t i = 1; i < to.count && (named != address || !to.steps[i].part); i++) {
        const route_step *step = &to.steps[i];
        if (!step->part) {
            text_add(&out, "[%zu]", step->index + (i == 1 ? holder->first : 0));
        } else if (step->part->name) {
            text_add(&out, "%s%s", joint, step->part->name);
        }
        joint = ".";
        named = step->object.address;
    }
    if (named != address) {
        text_add(&out, "+%zu", (size_t)(address - named));
    }
    // The pointer that names an object is equal to this one.
    bool is_copy = *holder->joint == '-' && address == holder->object.address;
    if (is_copy || strcmp(text, "&") == 0) {
        snprintf(text, capacity, "%s", is_copy ? holder->path : "the instance");
    }
}

// ---- Values

static rtk_scalar pointer_scalar(const char *text) {
    return (rtk_scalar){RTK_KIND_UINT, digest_text(0, text), .text = text,
                        .text_size = strlen(text)};
}

static rtk_scalar number_scalar(const state_place *at, uint64_t bits) {
    const data_type *type = at->object.shape->type;
    size_t bit_count = at->part && at->part->bit_count ? at->part->bit_count : 8 * at->object.size;
    bool is_negative =
        type && type->kind == TYPE_SIGNED && bit_count < 64 && bits >> (bit_count - 1);
    return type ? field_scalar(type, is_negative ? bits | UINT64_MAX << bit_count : bits)
                : (rtk_scalar){RTK_KIND_UINT, .bits = bits};
}

static bool is_listed(const lister *self, const state_place *at) {
    if (self->fields_left == 0) {
        return at->key == self->state->desc.rules->focus;
    }
    bool has_place = !at->is_unordered && at->group->rule != RULE_ORDER;
    return has_place || self->reader.with_ignored || at->key == self->state->desc.rules->focus;
}

static bool lacks_listed_items(state_reader *reader, const state_place *array,
                               const state_group *items) {
    (void)items;
    const lister *self = reader->context;
    return self->fields_left == 0 && !state_array_has_key(array, self->state->desc.rules->focus);
}

static void give(lister *self, const char *path, rtk_scalar value) {
    self->fields_left -= self->fields_left > 0;
    self->reader.is_ended |=
        !self->each(self->context, &(rtk_difference){.field = path, .left = value}) ||
        (self->fields_left == 0 && !self->state->desc.rules->focus);
}

static void list_value(state_reader *reader, const state_place *at, state_value_kind kind,
                       uint64_t bits) {
    lister *self = reader->context;
    if (!is_listed(self, at)) {
        return;
    }
    char path[FIELD_PATH_BYTES];
    text_out out = text_begin(path, sizeof path);
    const char *joint = add_path(&out, self, at);
    rtk_scalar value = {RTK_KIND_UINT, .bits = bits};
    if (kind == STATE_LENGTH) {
        text_add(&out, "%s%s", joint,
                 at->object.shape->kind == SHAPE_CHOICE ? "index()" : "size()");
    } else if (kind != STATE_TEXT) {
        value = number_scalar(at, bits);
    } else if (at->object.shape->library.kind == LIBRARY_STRING &&
               at->object.shape->library.unit_bytes == 1) {
        container_view view = container_read(reader->memory, at->object);
        const uint8_t *text =
            view.data.size ? graph_read(reader->memory, view.data.start, view.data.size) : NULL;
        value = (rtk_scalar){RTK_KIND_TEXT, .text = text ? (const char *)text : "",
                             .text_size = text ? view.data.size : 0};
        container_view_free(&view);
    }
    give(self, path, value);
}

// ---- Objects

// Takes the path over.
static size_t name_object(lister *self, named_object named) {
    *ARRAY_PUSH(&self->named) = named;
    uintptr_t start = graph_classify(self->reader.memory, named.object.address).extent.start;
    if (!word_map_get(&self->by_block, start)) {
        word_map_set(&self->by_block, start, self->named.count);
    } else {
        word_map_set(&self->by_address, named.object.address, self->named.count);
    }
    return self->named.count - 1;
}

static void list_storage(state_reader *reader, const state_place *stored) {
    lister *self = reader->context;
    name_object(self, (named_object){stored->object, path_of(self, stored), ".", stored->first});
}

// NULL if nothing that has a path covers it.
static const named_object *holder_of(const lister *self, graph_object wanted) {
    uintptr_t start = graph_classify(self->reader.memory, wanted.address).extent.start;
    size_t whole = word_map_get(&self->by_block, start),
           inner = word_map_get(&self->by_address, wanted.address);
    const named_object *holder = whole ? &self->named.items[whole - 1] : NULL;
    return holder && state_covers(holder->object, wanted) ? holder
           : inner                                        ? &self->named.items[inner - 1]
                                                          : NULL;
}

// An object keeps the group and the key that the hash has for it, so that the same rules apply.
static void list_object(lister *self, state_place at, char *path, const char *joint) {
    const state_nodes *nodes = &self->state->nodes;
    graph_target in = graph_classify(self->reader.memory, at.object.address);
    const block_record *records[] = {
        state_find_record(nodes, &nodes->by_block, in.extent.start),
        state_find_record(nodes, &nodes->by_address, at.object.address)};
    for (size_t i = 0; i < 2; i++) {
        const state_node *known =
            records[i] && records[i]->node ? node_at(nodes, records[i]->node) : NULL;
        if (known && known->kind == NODE_OBJECT && known->object.address == at.object.address &&
            (!in.block || known->serial == in.block->serial)) {
            at.group = known->group;
            at.key = known->key;
        }
    }
    self->current = name_object(self, (named_object){at.object, path, joint, 0});
    state_read(&self->reader, &at);
    heartbeat();
}

static void list_root(void *context, const state_place *root) {
    if (!holder_of(context, root->object)) {
        list_object(context, *root, must_copy(root->group->name), root->group->joint);
    }
}

static void list_fixed_target(lister *self, const state_place *at, graph_target target,
                              uintptr_t address) {
    char text[FIELD_PATH_BYTES];
    uint64_t value = state_fixed_target(self->reader.memory, target, address);
    if (target.kind == GRAPH_TO_NUMBER) {
        snprintf(text, sizeof text, value ? "0x%" PRIx64 : "null", value);
    } else if (target.kind == GRAPH_TO_CONSTANT || target.kind == GRAPH_TO_VARIABLE) {
        sandbox_describe_address(address, text, sizeof text);
    } else {
        snprintf(text, sizeof text, "%s",
                 target.kind == GRAPH_TO_FREED   ? "freed memory"
                 : target.kind == GRAPH_TO_BLOCK ? "an object"
                                                 : "outside the game's heap");
    }
    char *path = path_of(self, at);
    give(self, path, pointer_scalar(text));
    free(path);
}

static void list_pointer(state_reader *reader, const state_place *at, uintptr_t address) {
    lister *self = reader->context;
    graph_target target = graph_classify(reader->memory, address);
    bool is_followed = (target.kind == GRAPH_TO_BLOCK || target.kind == GRAPH_TO_VARIABLE) &&
                       (at->group->rule != RULE_IGNORED || reader->with_ignored);
    state_target found =
        is_followed ? state_target_of(reader, at, address) : (state_target){.group = NULL};
    if (found.object.size) {
        pointer_queue *queue =
            &self->queues[at->group->rule == RULE_IGNORED ? RANK_UNTYPED : found.rank];
        *ARRAY_PUSH(queue) = (waiting_pointer){found,
                                               address,
                                               path_of(self, at),
                                               is_listed(self, at),
                                               found.rank == RANK_UNORDERED,
                                               at->key == self->state->desc.rules->focus};
    } else if (is_listed(self, at)) {
        list_fixed_target(self, at, target, address);
    }
}

static void follow(lister *self, waiting_pointer pointer) {
    const named_object *holder = holder_of(self, pointer.target.object);
    char text[FIELD_PATH_BYTES] = "an object";
    if (pointer.is_focus || (pointer.is_listed && self->fields_left)) {
        if (holder) {
            describe_target(self, holder, pointer.address, text, sizeof text);
        }
        give(self, pointer.path, pointer_scalar(text));
    }
    if (holder) {
        free(pointer.path);
        return;
    }
    state_place at = {pointer.target.object, pointer.target.group,
                      .is_unordered = pointer.is_unordered};
    list_object(self, at, pointer.path, at.object.is_array ? "." : "->");
}

static bool follow_next(lister *self) {
    for (pointer_queue *queue = self->queues; queue < self->queues + RANK_COUNT; queue++) {
        if (queue->next < queue->count) {
            waiting_pointer pointer = queue->items[queue->next++];
            if (self->reader.is_ended) {
                free(pointer.path);
            } else {
                follow(self, pointer);
            }
            return true;
        }
    }
    return false;
}

void live_state_each_field(live_state *state, bool with_ignored, field_visitor *each,
                           void *context) {
    graph_memory *memory = graph_memory_open(state->types, state->desc.box);
    lister self = {state,
                   {memory, &state->groups, with_ignored, .context = &self, .value = list_value,
                    .pointer = list_pointer, .storage = list_storage, .skips = lacks_listed_items},
                   each,
                   context,
                   .fields_left = with_ignored ? SIZE_MAX : LIVE_STATE_MOST_FIELDS};
    state_each_root(&self.reader, &state->desc, list_root, &self);
    while (follow_next(&self)) {
    }
    for (size_t i = 0; i < self.named.count; i++) {
        free(self.named.items[i].path);
    }
    for (target_rank rank = 0; rank < RANK_COUNT; rank++) {
        free(self.queues[rank].items);
    }
    free(self.named.items);
    free(self.by_block.entries);
    free(self.by_address.entries);
    graph_memory_close(memory);
}

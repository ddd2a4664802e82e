// Goes through records, arrays and containers, and leaves out what belongs to the system.
#include "game/state_reader.h"

#include "base/digest.h"

enum {
    WORD = 8,
    HALF = 4,
    MOST_DEPTH = 200,
    MOST_OFFSET_GROUPS_BYTES = 4096, // in a larger block of no type, all words share a group
};

// ---- Fills

// Machine 0 fills with zero, and the others with these: see sandbox_environment_from_seed.
static bool is_fill(uint8_t byte) {
    return (byte & 0x70) == 0x40;
}

uint64_t state_without_fill(uint64_t bits, size_t size, state_rule rule) {
    for (size_t i = 0; rule == RULE_UNSET && i < size; i++) {
        bits &= is_fill((uint8_t)(bits >> 8 * i)) ? ~((uint64_t)UINT8_MAX << 8 * i) : UINT64_MAX;
    }
    bool is_unset = size > 1 && is_fill((uint8_t)bits) &&
                    bits == (uint8_t)bits * (UINT64_MAX / UINT8_MAX >> 8 * (WORD - size));
    return is_unset ? 0 : bits;
}

static uint64_t word_without_fill(uint64_t word, size_t item_size, state_rule rule) {
    size_t lane = item_size == 2 ? 2 : HALF;
    uint64_t kept = 0, lane_bits = UINT64_MAX >> 8 * (WORD - lane);
    for (size_t at = 0; word && at < WORD; at += lane) {
        kept |= state_without_fill(word >> 8 * at & lane_bits, lane, rule) << 8 * at;
    }
    return kept;
}

// ---- Digests of keys and texts

static void digest_item(void *context, const graph_item *item) {
    uint64_t *digest = context;
    if (item->kind == GRAPH_BYTES) {
        *digest = digest_bytes(*digest, item->bytes, item->object.size);
    } else if (item->kind == GRAPH_NUMBER || item->kind == GRAPH_COUNT) {
        size_t size = item->object.size < WORD ? item->object.size : WORD;
        *digest = state_mix(*digest, state_without_fill(item->value, size, RULE_EXACT));
    }
}

uint64_t state_digest_of(const graph_memory *memory, graph_object object) {
    uint64_t digest = 0;
    graph_visit(memory, object, &(graph_visitor){digest_item, &digest, false});
    return digest;
}

// ---- Steps

static state_place step_to(const state_place *outer, graph_object object, const state_group *group,
                           uint64_t position) {
    return (state_place){object,
                         group,
                         state_mix(outer->key, position),
                         .is_unordered = outer->is_unordered,
                         .depth = outer->depth + 1,
                         .outer = outer,
                         .index = position};
}

static state_place item_at(const state_place *array, const state_group *group, size_t index) {
    state_place item =
        step_to(array, object_item(array->object, index), group, array->first + index);
    item.step = PLACE_ITEM;
    return item;
}

bool state_array_has_key(const state_place *array, uint64_t key) {
    bool has_key = false;
    for (size_t i = 0, count = object_count(array->object); i < count; i++) {
        has_key |= state_mix(array->key, array->first + i) == key;
    }
    return has_key;
}

static bool is_wanted(const state_reader *self, const state_group *group) {
    return !self->is_ended && (self->with_ignored || group->rule != RULE_IGNORED);
}

// ---- Numbers

static uintptr_t address_in(const state_reader *self, uint64_t word) {
    return word >> 32 ? graph_address_in(self->memory, word) : 0;
}

static void read_number(state_reader *self, const state_place *at) {
    graph_object number = at->object;
    uint64_t bits = object_number(self->memory, number, at->part);
    if (at->part && at->part->bit_count) {
        self->value(self, at, STATE_BIT_FIELD, bits);
    } else if (number.size == WORD && number.shape->has_edges && address_in(self, bits)) {
        self->pointer(self, at, address_in(self, bits));
    } else {
        const data_type *type = number.shape->type;
        state_value_kind kind = at->group->is_opaque               ? STATE_OPAQUE
                                : type && type->kind == TYPE_FLOAT ? STATE_FLOAT
                                                                   : STATE_INTEGER;
        self->value(self, at, kind, state_without_fill(bits, number.size, at->group->rule));
    }
}

// `group` is NULL if each value has its own.
static state_place unit_at(const state_reader *self, const state_place *run,
                           const state_group *group, size_t offset, size_t size) {
    graph_object whole = run->object;
    size_t position =
        whole.is_array ? run->first + offset / whole.shape->size : run->first + offset;
    const graph_shape *shape =
        whole.is_array && size == whole.shape->size ? whole.shape : &self->memory->types->untyped;
    state_place unit =
        step_to(run, (graph_object){whole.address + offset, size, shape, false},
                group ? group : group_of_offset(self->groups, run->group, offset), position);
    unit.step = whole.is_array ? PLACE_ITEM : PLACE_OFFSET;
    return unit;
}

// An array of numbers, or memory of no type. Any aligned word of bytes may be a pointer.
static void read_run(state_reader *self, const state_place *run, const state_group *group) {
    graph_object whole = run->object;
    const uint8_t *bytes = graph_read(self->memory, whole.address, whole.size);
    size_t unit = whole.is_array ? whole.shape->size : HALF, item_size = whole.is_array ? unit : 1;
    bool may_point = object_is_storage(whole);
    bool takes_words = self->word && group && group->rule != RULE_ORDER;
    for (size_t offset = 0, size; bytes && offset < whole.size && !self->is_ended; offset += size) {
        bool is_word = (whole.address + offset) % WORD == 0 && offset + WORD <= whole.size;
        uint64_t word = is_word ? load_word(bytes + offset) : 0;
        bool is_pointer = may_point && address_in(self, word);
        size = is_pointer || (is_word && takes_words) ? WORD : unit;
        size = size < whole.size - offset ? size : whole.size - offset;
        if (is_word && takes_words && !is_pointer) {
            self->word(self, run->key + run->first * item_size + offset,
                       word_without_fill(word, unit, group->rule));
        } else {
            state_place at = unit_at(self, run, group, offset, size);
            if (is_wanted(self, at.group)) {
                read_number(self, &at);
            }
        }
    }
}

static void read_untyped(state_reader *self, const state_place *at) {
    bool has_offsets = at->first == 0 && at->object.size <= MOST_OFFSET_GROUPS_BYTES &&
                       !at->group->is_opaque && at->step != PLACE_PIECE;
    const state_group *group = has_offsets ? NULL
                               : at->group->is_opaque
                                   ? at->group
                                   : group_of_item(self->groups, at->group, at->object.shape);
    if (!group || (is_wanted(self, group) && !(self->take && self->take(self, at, NULL)))) {
        read_run(self, at, group);
    }
}

static void read_array(state_reader *self, const state_place *array) {
    const graph_shape *shape = array->object.shape;
    const state_group *group = group_of_item(self->groups, array->group, shape);
    if (!is_wanted(self, group) || (self->take && self->take(self, array, NULL))) {
        return;
    }
    if (shape->kind == SHAPE_NUMBER) {
        if (!self->skips || object_is_storage(array->object) || !self->skips(self, array, group)) {
            read_run(self, array, group);
        }
        return;
    }
    for (size_t i = 0, count = object_count(array->object); i < count && !self->is_ended; i++) {
        state_place item = item_at(array, group, i);
        state_read(self, &item);
    }
}

// ---- Records

static void read_part(state_reader *self, const state_place *whole, const record_origins *origins,
                      const shape_part *part) {
    state_place at = step_to(whole, object_part(whole->object, origins, part),
                             group_of_part(self->groups, whole->group, part),
                             (uint64_t)(part - whole->object.shape->parts.items));
    at.step = PLACE_PART;
    at.part = part;
    state_read(self, &at);
}

static void read_record(state_reader *self, const state_place *record) {
    const graph_shape *shape = record->object.shape;
    record_origins origins;
    object_find_origins(self->memory, record->object, &origins);
    for (size_t i = 0; i < shape->parts.count; i++) {
        read_part(self, record, &origins, &shape->parts.items[i]);
    }
}

static void read_choice(state_reader *self, const state_place *choice) {
    const shape_part *part = object_chosen_part(self->memory, choice->object);
    self->value(self, choice, STATE_LENGTH,
                part ? (uint64_t)(part - choice->object.shape->parts.items) + 1 : 0);
    if (part && choice->group->rule != RULE_IGNORED) {
        read_part(self, choice, NULL, part);
    }
}

// ---- Containers

state_place state_element(const state_reader *self, const state_place *container,
                          graph_object element, size_t index) {
    const state_group *group = group_of_item(self->groups, container->group, element.shape);
    if (!container_has_keys(container->object.shape)) {
        state_place item = step_to(container, element, group, index);
        item.step = PLACE_ITEM;
        return item;
    }
    graph_object key = container_key(element);
    state_place entry = step_to(container, element, group, state_digest_of(self->memory, key));
    entry.step = PLACE_KEYED;
    entry.index = index;
    entry.is_unordered |= key.shape->has_pointers;
    return entry;
}

static void read_stored(state_reader *self, const state_place *at) {
    if (self->storage && at->object.size) {
        self->storage(self, at);
    }
    state_read(self, at);
}

static void read_together(state_reader *self, const state_place *container, const graph_shape *item,
                          sandbox_span data, size_t first) {
    state_place array = *container;
    array.object = (graph_object){data.start, data.size, item, true};
    array.first = first;
    read_stored(self, &array);
}

void state_read_elements(state_reader *self, const state_place *container,
                         const container_view *view) {
    const uintptr_t *elements = view->elements.items;
    size_t item_size = view->item->size;
    if (view->data.size && item_size) {
        read_together(self, container, view->item, view->data, 0);
    }
    for (size_t i = 0, end; i < view->elements.count && !self->is_ended; i = end) {
        end = i + 1;
        if (view->node_header_bytes) {
            state_place element =
                state_element(self, container, container_element(self->memory, view, i), i);
            read_stored(self, &element);
            continue;
        }
        while (end < view->elements.count && elements[end] == elements[end - 1] + item_size) {
            end++;
        }
        read_together(self, container, view->item,
                      (sandbox_span){elements[i], (end - i) * item_size}, i);
    }
}

static void read_text(state_reader *self, const state_place *at, const container_view *view) {
    state_place characters = *at;
    characters.object = (graph_object){view->data.start, view->data.size, view->item, false};
    if (self->storage && view->data.size) {
        self->storage(self, &characters);
    }
    self->value(self, at, STATE_TEXT, view->count ? state_digest_of(self->memory, at->object) : 0);
}

static void read_container(state_reader *self, const state_place *at) {
    bool is_offered = self->take && at->group->rule != RULE_IGNORED;
    if (is_offered && self->take(self, at, NULL)) {
        return;
    }
    container_view view = container_read(self->memory, at->object);
    library_kind kind = at->object.shape->library.kind;
    if (kind == LIBRARY_STRING || kind == LIBRARY_BITS) {
        read_text(self, at, &view);
    } else if (!is_offered || !self->take(self, at, &view)) {
        self->value(self, at, STATE_LENGTH, view.count + view.code);
        if (at->group->rule != RULE_IGNORED) {
            state_read_elements(self, at, &view);
        }
    }
    container_view_free(&view);
}

void state_read(state_reader *self, const state_place *at) {
    const graph_shape *shape = at->object.shape;
    if (!at->object.size || at->depth > MOST_DEPTH || !is_wanted(self, at->group) ||
        at->group->is_system) {
        return;
    }
    switch (at->object.is_array ? SHAPE_ARRAY : shape->kind) {
    case SHAPE_NUMBER: read_number(self, at); break;
    case SHAPE_POINTER:
        self->pointer(self, at, graph_pointer_value(self->memory, at->object));
        break;
    case SHAPE_BYTES: read_untyped(self, at); break;
    case SHAPE_ARRAY: read_array(self, at); break;
    case SHAPE_RECORD: read_record(self, at); break;
    case SHAPE_CHOICE: read_choice(self, at); break;
    case SHAPE_CONTAINER: read_container(self, at); break;
    }
}

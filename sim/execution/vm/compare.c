// Matches the objects of two copies of a VM's state, and lists the slots that differ.
#include "base/digest.h"
#include "base/word_map.h"
#include "vm/state.h"

#include <stdlib.h>

// An array says best which object is which. A variable that refers to one of its items may refer to
// another in the other run, so it waits. A key that is an object must have been matched first.
typedef enum priority {
    PRIORITY_OWNER,
    PRIORITY_REFERENCE,
    PRIORITY_OBJECT_KEYS,
    PRIORITY_COUNT,
} priority;

typedef struct matcher {
    vm_comparison found;
    word_map slots[2]; // from an owner and a key to 1 + an index
    struct {
        ARRAY_OF(vm_difference) pairs;
        size_t next;
    } queues[PRIORITY_COUNT];
} matcher;

static const vm_slot *slots_of(const matcher *self, int side, vm_object_id owner, size_t *count) {
    const vm_state *state = self->found.states[side];
    *count = state->objects.items[owner].slot_count;
    return *count ? &state->slots.items[state->objects.items[owner].first_slot] : NULL;
}

// Takes a key of the other side.
static const vm_slot *find_slot(const matcher *self, int side, vm_object_id owner, vm_value key) {
    if (key.type == VM_OBJECT) {
        key.bits = self->found.counterparts[!side][key.bits];
    }
    uint64_t number = word_map_get(&self->slots[side], digest_number(vm_value_digest(&key), owner));
    return number ? &self->found.states[side]->slots.items[number - 1] : NULL;
}

static bool is_reference(const matcher *self, int side, const vm_slot *slot) {
    return slot && slot->value.type == VM_OBJECT && slot->key.type != VM_INTEGER &&
           self->found.states[side]->objects.items[slot->value.bits].is_item;
}

// Queues the slots whose keys are objects, or else all the others.
static void queue_slots(matcher *self, const vm_object_id owners[2], bool takes_object_keys) {
    bool has_others = false;
    for (int side = 0; side < 2; side++) {
        size_t count;
        const vm_slot *slots = slots_of(self, side, owners[side], &count);
        for (size_t i = 0; i < count; i++) {
            vm_difference pair = {.owners = {owners[0], owners[1]}};
            pair.slots[side] = &slots[i];
            pair.slots[!side] = find_slot(self, !side, owners[!side], slots[i].key);
            bool is_taken = (slots[i].key.type == VM_OBJECT) == takes_object_keys;
            has_others |= !is_taken;
            if (is_taken && (side == 0 || !pair.slots[0])) {
                bool waits =
                    is_reference(self, 0, pair.slots[0]) || is_reference(self, 1, pair.slots[1]);
                *ARRAY_PUSH(&self->queues[waits ? PRIORITY_REFERENCE : PRIORITY_OWNER].pairs) =
                    pair;
            }
        }
    }
    if (has_others && !takes_object_keys) {
        *ARRAY_PUSH(&self->queues[PRIORITY_OBJECT_KEYS].pairs) =
            (vm_difference){.owners = {owners[0], owners[1]}};
    }
}

// Returns whether they are counterparts.
static bool match_objects(matcher *self, uint64_t left, uint64_t right) {
    vm_comparison *found = &self->found;
    if (!found->counterparts[0][left] && !found->counterparts[1][right] &&
        found->states[0]->objects.items[left].is_table ==
            found->states[1]->objects.items[right].is_table) {
        found->counterparts[0][left] = (vm_object_id)right;
        found->counterparts[1][right] = (vm_object_id)left;
        queue_slots(self, (vm_object_id[]){(vm_object_id)left, (vm_object_id)right}, false);
    }
    return found->counterparts[0][left] == right;
}

// Objects that nothing else leads to are matched in their order.
static void match_object_keys(matcher *self, const vm_object_id owners[2]) {
    size_t counts[2];
    const vm_slot *left = slots_of(self, 0, owners[0], &counts[0]);
    const vm_slot *right = slots_of(self, 1, owners[1], &counts[1]);
    for (size_t i = 0, j = 0; i < counts[0] && j < counts[1];) {
        if (left[i].key.type != VM_OBJECT || self->found.counterparts[0][left[i].key.bits]) {
            i++;
        } else if (right[j].key.type != VM_OBJECT ||
                   self->found.counterparts[1][right[j].key.bits]) {
            j++;
        } else {
            match_objects(self, left[i++].key.bits, right[j++].key.bits);
        }
    }
    queue_slots(self, owners, true);
}

static bool match_values(matcher *self, const vm_value *left, const vm_value *right) {
    if (left->type != right->type) {
        return false;
    }
    return left->type == VM_OBJECT
               ? match_objects(self, left->bits, right->bits)
               : left->type == VM_POINTER || vm_value_digest(left) == vm_value_digest(right);
}

vm_comparison vm_compare(const vm_state *left, const vm_state *right) {
    matcher self = {.found.states = {left, right}};
    for (int side = 0; side < 2; side++) {
        const vm_state *state = self.found.states[side];
        self.found.counterparts[side] = must_allocate(state->objects.count, sizeof(vm_object_id));
        for (size_t i = 0; i < state->slots.count; i++) {
            const vm_slot *each = &state->slots.items[i];
            word_map_set(&self.slots[side], digest_number(vm_value_digest(&each->key), each->owner),
                         i + 1);
        }
    }
    queue_slots(&self, (vm_object_id[]){0, 0}, false);
    for (priority first = 0; first < PRIORITY_COUNT;) {
        if (self.queues[first].next == self.queues[first].pairs.count) {
            first++;
            continue;
        }
        vm_difference pair = self.queues[first].pairs.items[self.queues[first].next++];
        if (first == PRIORITY_OBJECT_KEYS) {
            match_object_keys(&self, pair.owners);
        } else if (!pair.slots[0] || !pair.slots[1] ||
                   !match_values(&self, &pair.slots[0]->value, &pair.slots[1]->value)) {
            *ARRAY_PUSH(&self.found.differences) = pair;
        }
        first = 0;
    }
    for (priority each = 0; each < PRIORITY_COUNT; each++) {
        free(self.queues[each].pairs.items);
    }
    free(self.slots[0].entries);
    free(self.slots[1].entries);
    return self.found;
}

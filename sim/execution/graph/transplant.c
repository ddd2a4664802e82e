// Pairs the blocks of two machines, finds the bytes in which they differ, and copies those.
#include "graph/transplant.h"

#include "graph/nodes.h"
#include "graph/parts.h"

#include <stdlib.h>

enum {
    WORD = 8,
    MOST_ALIGNMENT = 64,
    PAGE = 4096,
    HOST_ADDRESS_BITS = 46, // the system puts a program's own memory above this
};

typedef struct planning {
    graph_transplant *plan;
    const graph_memory *from, *to;
    bool *is_taken; // for each of the recipient's blocks
    ARRAY_OF(const sandbox_block *) paired;
} planning;

// An address just past a block belongs to it too.
static const sandbox_block *live_block_at(const graph_memory *memory, uintptr_t address) {
    const sandbox_block *block = sandbox_block_at(&memory->blocks, address);
    block = block ? block : sandbox_block_at(&memory->blocks, address - 1);
    return block && block->is_live ? block : NULL;
}

static uintptr_t *partner_of(const graph_transplant *plan, const sandbox_block *block) {
    return &plan->partners[nodes_block_index(plan->donor, block)];
}

// ---- Pairing blocks

// The recipient's block may have room to spare, as it does after a container has grown.
static void pair_blocks(planning *self, uintptr_t from, uintptr_t to) {
    const sandbox_block *ours = live_block_at(self->from, from);
    const sandbox_block *theirs = live_block_at(self->to, to);
    if (!ours || !theirs || from - ours->start != to - theirs->start || ours->size > theirs->size) {
        return;
    }
    bool *is_taken = &self->is_taken[nodes_block_index(self->plan->recipient, theirs)];
    if (!*partner_of(self->plan, ours) && !*is_taken) {
        *partner_of(self->plan, ours) = theirs->start;
        *is_taken = true;
        *ARRAY_PUSH(&self->paired) = ours;
    }
}

static void each_match(planning *self, void (*each)(planning *, graph_object, graph_object)) {
    const graph_transplant *plan = self->plan;
    for (graph_node_id id = 1; id <= graph_node_count(plan->donor); id++) {
        graph_node_id other = graph_counterpart(plan->comparison, 0, id);
        if (other) {
            each(self, graph_get_node(plan->donor, id)->object,
                 graph_get_node(plan->recipient, other)->object);
        }
    }
}

static void pair_by_nodes(planning *self, graph_object ours, graph_object theirs) {
    pair_blocks(self, ours.address, theirs.address);
}

// A string's characters and a hash table's buckets have no nodes, and match if their owners do.
static bool have_same_owner(const graph_transplant *plan, const sandbox_block *ours,
                            const sandbox_block *theirs) {
    const block_state *left = &plan->donor->blocks[nodes_block_index(plan->donor, ours)];
    const block_state *right = &plan->recipient->blocks[nodes_block_index(plan->recipient, theirs)];
    bool holds_object = graph_get_node(plan->donor, left->top)->link == GRAPH_LINK_OWNER;
    return left->owner && right->owner && !holds_object &&
           graph_counterpart(plan->comparison, 0, left->owner) == right->owner &&
           left->container - graph_get_node(plan->donor, left->owner)->object.address ==
               right->container - graph_get_node(plan->recipient, right->owner)->object.address;
}

// ---- Finding the bytes that differ

// Pointers to freed blocks, to stacks and to the harness's memory can't be translated.
static bool is_outside_state(const graph_memory *memory, uint64_t word) {
    uintptr_t address = graph_address_in(memory, word);
    return address && !graph_is_in_image(memory, address) && !live_block_at(memory, address);
}

// Such as a FILE *. A number or a short text may look the same, so the field's type decides.
static bool is_host_pointer(const planning *self, uintptr_t slot, uint64_t ours, uint64_t theirs) {
    if (ours >> HOST_ADDRESS_BITS != 1 || theirs >> HOST_ADDRESS_BITS != 1) {
        return false;
    }
    const graph *donor = self->plan->donor;
    graph_object node = graph_get_node(donor, graph_position_of(donor, slot).node)->object;
    route along;
    return route_find(self->from, node, slot, 0, &along)->object.shape->kind == SHAPE_POINTER;
}

static bool means_the_same(planning *self, uintptr_t slot, uint64_t ours, uint64_t theirs) {
    uintptr_t from = ours >> 32 ? graph_address_in(self->from, ours) : 0;
    const sandbox_block *block = from ? live_block_at(self->from, from) : NULL;
    if (!block) {
        return ours == theirs || is_host_pointer(self, slot, ours, theirs) ||
               (is_outside_state(self->from, ours) && is_outside_state(self->to, theirs));
    }
    const uintptr_t *partner = partner_of(self->plan, block);
    uintptr_t to = graph_address_in(self->to, theirs);
    const sandbox_block *other = *partner ? NULL : live_block_at(self->to, to);
    if (other && have_same_owner(self->plan, block, other)) {
        pair_blocks(self, from, to);
    }
    return *partner && ours + (*partner - block->start) == theirs;
}

// Words that a part already covers are still looked at, as they may pair further blocks.
static void scan_bytes(planning *self, byte_run all, bool only_numbers) {
    const uint8_t *left = graph_read(self->from, all.from, all.size);
    const uint8_t *right = graph_read(self->to, all.to, all.size);
    for (size_t at = 0, covered = 0, step; left && right && at < all.size; at += step) {
        step = (all.from + at) % WORD == 0 && all.size - at >= WORD ? WORD : 1;
        uint64_t ours = step == WORD ? load_word(left + at) : load_byte(left + at);
        uint64_t theirs = step == WORD ? load_word(right + at) : load_byte(right + at);
        if (means_the_same(self, all.from + at, ours, theirs)) {
            continue;
        }
        bool is_word = graph_address_in(self->from, ours) || graph_address_in(self->to, theirs);
        for (size_t i = at; i < at + step && !(is_word && only_numbers); i++) {
            if (i >= covered && (is_word || load_byte(left + i) != load_byte(right + i))) {
                byte_run rest = {all.from + i, all.to + i, all.size - i, .part = 0};
                covered = i + (only_numbers ? parts_add_number(self->plan, rest)
                                            : parts_add(self->plan, rest, is_word && i == at));
            }
        }
    }
}

static void scan(planning *self, sandbox_span ours, uintptr_t theirs) {
    uintptr_t end = ours.start + ours.size;
    for (sandbox_span part = ours; (part = graph_readable_part(self->from, part)).size;
         part = (sandbox_span){part.start + part.size, end - part.start - part.size}) {
        scan_bytes(self,
                   (byte_run){part.start, theirs + (part.start - ours.start), part.size, .part = 0},
                   false);
    }
}

// A block that is too small can only be replaced, but its numbers can be copied by themselves.
static void scan_unpaired(planning *self, graph_object ours, graph_object theirs) {
    const sandbox_block *block = live_block_at(self->from, ours.address);
    const sandbox_block *other = live_block_at(self->to, theirs.address);
    if (block && other && !*partner_of(self->plan, block) &&
        !self->is_taken[nodes_block_index(self->plan->recipient, other)]) {
        size_t size = ours.size < theirs.size ? ours.size : theirs.size;
        scan_bytes(self, (byte_run){ours.address, theirs.address, size, .part = 0}, true);
    }
}

static size_t scan_paired(planning *self, size_t done) {
    for (; done < self->paired.count; done++) {
        const sandbox_block *block = self->paired.items[done];
        scan(self, (sandbox_span){block->start, block->size}, *partner_of(self->plan, block));
    }
    return done;
}

static size_t block_count(const graph_memory *memory) {
    return memory->blocks.heap_count + memory->blocks.mapping_count + 1;
}

graph_transplant *graph_transplant_plan(const graph *donor, const graph *recipient) {
    graph_transplant *plan = must_allocate(1, sizeof *plan);
    *plan = (graph_transplant){
        donor, recipient, graph_compare(donor, recipient, (graph_compare_options){.max_leaves = 1}),
        .partners = must_allocate(block_count(donor->memory), sizeof *plan->partners)};
    planning self = {plan, donor->memory, recipient->memory,
                     .is_taken = must_allocate(block_count(recipient->memory), sizeof(bool))};
    each_match(&self, pair_by_nodes);
    for (size_t i = 0; i < self.from->map.sections.count; i++) {
        sandbox_span section = self.from->map.sections.items[i].memory;
        scan(&self, section, section.start);
    }
    size_t done = scan_paired(&self, 0);
    each_match(&self, scan_unpaired);
    scan_paired(&self, done);
    parts_sort(plan);
    free(self.is_taken);
    free((void *)self.paired.items);
    return plan;
}

void graph_transplant_free(graph_transplant *self) {
    if (self) {
        graph_comparison_free(self->comparison);
        free(self->partners);
        free(self->parts.items);
        free(self->runs.items);
        free(self->by_container.entries);
        free(self);
    }
}

size_t graph_transplant_count(const graph_transplant *self) {
    return self->parts.count;
}

const graph_part *graph_transplant_part(const graph_transplant *self, size_t index) {
    return &self->parts.items[index];
}

// ---- Copying

typedef struct copying {
    const graph_transplant *plan;
    sandbox *box;
    word_map copies; // from the start of a donor's block to that of its copy
    ARRAY_OF(byte_run) waiting;
    byte_run current;
    bool is_full;
} copying;

static void *as_memory(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): the machine lies in this process
}

static uintptr_t copy_of(copying *self, const sandbox_block *block) {
    uintptr_t copy = word_map_get(&self->copies, block->start);
    if (!copy && !self->is_full) {
        size_t alignment = block->start & -block->start;
        alignment = block->is_mapping            ? PAGE
                    : alignment < MOST_ALIGNMENT ? alignment
                                                 : MOST_ALIGNMENT;
        copy = (uintptr_t)sandbox_add_block(self->box, block->size, alignment);
        self->is_full = !copy;
        if (copy) {
            word_map_set(&self->copies, block->start, copy);
            *ARRAY_PUSH(&self->waiting) = (byte_run){block->start, copy, block->size, .part = 0};
        }
    }
    return copy;
}

static void translate_slot(void *context, uintptr_t slot, uintptr_t address) {
    copying *self = context;
    const graph_memory *donor = self->plan->donor->memory;
    const sandbox_block *block = live_block_at(donor, address);
    if (block) {
        uintptr_t start = *partner_of(self->plan, block);
        start = start ? start : copy_of(self, block);
        uint64_t word = graph_read_number(donor, slot, WORD) + (start - block->start);
        sandbox_copy_memory(as_memory(self->current.to + (slot - self->current.from)), &word, WORD);
    }
}

static void copy_run(copying *self, byte_run run) {
    const graph *donor = self->plan->donor;
    sandbox_span all = {run.from, run.size};
    for (sandbox_span part = all; (part = graph_readable_part(donor->memory, part)).size;
         part =
             (sandbox_span){part.start + part.size, run.from + run.size - part.start - part.size}) {
        sandbox_copy_memory(as_memory(run.to + (part.start - run.from)),
                            graph_read(donor->memory, part.start, part.size), part.size);
    }
    self->current = run;
    graph_each_pointer_slot(donor, all, translate_slot, self);
}

static void copy_bits(const copying *self, byte_run run) {
    uint64_t given = graph_read_number(self->plan->donor->memory, run.from, 1);
    uint8_t byte;
    sandbox_copy_memory(&byte, as_memory(run.to), 1);
    byte ^= (uint8_t)((byte ^ given) & run.bits);
    sandbox_copy_memory(as_memory(run.to), &byte, 1);
}

bool graph_transplant_apply(const graph_transplant *self, const bool *chosen, sandbox *box) {
    copying copy = {self, .box = box};
    for (size_t i = 0; i < self->runs.count; i++) {
        byte_run run = self->runs.items[i];
        if (chosen[run.part] && run.bits) {
            copy_bits(&copy, run);
        } else if (chosen[run.part]) {
            copy_run(&copy, run);
        }
    }
    for (size_t i = 0; i < copy.waiting.count; i++) {
        copy_run(&copy, copy.waiting.items[i]);
    }
    free(copy.waiting.items);
    free(copy.copies.entries);
    return !copy.is_full;
}

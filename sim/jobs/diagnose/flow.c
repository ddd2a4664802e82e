// Walks two logs side by side, and keeps for each register and byte the link that made it differ.
#include "diagnose/flow.h"

#include "base/digest.h"
#include "base/word_map.h"

#include <string.h>

enum {
    UNKNOWN_LINK = 1,
    HOISTED_INSTRUCTIONS = 32,
    REREAD_INSTRUCTIONS = 64,
};

typedef struct follower {
    flow found;
    const instruction_log *logs;
    size_t at[2];
    flow_link_id registers[LOGGED_REGISTERS], vectors[LOGGED_VECTORS], flags;
    size_t changed_at[LOGGED_REGISTERS]; // in the suspect's log
    word_map bytes;                      // from a position to 1 + an index in `found`
    word_map reads;        // from a position to the suspect's latest index and link for it
    word_map last_runs[2]; // from an instruction to 1 + its last index
    word_map visits[2];    // from an instruction and its depth to 1 + an index, while runs diverge
} follower;

static const logged_instruction *current(const follower *self, int side) {
    return &self->logs[side].items[self->at[side]];
}

// ---- Links

// The allocator and the runtime compute with addresses too, but the game isn't to blame for that.
static flow_link_id add_link(follower *self, flow_link link) {
    if (!link.parent && link.kind != FLOW_UNKNOWN && current(self, 1)->is_harness &&
        (link.kind != FLOW_EARLIER || kind_of_position(link.position) == POSITION_RUNTIME)) {
        return UNKNOWN_LINK;
    }
    flow_link_id id = (flow_link_id)self->found.links.count;
    link.index = self->at[1];
    link.root = link.parent ? self->found.links.items[link.parent].root : id;
    *ARRAY_PUSH(&self->found.links) = link;
    return id;
}

const flow_link *flow_origin(const flow *self, flow_link_id link) {
    const flow_link *root = &self->links.items[self->links.items[link].root];
    while (root->parent) {
        root = &self->links.items[self->links.items[root->parent].root];
    }
    return root;
}

static bool is_older(const follower *self, flow_link_id link, flow_link_id other) {
    const flow_link *ours = flow_origin(&self->found, link);
    const flow_link *theirs = flow_origin(&self->found, other);
    return ours->kind != FLOW_UNKNOWN && (theirs->kind == FLOW_UNKNOWN || ours < theirs);
}

// Of two inputs that differ, the older explains more.
static flow_link_id choose(const follower *self, flow_link_id first, flow_link_id second) {
    return !first || (second && is_older(self, second, first)) ? second : first;
}

static flow_link_id link_of_registers(const follower *self, unsigned mask) {
    flow_link_id link = 0;
    for (unsigned i = 0; i < LOGGED_REGISTERS; i++) {
        if (mask >> i & 1 && current(self, 0)->registers[i] != current(self, 1)->registers[i]) {
            link = choose(self, link, self->registers[i] ? self->registers[i] : UNKNOWN_LINK);
        }
    }
    return link;
}

// What a search finds depends on its key, even if both runs get there by the same branches. So
// where two addresses that both differ are compared, the chain of the table continues that of the
// key. The key has differed for longer, but an optimizer may read the table's root a little sooner.
// `held` is the one that has been in its register for longer.
static flow_link_id join(const follower *self, flow_link_id held, flow_link_id fresh) {
    flow_link *origins[] = {(flow_link *)flow_origin(&self->found, held),
                            (flow_link *)flow_origin(&self->found, fresh)};
    bool is_fresh_key = origins[1]->index + HOISTED_INSTRUCTIONS < origins[0]->index;
    flow_link_id key = is_fresh_key ? fresh : held;
    if (origins[0] != origins[1] && origins[!is_fresh_key]->kind == FLOW_EARLIER) {
        origins[!is_fresh_key]->parent = key;
        return key;
    }
    return choose(self, held, fresh);
}

// ---- Memory

static flow_byte *byte_at(const follower *self, uint64_t position) {
    uint64_t number = word_map_get(&self->bytes, position);
    return number ? &self->found.bytes.items[number - 1] : NULL;
}

static void write_byte(follower *self, int side, const logged_operand *written, size_t offset,
                       flow_link_id link) {
    const uint8_t *bytes = self->logs[side].bytes;
    flow_byte *byte = byte_at(self, written->position + offset);
    if (!byte && link) {
        uint8_t old = bytes[written->before + offset];
        byte = ARRAY_PUSH(&self->found.bytes);
        *byte = (flow_byte){written->position + offset, .values = {old, old}};
        word_map_set(&self->bytes, byte->position, self->found.bytes.count);
    }
    if (byte) {
        byte->values[side] = bytes[written->after + offset];
        byte->address = side ? written->address + offset : byte->address;
        byte->link = link;
    }
}

static void write_alone(follower *self, int side, const logged_operand *used, flow_link_id link) {
    for (size_t i = 0; used->writes && i < used->size; i++) {
        write_byte(self, side, used, i, link);
    }
}

static bool is_same_memory(const logged_operand *left, const logged_operand *right) {
    return left->position == right->position && left->size == right->size;
}

// A search may return the place of a pointer, which its caller reads again. That is still a part of
// the search.
static void note_read(follower *self, const logged_operand *used, flow_link_id link) {
    if (used->reads) {
        word_map_set(&self->reads, used->position, (uint64_t)self->at[1] << 32 | link);
    }
}

static flow_link_id recent_read(const follower *self, uint64_t position) {
    uint64_t read = word_map_get(&self->reads, position);
    return (read >> 32) + REREAD_INSTRUCTIONS > self->at[1] ? (flow_link_id)read : 0;
}

// Returns 0 if both runs read the same.
static flow_link_id link_of_read(follower *self, const logged_operand *left,
                                 const logged_operand *right) {
    const uint8_t *ours = self->logs[0].bytes + left->before;
    const uint8_t *theirs = self->logs[1].bytes + right->before;
    if (!right->reads || (left->size == right->size && memcmp(ours, theirs, left->size) == 0)) {
        return 0;
    }
    if (!is_same_memory(left, right)) {
        return link_of_registers(self, current(self, 1)->inputs.address_registers);
    }
    size_t offset = 0;
    while (ours[offset] == theirs[offset]) {
        offset++;
    }
    bool holds_address = kind_of_position(left->word) || kind_of_position(right->word);
    if (holds_address && left->word == right->word && left->size < sizeof left->word) {
        return add_link(self, (flow_link){.kind = FLOW_NUMBER});
    }
    const flow_byte *byte = byte_at(self, right->position + offset);
    position_kind kind = kind_of_position(right->position);
    flow_link_id parent = byte ? byte->link : 0;
    if (!parent && (kind == POSITION_NONE || kind == POSITION_STACK)) {
        return UNKNOWN_LINK;
    }
    flow_link_id link =
        add_link(self, (flow_link){parent ? FLOW_READ : FLOW_EARLIER,
                                   parent ? parent : recent_read(self, right->position),
                                   .addresses = {left->address + offset, right->address + offset},
                                   right->position + offset, holds_address});
    note_read(self, right, link);
    return link;
}

// ---- An instruction that both runs take

static int count_addresses(const logged_instruction *of) {
    const logged_operand *used = &of->operands[0];
    return __builtin_popcount(of->inputs.registers & of->addresses) +
           (used->reads && kind_of_position(used->word));
}

static flow_link_id link_of_inputs(follower *self) {
    const logged_instruction *left = current(self, 0), *right = current(self, 1);
    const instruction_inputs *inputs = &right->inputs;
    if (inputs->has_condition && left->inputs.is_condition_true != inputs->is_condition_true) {
        return self->flags ? self->flags : UNKNOWN_LINK;
    }
    unsigned held = 0;
    for (unsigned i = 0; i < LOGGED_REGISTERS; i++) {
        bool is_first =
            !(inputs->registers >> held & 1) || self->changed_at[i] < self->changed_at[held];
        held = inputs->registers >> i & 1 && is_first ? i : held;
    }
    flow_link_id link = link_of_registers(self, inputs->registers & 1U << held);
    flow_link_id others = choose(self, link_of_registers(self, inputs->registers & ~(1U << held)),
                                 link_of_read(self, &left->operands[0], &right->operands[0]));
    link = link && others && inputs->compares && count_addresses(right) == 2
               ? join(self, link, others)
               : choose(self, link, others);
    // The values of vectors aren't logged, so their links are kept until they are overwritten.
    for (unsigned i = 0; i < LOGGED_VECTORS; i++) {
        link = inputs->vectors >> i & 1 ? choose(self, link, self->vectors[i]) : link;
    }
    return link;
}

// For a result that differs. If no input does, the instruction has used an address as a number.
static flow_link_id link_of_result(follower *self, flow_link_id *link) {
    const logged_instruction *now = current(self, 1);
    int count = count_addresses(now);
    if (!*link) {
        flow_kind kind = count == 2 && now->inputs.compares ? FLOW_COMPARISON : FLOW_NUMBER;
        *link = count ? add_link(self, (flow_link){.kind = kind}) : UNKNOWN_LINK;
    }
    return *link;
}

static void write_both(follower *self, const logged_operand *left, const logged_operand *right,
                       flow_link_id *link) {
    if (!is_same_memory(left, right)) {
        uint16_t mask = current(self, 1)->inputs.address_registers;
        flow_link_id moved = choose(self, link_of_registers(self, mask), *link);
        write_alone(self, 0, left, moved ? moved : UNKNOWN_LINK);
        write_alone(self, 1, right, moved ? moved : UNKNOWN_LINK);
        return;
    }
    for (size_t i = 0; right->writes && i < right->size; i++) {
        bool differs =
            self->logs[0].bytes[left->after + i] != self->logs[1].bytes[right->after + i];
        write_byte(self, 0, left, i, differs ? link_of_result(self, link) : 0);
        write_byte(self, 1, right, i, differs ? *link : 0);
    }
}

static void set_vectors(follower *self, const logged_instruction *done, flow_link_id link) {
    for (unsigned i = 0; i < LOGGED_VECTORS; i++) {
        self->vectors[i] = done->inputs.written_vectors >> i & 1 ? link : self->vectors[i];
    }
}

static bool has_changed(const logged_instruction *const before[2],
                        const logged_instruction *const after[2], unsigned i) {
    return after[0]->registers[i] != after[1]->registers[i] &&
           (before[0]->registers[i] != after[0]->registers[i] ||
            before[1]->registers[i] != after[1]->registers[i]);
}

// Each log must have an instruction after this one. Returns the link of its inputs.
static flow_link_id follow_both(follower *self) {
    const logged_instruction *const now[] = {current(self, 0), current(self, 1)};
    const logged_instruction *const next[] = {now[0] + 1, now[1] + 1};
    flow_link_id link = link_of_inputs(self);
    set_vectors(self, now[1], link);
    for (size_t i = 0; i < 2; i++) {
        write_both(self, &now[0]->operands[i], &now[1]->operands[i], &link);
    }
    for (unsigned i = 0; i < LOGGED_REGISTERS; i++) {
        if (now[1]->registers[i] != next[1]->registers[i]) {
            self->changed_at[i] = self->at[1];
        }
        if (has_changed(now, next, i)) {
            self->registers[i] = link_of_result(self, &link);
        }
    }
    bool sets_flags = now[1]->inputs.compares || now[0]->flags != next[0]->flags ||
                      now[1]->flags != next[1]->flags;
    if (sets_flags && next[0]->flags != next[1]->flags) {
        self->flags = link_of_result(self, &link);
    }
    self->at[0]++;
    self->at[1]++;
    return link;
}

// ---- Where the runs take different branches

// Where a branch's paths meet, each run gets after its last use of the branch too. A run also comes
// to the other's path in the next round of an enclosing loop, but not after the last round.
static bool follows_last_use(const follower *self, uint64_t code, uint64_t branch) {
    return word_map_get(&self->last_runs[0], code) > word_map_get(&self->last_runs[0], branch) &&
           word_map_get(&self->last_runs[1], code) > word_map_get(&self->last_runs[1], branch);
}

// Finds the nearest instruction that both reach in the branch's own call, or in one of its callers.
static void find_meeting(follower *self, size_t ends[2]) {
    const logged_instruction *branch = current(self, 1) - 1;
    uint32_t depths[] = {branch->depth, branch->depth};
    ends[0] = self->logs[0].count;
    ends[1] = self->logs[1].count;
    for (size_t n = 0; self->at[0] + n / 2 < ends[0] || self->at[1] + n / 2 < ends[1]; n++) {
        size_t side = n % 2, index = self->at[side] + n / 2;
        const logged_instruction *each = index < ends[side] ? &self->logs[side].items[index] : NULL;
        if (!each || each->depth > depths[side] ||
            (each->depth == branch->depth && !follows_last_use(self, each->code, branch->code))) {
            continue;
        }
        depths[side] = each->depth;
        uint64_t key = digest_number(each->code, each->depth);
        size_t other = word_map_get(&self->visits[!side], key);
        if (other > self->at[!side]) {
            ends[side] = index;
            ends[!side] = other - 1;
            return;
        }
        if (word_map_get(&self->visits[side], key) <= self->at[side]) {
            word_map_set(&self->visits[side], key, index + 1);
        }
    }
}

// Whatever either run does until they meet depends on the branch.
static void follow_apart(follower *self, flow_link_id link) {
    const logged_instruction *const first[] = {current(self, 0), current(self, 1)};
    size_t ends[2];
    find_meeting(self, ends);
    for (int side = 0; side < 2; side++) {
        for (; self->at[side] < ends[side]; self->at[side]++) {
            const logged_instruction *each = current(self, side);
            write_alone(self, side, &each->operands[0], link);
            write_alone(self, side, &each->operands[1], link);
            set_vectors(self, each, link);
            if (side == 1) {
                note_read(self, &each->operands[0], link);
            }
        }
    }
    const logged_instruction *const met[] = {current(self, 0), current(self, 1)};
    for (unsigned i = 0; i < LOGGED_REGISTERS && ends[1] < self->logs[1].count; i++) {
        self->registers[i] = has_changed(first, met, i) ? link : self->registers[i];
    }
    self->flags = link;
}

flow flow_follow(const instruction_log logs[2]) {
    static follower self;
    self = (follower){.logs = logs};
    while (self.found.links.count <= UNKNOWN_LINK) {
        add_link(&self, (flow_link){.kind = FLOW_UNKNOWN});
    }
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < logs[side].count; i++) {
            word_map_set(&self.last_runs[side], logs[side].items[i].code, i + 1);
        }
    }
    bool start_together =
        logs[0].count && logs[1].count && logs[0].items->code == logs[1].items->code;
    while (start_together && self.at[0] + 1 < logs[0].count && self.at[1] + 1 < logs[1].count) {
        flow_link_id link = follow_both(&self);
        if (current(&self, 0)->code != current(&self, 1)->code) {
            follow_apart(&self, link ? link : UNKNOWN_LINK);
        }
    }
    return self.found;
}

// Logs one step in both runs, and picks the chain of differences that ends in the game's state.
#include "diagnose/address_probe.h"
#include "game/save_buffer.h"
#include "graph/compare.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_INSTRUCTIONS = 400 * 1000,
    MAX_NAMED_BYTES = 2000,
};

// An experiment has its process to itself, and plays one run at a time.
static struct {
    instruction_log logs[2];
    graph_types *types;
    graph *control_state;
} self;

static traced_step *step_of(const runner *run) {
    return ((address_probe *)run->setup->probe)->step;
}

// ---- The end of the chain

static bool is_explained(const flow *found, const flow_byte *byte) {
    return byte->values[0] != byte->values[1] && byte->link &&
           flow_origin(found, byte->link)->kind != FLOW_UNKNOWN;
}

// An ECS game's components lie in the runtime's memory.
static bool is_state(uint64_t position) {
    return position - SAVE_BUFFER_ADDRESS < RTK_MAX_SAVE_BYTES ||
           kind_of_position(position) == POSITION_RUNTIME;
}

// A difference that begins only as the state is
// saved is the least likely to matter, so the oldest is taken.
static flow_link_id find_end_at(const flow *found, uint64_t target) {
    flow_link_id best = 0;
    for (size_t i = 0; i < found->bytes.count; i++) {
        const flow_byte *each = &found->bytes.items[i];
        bool is_wanted = target ? each->position == target : is_state(each->position);
        if (is_wanted && is_explained(found, each) &&
            (!best || flow_origin(found, each->link) < flow_origin(found, best))) {
            best = each->link;
        }
    }
    return best;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

// A lockstep game has no save, and all that its instance leads to is state, but for the order in
// which containers keep addresses.
static flow_link_id find_end_in_memory(const runner *run, const flow *found) {
    graph_roots roots = roots_of_run(run);
    roots.is_instance_only = run->result->is_lockstep;
    graph_memory *memory = graph_memory_open(self.types, run->box);
    graph *state = graph_walk(memory, &roots);
    flow_link_id first = 0;
    for (size_t i = 0, named = 0; i < found->bytes.count && named < MAX_NAMED_BYTES; i++) {
        const flow_byte *each = &found->bytes.items[i];
        if (!is_explained(found, each) || !graph_position_of(state, each->address).node) {
            continue;
        }
        graph_name name = graph_name_of(state, each->address);
        named++;
        if (run->common->field && ends_with(name.path, run->common->field)) {
            return each->link;
        }
        uint64_t word = graph_read_number(memory, each->address & ~(uintptr_t)7, sizeof word);
        if (!first && !name.is_internal && !graph_address_in(memory, word)) {
            first = each->link;
        }
    }
    return run->result->is_lockstep ? first : 0;
}

// ---- Its points

static void add_point(traced_step *step, const flow_link *link) {
    const logged_instruction *at = &self.logs[1].items[link->index];
    bool is_read = link->kind == FLOW_EARLIER || link->kind == FLOW_READ;
    // The C library has no lines, so its use of an address is put down to the code that called it.
    if (!is_read || kind_of_position(at->code) == POSITION_IMAGE || step->count == 0) {
        step->points[step->count++] = (traced_point){link->kind, at->number, link->addresses[1],
                                                     .holds_address = link->holds_address};
    }
}

static bool is_same_block(uint64_t position, uint64_t other) {
    return kind_of_position(position) == POSITION_BLOCK && position >> 32 == other >> 32;
}

// No global leads to the items of a local container. The pointers by which the game came to one
// lead back to the variable.
static void add_holders(traced_step *step, const flow_link *link) {
    uint64_t block = link->position;
    size_t first = step->count;
    for (size_t i = link->index; i-- > 0 && step->count < MAX_POINTS;) {
        const logged_instruction *each = &self.logs[1].items[i];
        const logged_operand *read = &each->operands[0];
        if (!read->reads || !is_same_block(read->word, block) ||
            kind_of_position(each->code) != POSITION_IMAGE) {
            continue;
        }
        bool is_new = kind_of_position(read->position) == POSITION_STACK;
        for (size_t j = first; j < step->count; j++) {
            is_new &= step->points[j].address != read->address;
        }
        if (is_new) {
            step->points[step->count++] =
                (traced_point){FLOW_READ, each->number, read->address, true, .is_holder = true};
        }
        block = kind_of_position(read->position) == POSITION_BLOCK ? read->position : block;
    }
}

static void add_chain(traced_step *step, const flow *found, flow_link_id end) {
    ARRAY_OF(flow_link) chain = {0};
    const flow_link *last_on_heap = NULL;
    for (flow_link_id id = end; id; id = found->links.items[id].parent) {
        const flow_link *link = &found->links.items[id];
        // This table was only searched for a key that differed.
        if (link->kind == FLOW_EARLIER && link->parent) {
            continue;
        }
        bool is_on_heap = kind_of_position(link->position) == POSITION_BLOCK;
        last_on_heap = !last_on_heap && is_on_heap && link->holds_address ? link : last_on_heap;
        // Numbers that pass through the stack are too many, and tell nothing of a container.
        if (!link->parent || link->holds_address ||
            kind_of_position(link->position) != POSITION_STACK) {
            *ARRAY_PUSH(&chain) = *link;
        }
    }
    for (size_t i = chain.count; i-- > 0;) {
        if (i < MAX_CHAIN_ENDS || chain.count - i <= MAX_CHAIN_ENDS) {
            add_point(step, &chain.items[i]);
        }
    }
    if (last_on_heap) {
        add_holders(step, last_on_heap);
    }
    step->earlier = *flow_origin(found, end);
    free(chain.items);
}

// ---- A step that is too long to log

static void list_reordered(const runner *run, traced_step *step) {
    graph_roots roots = roots_of_run(run);
    graph *state = graph_walk(graph_memory_snapshot(self.types, run->box), &roots);
    if (!run->control || !self.control_state) {
        self.control_state = state;
        return;
    }
    graph_comparison *both = graph_compare(self.control_state, state, (graph_compare_options){0});
    size_t count = 0;
    for (graph_difference_id id = 1; id < graph_difference_count(both); id++) {
        if (graph_get_difference(both, id)->kind == GRAPH_ORDER && count < MAX_REORDERED) {
            FORMAT_INTO(step->reordered[count], "%s", graph_describe_difference(both, id).path);
            count++;
        }
    }
    graph_comparison_free(both);
}

// ---- The instrument

static void start_log(const runner *run) {
    traced_step *step = step_of(run);
    rtk_step_kind kind = run->step->kind;
    if (!step->number && run->is_own && run->step->tick == run->setup->tick &&
        (kind == RTK_STEP_TICK || kind == RTK_STEP_START)) {
        step->number = run->step_number;
    }
    if (run->step_number != step->number) {
        return;
    }
    // Unwinding the stack at each allocation would use up the instructions.
    sandbox_trace_allocations(false);
    if (!step->is_too_long) {
        sandbox_start_log(run->box, MAX_INSTRUCTIONS, NULL, NULL);
    }
}

static void follow_log(const runner *run) {
    traced_step *step = step_of(run);
    if (run->step_number != step->number) {
        return;
    }
    self.logs[run->control != NULL] = sandbox_stop_log();
    sandbox_trace_allocations(true);
    self.types = self.types ? self.types : graph_types_open();
    step->is_too_long |= !self.logs[run->control != NULL].is_complete;
    if (step->is_too_long && !step->target) {
        list_reordered(run, step);
    } else if (!step->is_too_long && run->control) {
        static flow found;
        found = flow_follow(self.logs);
        flow_link_id end = find_end_at(&found, step->target);
        end = end || step->target ? end : find_end_in_memory(run, &found);
        if (end) {
            add_chain(step, &found, end);
        }
    }
}

static void stop_log(const runner *run) {
    (void)run;
    sandbox_stop_log();
}

const instrument chain_instrument = {moved_blocks_repeat, start_log, follow_log, stop_log};

// Compares what a script's calls of built-in functions give in the two runs, and pins some of them.
#include "base/digest.h"
#include "base/word_map.h"
#include "diagnose/script_probe.h"

#include <stdlib.h>

typedef struct differing_call {
    uint64_t key, round, step_number;
    vm_call call;
} differing_call;

// An experiment has its process to itself, and plays one run at a time.
static struct {
    const runner *run;
    const vm_language *language;
    uint64_t round;      // 1 for `create`, more for a tick, and 0 for a step that isn't compared
    word_map counts;     // of each line's calls in this step
    word_map results;    // of the control, by line, round, count and arguments
    word_map last_steps; // of each round, as the suspect may run it again
    ARRAY_OF(differing_call) differing;
} self;

static void compare_call(const vm_call *call, uint64_t key, uint64_t occasion) {
    uint64_t asked = digest_number(occasion, call->arguments), result = call->result | 1;
    uint64_t expected = word_map_get(&self.results, asked);
    if (!self.run->control) {
        word_map_set(&self.results, asked, result);
    } else if (expected && expected != result) {
        *ARRAY_PUSH(&self.differing) =
            (differing_call){key, self.round, self.run->step_number, *call};
    }
}

static void name_table(script_suspect *suspect) {
    vm_state state = self.language->read();
    const vm_slot *holder = state.objects.items[state.subject].parent;
    if (holder) {
        vm_format_path(&state, holder->owner, &holder->key, suspect->name, sizeof suspect->name);
    }
}

static bool take_call(void *context, const vm_call *call, uint64_t *number) {
    script_probe *probe = context;
    uint64_t key = digest_text(digest_text(0, call->function), call->place);
    uint64_t count = word_map_get(&self.counts, key) + 1;
    word_map_set(&self.counts, key, count);
    uint64_t occasion = digest_number(digest_number(key, self.round), count);
    *number = call->kind == VM_CALL_CLOCK ? count : occasion;
    if (probe->task == SCRIPT_LIST && self.round) {
        compare_call(call, key, occasion);
    }
    bool is_chosen = probe->task != SCRIPT_LIST && script_probe_is_chosen(probe, key);
    script_suspect *first = &probe->suspects[probe->first];
    if (is_chosen && probe->task == SCRIPT_DESCRIBE && call->arguments == first->call.arguments &&
        !*first->name) {
        name_table(first);
    }
    return is_chosen;
}

static void ignore(const runner *run) {
    (void)run;
}

// A machine that joins creates its instance as it loads a world.
static void before_step(const runner *run) {
    static vm_watcher watcher;
    watcher = (vm_watcher){take_call, .context = run->setup->probe};
    self.run = run;
    self.language = script_probe_attach(run, &watcher);
    rtk_step_kind kind = run->step->kind;
    self.round = !run->is_own                                       ? 0
                 : kind == RTK_STEP_TICK                            ? 2 + (uint64_t)run->step->tick
                 : kind == RTK_STEP_START || kind == RTK_STEP_WORLD ? 1
                                                                    : 0;
    word_map_set(&self.last_steps, self.round, run->step_number);
    free(self.counts.entries);
    self.counts = (word_map){0};
}

static void list_suspects(const runner *run) {
    script_probe *probe = run->setup->probe;
    word_map listed = {0};
    script_probe_detach(run);
    for (size_t i = 0; i < self.differing.count && probe->count < MAX_SCRIPT_SUSPECTS; i++) {
        const differing_call *each = &self.differing.items[i];
        if (word_map_get(&self.last_steps, each->round) == each->step_number &&
            !word_map_get(&listed, each->key)) {
            word_map_set(&listed, each->key, 1);
            probe->suspects[probe->count++] = (script_suspect){each->key, .call = each->call};
        }
    }
    free(listed.entries);
}

const instrument script_call_instrument = {ignore, before_step, ignore, list_suspects};

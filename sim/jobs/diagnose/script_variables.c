// Compares the variables of two runs' scripts before a tick, copies some from the control to the
// suspect, and finds the line that wrote one.
#include "diagnose/script_probe.h"

#include <string.h>

enum {
    MAX_COPIED_DEPTH = 16,
    MAX_WATCHED_LINES = 20 * 1000 * 1000,
};

// An experiment has its process to itself, and plays one run at a time.
static struct {
    const runner *run;
    script_probe *probe;
    const vm_language *language;
    vm_state states[2];
    vm_comparison both;

    uint64_t value, line_count;
    char latest_write[VM_PLACE_BYTES];
} self;

// ---- Copying

static void copy_slot(vm_object_id owner, const vm_slot *slot, int depth);

// Turns one of the control's values into the suspect's. False for a function that it lacks.
static bool translate(vm_value *value, vm_object_id neighbour, int depth) {
    if (value->type != VM_OBJECT) {
        return value->type != VM_POINTER;
    }
    const vm_object *object = &self.states[0].objects.items[value->bits];
    vm_object_id *counterpart = &self.both.counterparts[0][value->bits];
    if (!*counterpart && object->is_table && depth < MAX_COPIED_DEPTH) {
        *counterpart = self.language->add_table(neighbour);
        for (size_t i = 0; i < object->slot_count; i++) {
            copy_slot(*counterpart, &self.states[0].slots.items[object->first_slot + i], depth + 1);
        }
    }
    value->bits = *counterpart;
    return *counterpart;
}

static void copy_slot(vm_object_id owner, const vm_slot *slot, int depth) {
    vm_value key = slot->key, value = slot->value;
    if (translate(&key, owner, depth) && translate(&value, owner, depth)) {
        self.language->write(owner, &key, &value);
    }
}

static void take_difference(const vm_difference *found) {
    script_probe *probe = self.probe;
    int side = found->slots[0] == NULL;
    const vm_state *state = &self.states[side];
    const vm_slot *slot = found->slots[side];
    uint64_t key = vm_path_digest(state, slot->owner, &slot->key);
    if (probe->task == SCRIPT_LIST && probe->count < MAX_SCRIPT_SUSPECTS) {
        script_suspect *added = &probe->suspects[probe->count++];
        *added = (script_suspect){key, .path = vm_path_of(state, slot->owner, &slot->key)};
        vm_format_path(state, slot->owner, &slot->key, added->name, sizeof added->name);
    } else if (probe->task == SCRIPT_EQUALIZE && script_probe_is_chosen(probe, key)) {
        if (found->slots[0]) {
            copy_slot(found->owners[1], slot, 0);
        } else {
            self.language->write(slot->owner, &slot->key, &(vm_value){.type = VM_NIL});
        }
    }
}

// After a rollback the suspect runs the tick again, and the last list stands.
static void compare_states(void *unused) {
    (void)unused;
    self.states[self.run->control != NULL] = self.language->read();
    if (!self.run->control || !self.states[0].objects.count) {
        return;
    }
    self.both = vm_compare(&self.states[0], &self.states[1]);
    self.probe->count = self.probe->task == SCRIPT_LIST ? 0 : self.probe->count;
    for (size_t i = 0; i < self.both.differences.count; i++) {
        take_difference(&self.both.differences.items[i]);
    }
}

// ---- The line that wrote a variable

// Initializing or loading it says little about the cause if a tick or a frame changes it too.
static void note_line(void *unused, const char *place) {
    (void)unused;
    if (self.line_count++ > MAX_WATCHED_LINES) {
        *self.latest_write = '\0';
        return;
    }
    uint64_t value = self.language->digest_at(&self.probe->suspects[self.probe->first].path);
    rtk_step_kind kind = self.run->step->kind;
    if (value != self.value && (kind == RTK_STEP_TICK || kind == RTK_STEP_FRAME)) {
        FORMAT_INTO(self.latest_write, "%s", place);
    }
    self.value = value;
}

static void note_value(void *unused) {
    (void)unused;
    self.value = self.language->digest_at(&self.probe->suspects[self.probe->first].path);
}

// ---- The instrument

static void open_run(const runner *run) {
    self.run = run;
    self.probe = run->setup->probe;
    self.line_count = 0;
    *self.latest_write = '\0';
}

static void before_step(const runner *run) {
    static const vm_watcher of_nothing = {0}, of_lines = {.line_ran = note_line};
    bool describes = self.probe->task == SCRIPT_DESCRIBE;
    self.language = script_probe_attach(run, describes ? &of_lines : &of_nothing);
    bool is_failing_tick =
        run->is_own && run->step->kind == RTK_STEP_TICK && run->step->tick == run->setup->tick;
    if (self.language && (describes || is_failing_tick)) {
        sandbox_call(run->box, describes ? note_value : compare_states, NULL);
    }
    // The control's line stands unless the suspect has its own.
    if (is_failing_tick && *self.latest_write) {
        memcpy(self.probe->written_at, self.latest_write, sizeof self.latest_write);
    }
}

static void ignore(const runner *run) {
    (void)run;
}

const instrument script_variable_instrument = {open_run, before_step, ignore, script_probe_detach};

// Reads and writes a variable by its locator, and finds the code that changes it.
#include "diagnose/runner.h"
#include "sandbox/modules.h"
#include "sandbox/watch.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_WRITERS = 3
};

// NULL unless the bytes lie among the globals or in one live block.
static void *state_at(const runner *run, uintptr_t address, size_t size) {
    sandbox_blocks blocks = sandbox_get_blocks(run->box);
    const sandbox_block *block = sandbox_block_at(&blocks, address);
    bool exists = block ? block->is_live && size <= block->start + block->size - address
                        : sandbox_is_variable_memory(run->box, (sandbox_span){address, size});
    return exists ? (void *)address : NULL; // NOLINT(performance-no-int-to-ptr)
}

static void *address_of(const runner *run, const variable_locator *variable) {
    const adapter_copy *adapter = replay_copy(run->play)->adapter;
    uintptr_t address = variable->is_in_instance
                            ? (uintptr_t)adapter_instance(adapter) + variable->start
                            : sandbox_global_address(run->box, variable->start);
    for (size_t i = variable->pointer_count; i-- > 0;) {
        const void *slot = state_at(run, address, sizeof address);
        if (!slot) {
            return NULL;
        }
        sandbox_copy_memory(&address, slot, sizeof address);
        address += variable->offsets[i];
    }
    return state_at(run, address, variable->size);
}

char *variables_read(const runner *run, const variable_locator *variable) {
    const void *memory = address_of(run, variable);
    char *value = memory ? must_allocate(variable->size, 1) : NULL;
    if (value) {
        sandbox_copy_memory(value, memory, variable->size);
    }
    return value;
}

void variables_write(const runner *run, const variable_locator *variable, const char *value) {
    void *memory = value ? address_of(run, variable) : NULL;
    if (memory) {
        sandbox_copy_memory(memory, value, variable->size);
    }
}

// ---- Which code writes a variable

void variables_observe(runner *run) {
    if (!run->setup->watched) {
        return;
    }
    char *value = variables_read(run, run->setup->watched), *before = run->watched_value;
    bool has_changed = value && before && memcmp(value, before, run->setup->watched->size) != 0;
    free(before);
    run->watched_value = value;
    for (size_t i = 0; has_changed && i < run->writers.count; i++) {
        has_changed = strcmp(run->writers.items[i], running_code(run)) != 0;
    }
    if (has_changed) {
        *ARRAY_PUSH(&run->writers) = must_copy(running_code(run));
    }
}

// Initializing or loading a variable says little about the cause if other code changes it too.
static bool is_routine(const char *code) {
    return strcmp(code, "create") == 0 || strcmp(code, "load") == 0 || strcmp(code, "destroy") == 0;
}

static bool is_informative(const char *code) {
    return !is_routine(code);
}

// Writes such as "Steer and frame", and returns how many it names.
static size_t list_writers(const runner *suspect, bool (*is_wanted)(const char *), char *text) {
    const char *names[NAMED_WRITERS];
    size_t count = 0;
    for (int i = 0; i < 2; i++) {
        const runner *run = i ? suspect : suspect->control;
        for (size_t j = 0; j < run->writers.count && count < NAMED_WRITERS; j++) {
            bool is_new = is_wanted(run->writers.items[j]);
            for (size_t k = 0; k < count; k++) {
                is_new = is_new && strcmp(names[k], run->writers.items[j]) != 0;
            }
            names[count] = run->writers.items[j];
            count += is_new;
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(text);
        const char *joint = i == 0 ? "" : i + 1 < count ? ", " : " and ";
        format_into(text + used, NAME_TEXT_BYTES - used, "%s%s", joint, names[i]);
    }
    return count;
}

void variables_conclude(const runner *suspect) {
    experiment_result *result = suspect->result;
    size_t count = list_writers(suspect, is_informative, result->writers);
    result->writer_count = count ? count : list_writers(suspect, is_routine, result->writers);
    if (result->is_adapter) {
        result->callback_writer_count =
            list_writers(suspect, is_read_callback, result->callback_writers);
    }
}

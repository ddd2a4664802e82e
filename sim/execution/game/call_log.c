// Keeps the calls of each copy, and compares the hashes that follow them.
#include "game/call_log.h"

#include <stdlib.h>
#include <string.h>

static const char *keep_text(string_list *owner, const char *text) {
    return *ARRAY_PUSH(owner) = must_copy(text);
}

static void keep_options(call_log *log, const run_options *given) {
    for (size_t i = 0; i < given->setting_count; i++) {
        game_setting setting = {.key = keep_text(&log->setting_texts, given->settings[i].key)};
        setting.value = keep_text(&log->setting_texts, given->settings[i].value);
        *ARRAY_PUSH(&log->settings) = setting;
    }
    for (size_t i = 0; i < given->ignored_count; i++) {
        keep_text(&log->ignored, given->ignored[i]);
    }
    log->options = (run_options){.seed = given->seed,
                                 .settings = log->settings.items,
                                 .setting_count = log->settings.count,
                                 .timeout_us = given->timeout_us,
                                 .players = given->players,
                                 .ignored = (const char *const *)log->ignored.items,
                                 .ignored_count = log->ignored.count};
}

logged_copy *call_log_add_copy(call_log *log, sandbox_image *image, const run_options *options,
                               const sandbox_environment *environment, size_t input_bytes) {
    if (!log->image) {
        log->image = image;
        keep_options(log, options);
    }
    logged_copy *copy = must_allocate(1, sizeof *copy);
    *copy = (logged_copy){.environment = *environment, .input_bytes = input_bytes};
    *ARRAY_PUSH(&log->copies) = copy;
    return copy;
}

void call_log_add(call_log *log, logged_copy *copy, logged_call call, const void *inputs) {
    if (call.kind == CALL_CREATE) {
        logged_instance *created = must_allocate(1, sizeof *created);
        *created = (logged_instance){copy, copy->instances.count, .seed = call.number};
        *ARRAY_PUSH(&copy->instances) = created;
        *ARRAY_PUSH(&log->instances) = created;
    }
    logged_instance *instance = copy->instances.items[copy->instances.count - 1];
    *ARRAY_PUSH(&instance->calls) = call;
    instance->last_age += call.kind == CALL_ADVANCE;
    if (call.kind == CALL_ADVANCE && copy->input_bytes) {
        size_t used = instance->inputs.size;
        byte_buffer_resize(&instance->inputs, used + copy->input_bytes);
        memcpy(instance->inputs.data + used, inputs, copy->input_bytes);
    }
}

void call_log_clear(call_log *log) {
    for (size_t i = 0; i < log->instances.count; i++) {
        free(log->instances.items[i]->calls.items);
        free(log->instances.items[i]->inputs.data);
        free(log->instances.items[i]);
    }
    for (size_t i = 0; i < log->copies.count; i++) {
        free((void *)log->copies.items[i]->instances.items);
        for (size_t j = 0; j < log->copies.items[i]->players.count; j++) {
            free(log->copies.items[i]->players.items[j]);
        }
        free((void *)log->copies.items[i]->players.items);
        free(log->copies.items[i]);
    }
    free((void *)log->instances.items);
    free((void *)log->copies.items);
    free(log->settings.items);
    string_list_clear(&log->ignored);
    string_list_clear(&log->setting_texts);
    *log = (call_log){0};
}

// NULL after the instance's last tick.
static const logged_call *next_tick(const logged_instance *instance, const logged_call *call) {
    const logged_call *end = instance->calls.items + instance->calls.count;
    while (++call < end && call->kind != CALL_ADVANCE) {
    }
    return call < end ? call : NULL;
}

size_t call_log_last_shared_age(const logged_instance *left, const logged_instance *right) {
    size_t same_bytes = next_difference(left->inputs, right->inputs, 0), age = 0;
    const logged_call *a = left->calls.items, *b = right->calls.items;
    while ((a = next_tick(left, a)) && (b = next_tick(right, b)) && a->number == b->number &&
           (age + 1) * left->copy->input_bytes <= same_bytes) {
        age++;
    }
    return age;
}

// SIZE_MAX if they agree for as long as they have the same inputs.
static size_t age_of_difference(const logged_instance *left, const logged_instance *right) {
    size_t last_age = call_log_last_shared_age(left, right), onset = SIZE_MAX;
    const logged_call *a = left->calls.items, *b = right->calls.items;
    for (size_t age = 0; left->seed == right->seed && age <= last_age; age++) {
        onset = a->state_hash == b->state_hash ? SIZE_MAX : onset < age ? onset : age;
        // No one sees a difference that ends as a machine catches up, such as a flag that mutes
        // sounds.
        if (onset != SIZE_MAX && !a->is_replay && !b->is_replay) {
            return onset;
        }
        a = next_tick(left, a);
        b = next_tick(right, b);
    }
    return SIZE_MAX;
}

// The instance that ran furthest with this one's seed. The earliest wins a tie, as a server does.
static const logged_instance *longest_with_seed(const call_log *log, uint64_t seed) {
    const logged_instance *longest = NULL;
    for (size_t i = 0; i < log->instances.count; i++) {
        const logged_instance *each = log->instances.items[i];
        if (each->seed == seed && (!longest || each->last_age > longest->last_age)) {
            longest = each;
        }
    }
    return longest;
}

static void keep_if_earlier(logged_difference *first, const logged_instance *left,
                            const logged_instance *right) {
    size_t age = left == right ? SIZE_MAX : age_of_difference(left, right);
    if (age < first->age) {
        *first = (logged_difference){{left, right}, age};
    }
}

// Two matches may share a seed, so each instance is also compared with the latest before it.
logged_difference call_log_first_difference(const call_log *log) {
    logged_difference first = {.age = SIZE_MAX};
    for (size_t i = 0; i < log->instances.count; i++) {
        const logged_instance *each = log->instances.items[i];
        keep_if_earlier(&first, longest_with_seed(log, each->seed), each);
        keep_if_earlier(&first, log->instances.items[i ? i - 1 : 0], each);
    }
    return first;
}

bool call_log_never_changed(const call_log *log) {
    bool has_tick = false;
    for (size_t i = 0; i < log->instances.count; i++) {
        const logged_instance *each = log->instances.items[i];
        for (const logged_call *call = each->calls.items; (call = next_tick(each, call));) {
            has_tick = true;
            if (call->state_hash != each->calls.items->state_hash) {
                return false;
            }
        }
    }
    return has_tick;
}

bool call_log_has_changing_checksum(const call_log *log) {
    for (size_t i = 0; i < log->instances.count; i++) {
        const logged_instance *each = log->instances.items[i];
        const logged_call *latest[CALL_DESTROY + 1] = {0};
        for (size_t j = 0; j < each->calls.count; j++) {
            const logged_call *call = &each->calls.items[j], *before = latest[call->kind];
            latest[call->kind] = call;
            if ((call->kind == CALL_HASH || call->kind == CALL_DESCRIBE) && before &&
                before->number != call->number) {
                return true;
            }
        }
    }
    return false;
}

bool call_log_has_call(const call_log *log, call_kind kind) {
    const logged_instance *first = log->instances.items[0];
    for (size_t i = 0; i < first->calls.count; i++) {
        if (first->calls.items[i].kind == kind) {
            return true;
        }
    }
    return false;
}

bool call_log_has_input(const call_log *log) {
    for (size_t i = 0; i < log->instances.count; i++) {
        if (next_nonzero(log->instances.items[i]->inputs, 0) != SIZE_MAX) {
            return true;
        }
    }
    return false;
}

// Reads a game's adapter from its sandbox, validates it, and checks that the game starts.
#include "base/suggest.h"
#include "game/adapter_internal.h"
#include "game/game_layout.h"
#include "game/lockstep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_BYTES = 1024,
    KNOWN_FLAGS = RTK_FIXED_ROSTER | RTK_LOCAL_SAVES,
};

bool adapter_is_in(const sandbox *box) {
    return sandbox_function(box, "retick_adapter") != NULL;
}

typedef struct entry_call {
    game_arguments *arguments;
    bool has_adapter;
    char name[NAME_BYTES], state_type[NAME_BYTES];
} entry_call;

// Everything is read within the call, so that a bad pointer crashes the game and not the harness.
static void enter(void *argument) {
    entry_call *call = argument;
    const rtk_adapter *original =
        ((const rtk_adapter *(*)(void))sandbox_function(sandbox_current(), "retick_adapter"))();
    call->has_adapter = original != NULL;
    rtk_adapter *own_copy = &call->arguments->game;
    if (original) {
        memcpy(own_copy, original,
               original->struct_size < sizeof *own_copy ? original->struct_size : sizeof *own_copy);
    }
    snprintf(call->name, NAME_BYTES, "%s", own_copy->name ? own_copy->name : "");
    snprintf(call->state_type, NAME_BYTES, "%s", own_copy->state_type ? own_copy->state_type : "");
}

static game_arguments *make_arguments(sandbox *box, const run_options *options) {
    size_t size = sizeof(game_arguments);
    for (size_t i = 0; i < options->setting_count; i++) {
        size += strlen(options->settings[i].value) + 1;
    }
    game_arguments *made =
        memset(must_have(sandbox_alloc(box, size, _Alignof(game_arguments))), 0, size);
    char *next = made->settings;
    for (size_t i = 0; i < options->setting_count; i++) {
        next = stpcpy(next, options->settings[i].value) + 1;
    }
    return made;
}

static char *with_subject(const char *subject, const char *name, char *problem) {
    char *text = must_format("%s \"%s\": %s", subject, name, problem);
    free(problem);
    return text;
}

// With `describe`, an entry names a described field, and the same field of the save if it can.
static char *read_entry(adapter_copy *copy, const char *entry) {
    char *problem = mask_add(&copy->ignored, entry, copy->layout);
    if (!copy->arguments->game.describe || mask_entry_is_automatic(entry)) {
        return problem;
    }
    bool is_in_save = !problem;
    free(problem);
    copy->describe_only_field = is_in_save ? copy->describe_only_field : entry;
    problem = mask_add_described(&copy->ignored, entry);
    copy->ignored.paths.items[copy->ignored.paths.count - 1].has_covered = is_in_save;
    return problem;
}

// An entry of the user's names a field of the memory, a described field, or both.
static char *read_lockstep_entry(adapter_copy *copy, const char *entry) {
    char *problem = state_rules_add(lockstep_rules(copy->lockstep), entry);
    bool is_described = copy->arguments->game.describe && !mask_entry_is_automatic(entry);
    return problem || !is_described ? problem : mask_add_described(&copy->ignored, entry);
}

static char *read_ignored(adapter_copy *copy) {
    for (size_t i = 0; i < copy->options->ignored_count; i++) {
        const char *entry = copy->options->ignored[i];
        char *problem = mask_bypassed_callback(&entry, 1) ? NULL
                        : copy->lockstep                  ? read_lockstep_entry(copy, entry)
                                                          : read_entry(copy, entry);
        if (problem) {
            return with_subject("can't ignore", entry, problem);
        }
    }
    return NULL;
}

// Returns what is wrong with the adapter, or NULL. The runtime checks the rest.
static char *take_adapter(adapter_copy *copy, const entry_call *call) {
    const rtk_adapter *game = &copy->arguments->game;
    if (!call->has_adapter) {
        return must_copy("the game's retick_adapter returned NULL");
    }
    if (game->struct_size < offsetof(rtk_adapter, hash)) {
        return must_copy("the adapter needs .struct_size = sizeof(rtk_adapter)");
    }
    if (game->flags & ~(uint32_t)KNOWN_FLAGS) {
        return must_format("the adapter has the flags 0x%x, which this Retick doesn't know",
                           game->flags & ~(uint32_t)KNOWN_FLAGS);
    }
    copy->name = *call->name ? must_copy(call->name) : NULL;
    wrapper_fill(copy);
    char *problem = NULL;
    if (!game->save && !game->load) {
        problem = lockstep_open(copy, call->state_type);
    } else if (*call->state_type) {
        copy->layout = layout_find(copy->image, call->state_type, &problem);
    }
    return problem ? with_subject("the adapter's state_type", call->state_type, problem)
                   : read_ignored(copy);
}

adapter_copy *adapter_open(sandbox_image *image, sandbox *box, const run_options *options,
                           char **error) {
    adapter_copy *copy = must_allocate(1, sizeof *copy);
    *copy = (adapter_copy){
        .image = image,
        .box = box,
        .options = options,
        .arguments = make_arguments(box, options),
        .tracker = options->save_changers ? tracker_create(options->save_changers) : NULL};
    sandbox_lift_alloc_limit(box); // the runtime keeps many saves, which is not the game's doing
    adapter_register(box, copy);
    entry_call call = {.arguments = copy->arguments};
    bool faulted = sandbox_call(box, enter, &call) != NULL;
    *error = faulted ? NULL : take_adapter(copy, &call);
    if (faulted || *error) {
        adapter_close(copy);
        return NULL;
    }
    return copy;
}

void adapter_close(adapter_copy *copy) {
    if (!copy) {
        return;
    }
    adapter_register(copy->box, NULL);
    lockstep_close(copy->lockstep);
    string_list_clear(&copy->asked);
    mask_clear(&copy->ignored);
    tracker_destroy(copy->tracker);
    free(copy->tracked.data);
    free(copy->undelivered.data);
    free(copy->foreign.items);
    free(copy->path_lengths.items);
    free(copy->compared.data);
    free(copy->fault_message);
    free(copy->lossy.field);
    free(copy->lossy.message);
    free(copy->lossy.detail);
    free(copy->name);
    free(copy);
}

void adapter_prepare_build(adapter_copy *copy, rtk_build_desc *desc) {
    desc->declare = NULL;
    desc->adapter = &copy->wrapper;
    desc->players = copy->options->players;
    desc->save_reader = copy->lockstep ? &lockstep_reader : &save_reader;
    desc->save_reader_context = copy;
}

adapter_info adapter_get_info(const adapter_copy *copy) {
    return (adapter_info){.environment = sandbox_get_environment(copy->box),
                          .layout = copy->layout,
                          .match_seed = copy->arguments->setup.seed,
                          .uses_hash = copy->wrapper.hash != NULL,
                          .uses_describe = copy->wrapper.describe != NULL,
                          .describe_only_field = copy->describe_only_field};
}

void *adapter_instance(const adapter_copy *copy) {
    return copy->is_alive ? copy->instance : NULL;
}

uint32_t adapter_saves_in(const adapter_copy *copy, size_t size_bytes, uint32_t most) {
    size_t count = copy && copy->save_capacity ? size_bytes / copy->save_capacity : SIZE_MAX;
    return count >= most ? most : count ? (uint32_t)count : 1;
}

bool adapter_compares_saves(const adapter_copy *copy) {
    return copy->lockstep || (!copy->wrapper.hash && !copy->wrapper.describe);
}

// Only the first machine is asked, as it has seen the most.
static void warn_of_unused_entries(const adapter_copy *copy, outcome *result) {
    const mask *given = &lockstep_rules(copy->lockstep)->given;
    for (size_t i = 0; sandbox_get_environment(copy->box)->slot == 0 && i < given->paths.count;
         i++) {
        if (!given->paths.items[i].has_covered &&
            !(copy->ignored.paths.count && copy->ignored.paths.items[i].has_covered)) {
            outcome_warn(result, "the game's state never had the ignored field \"%s\"",
                         given->paths.items[i].pattern);
        }
    }
}

void adapter_warn(const adapter_copy *copy, outcome *result) {
    if (copy->lockstep) {
        warn_of_unused_entries(copy, result);
        return;
    }
    if (copy->has_short_save) {
        outcome_warn(
            result,
            "a save is smaller than the adapter's state_type, so findings may name the wrong "
            "fields. The state_type must be the type of the bytes that `save` writes");
    }
    for (size_t i = 0; copy->visitor && i < copy->ignored.paths.count; i++) {
        if (!copy->ignored.paths.items[i].has_covered) {
            outcome_warn(result, "the game's `describe` never reported the ignored field \"%s\"",
                         copy->ignored.paths.items[i].pattern);
        }
    }
}

// ---- Starting

static void run_create(void *argument) {
    const rtk_setup *setup = argument;
    running_adapter()->wrapper.create(setup);
}

bool adapter_create_standalone(adapter_copy *copy, uint64_t seed) {
    uint32_t players = copy->options->players;
    rtk_setup setup = {sizeof setup, seed, players ? players : copy->wrapper.max_players, NULL};
    return !sandbox_call(copy->box, run_create, &setup) && copy->is_alive;
}

void adapter_set_players(adapter_copy *copy, const adapter_players *players) {
    copy->players = players;
}

// A game may ask for an option long after `create`, so it is enough that its binary has the name.
static bool may_use_option(const adapter_copy *copy, const char *key) {
    return string_list_has(&copy->asked, key) || sandbox_image_has_constant(copy->image, key);
}

bool adapter_try_start(adapter_copy *copy, char **error) {
    lockstep_skip_hashing(copy);
    bool started = adapter_create_standalone(copy, copy->options->seed);
    if (sandbox_last_fault(copy->box)) {
        return true;
    }
    if (!started) {
        const char *output = sandbox_output(copy->box, NULL);
        size_t length = strlen(output);
        *error = must_format("the game can't start: its `create` returned NULL%s%.*s",
                             length ? ". It printed:\n" : "",
                             (int)(length - (length && output[length - 1] == '\n')), output);
        return false;
    }
    for (size_t i = 0; i < copy->options->setting_count; i++) {
        const char *key = copy->options->settings[i].key;
        if (!may_use_option(copy, key)) {
            *error = suggest_name("game option", key, (const char *const *)copy->asked.items,
                                  copy->asked.count);
            return false;
        }
    }
    return true;
}

// Builds a game inside a fresh sandbox, with the run's settings as its options.
#include "game/game_copy.h"

#include "base/heartbeat.h"
#include "base/suggest.h"
#include "game/field_tables.h"
#include "game/ignored.h"
#include "game/slots.h"
#include "game/undeclared_types.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(void *context, size_t size) {
    return sandbox_alloc(context, size, 0);
}

static void release(void *context, void *block, size_t size) {
    (void)size;
    sandbox_free(context, block);
}

static void *allocate_counted(void *context, size_t size) {
    game_copy *copy = context;
    void *block = sandbox_alloc(copy->box, size, 0);
    copy->held_bytes += block ? size : 0;
    return block;
}

static void release_counted(void *context, void *block, size_t size) {
    game_copy *copy = context;
    copy->held_bytes -= block ? size : 0;
    sandbox_free(copy->box, block);
}

bool game_copy_asked_for(const game_copy *copy, const char *key) {
    return string_list_has(&copy->asked, key);
}

static const char *option(void *context, const char *key) {
    game_copy *copy = context;
    string_list_add_once(&copy->asked, key);
    const run_options *options = copy->source->options;
    for (size_t i = 0; i < options->setting_count; i++) {
        if (strcmp(options->settings[i].key, key) == 0) {
            return options->settings[i].value;
        }
    }
    return NULL;
}

typedef struct build_call {
    rtk_build_desc desc;
    rtk_game *game;
    rtk_status status;
} build_call;

static void build(void *argument) {
    build_call *call = argument;
    call->status = rtk_game_build(&call->desc, &call->game);
}

// Returns what is wrong with the game, or NULL.
static char *declare(game_copy *copy) {
    sandbox_any_function entry = sandbox_function(copy->box, "retick_game");
    const run_options *options = copy->source->options;
    char *problem = NULL;
    if (!entry && adapter_is_in(copy->box)) {
        copy->adapter = adapter_open(copy->source->image, copy->box, options, &problem);
        if (!copy->adapter) {
            return problem;
        }
    } else if (!entry) {
        return must_copy(
            "the game exports no retick_game and no retick_adapter: define one of them "
            "in a file that includes <retick/retick.h> or <retick/adapter.h>, "
            "and not in a static library, from which the linker drops it");
    }
    build_call call = {.desc = {
                           .struct_size = sizeof call.desc,
                           .declare = (void (*)(rtk_game *))entry,
                           .allocator = {allocate, release, copy->box},
                           .option = option,
                           .context = copy,
                       }};
    if (copy->adapter) {
        adapter_prepare_build(copy->adapter, &call.desc);
    }
    if (sandbox_call(copy->box, build, &call)) {
        return NULL;
    }
    if (call.status != RTK_OK) {
        return must_format("the game is refused: %s",
                           call.game ? rtk_game_error(call.game) : rtk_status_name(call.status));
    }
    char *unlisted =
        copy->adapter ? NULL : field_tables_check(copy->source->image, copy->box, call.game);
    if (!unlisted && !copy->adapter) {
        unlisted = undeclared_types_check(copy->source->image, copy->box, call.game, entry);
    }
    if (unlisted) {
        problem = must_format("the game is refused: %s", unlisted);
        free(unlisted);
        return problem;
    }
    copy->game = call.game;
    return NULL;
}

game_copy *game_copy_open(const game_source *source, uint32_t slot, char **error) {
    sandbox_environment environment = sandbox_environment_from_seed(source->seed, slot);
    return game_copy_open_as(source, &environment, error);
}

game_copy *game_copy_open_as(const game_source *source, const sandbox_environment *environment,
                             char **error) {
    sandbox_watch_calls(heartbeat_note_call);
    sandbox_image_set_timeout(source->image, source->options->timeout_us);
    sandbox *box = sandbox_create(source->image, environment, error);
    if (!box) {
        return NULL;
    }
    game_copy *copy = must_allocate(1, sizeof *copy);
    *copy = (game_copy){
        .source = source, .box = box, .allocator = {allocate_counted, release_counted, copy}};
    char *problem = declare(copy);
    if (problem) {
        *error = problem;
        game_copy_close(copy);
        return NULL;
    }
    return copy;
}

void game_copy_close(game_copy *copy) {
    if (!copy) {
        return;
    }
    string_list_clear(&copy->asked);
    adapter_close(copy->adapter);
    sandbox_destroy(copy->box);
    free(copy);
}

static bool adapter_starts(const game_source *source, char **error) {
    game_copy *trial = game_copy_open(source, SLOT_START_CHECK, error);
    bool starts = trial && (!trial->game || adapter_try_start(trial->adapter, error));
    game_copy_close(trial);
    return starts;
}

bool game_copy_check_settings(const game_copy *copy, char **error) {
    if (copy->adapter) {
        return adapter_starts(copy->source, error);
    }
    const run_options *options = copy->source->options;
    for (size_t i = 0; i < options->setting_count; i++) {
        const char *key = options->settings[i].key;
        if (!game_copy_asked_for(copy, key)) {
            *error = suggest_name("game option", key, (const char *const *)copy->asked.items,
                                  copy->asked.count);
            return false;
        }
    }
    char *problem = ignored_check_names(options, copy->game);
    if (problem) {
        *error = problem;
    }
    return !problem;
}

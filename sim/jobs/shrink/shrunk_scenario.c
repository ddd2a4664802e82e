// Tries each way to write a plan as a scenario, from the most robust to the most exact, until one
// reproduces the failure.
#include "shrink/shrunk_scenario.h"

#include "base/reply.h"
#include "cluster/cluster.h"
#include "diagnose/diagnose.h"
#include "game/game_path.h"
#include "model/failure_signature.h"
#include "model/outcome_reply.h"
#include "script/script.h"
#include "shrink/scenario.h"
#include "shrink/shrink.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

typedef struct attempt {
    const shrunk_scenario *desc;
    join_wait waits;
    outcome *result;
    char *error;
} attempt;

// Both paths are absolute. Folders that share only the root won't move together.
static char *relative_path(const char *folder, const char *file) {
    char *from = must_format("%s/", folder);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == file[i]; i++) {
        shared = from[i] == '/' ? i + 1 : shared;
    }
    char *path = must_copy(file + (shared > 1 ? shared : 0));
    for (const char *at = from + shared; shared > 1 && (at = strchr(at, '/')); at++) {
        char *longer = must_format("../%s", path);
        free(path);
        path = longer;
    }
    if (!strchr(path, '/')) {
        char *marked = must_format("./%s", path);
        free(path);
        path = marked;
    }
    free(from);
    return path;
}

static char *name_game(const shrunk_scenario *desc) {
    char *name = game_short_name(desc->game_path);
    char *error = NULL;
    char *bundled = game_resolve(name, NULL, &error);
    if (!bundled || strcmp(bundled, desc->game_path) != 0) {
        char *file = must_copy(desc->path);
        char *folder = realpath(dirname(file), NULL);
        free(name);
        name = folder ? relative_path(folder, desc->game_path) : must_copy(desc->game_path);
        free(folder);
        free(file);
    }
    free(bundled);
    free(error);
    return name;
}

static char *write_file(const shrunk_scenario *desc, scenario_desc text) {
    FILE *out = fopen(desc->path, "we");
    if (out) {
        char *game_name = name_game(desc);
        text.game_name = game_name;
        scenario_write(out, &text);
        free(game_name);
    }
    return out && fclose(out) == 0 ? NULL
                                   : must_format("can't write %s: %s", desc->path, strerror(errno));
}

// The first call fills in *entities, which takes a run of the plan.
static char *load_and_write(const attempt *self, entity_lookups *entities,
                            const requirement *required, size_t required_count) {
    const shrunk_scenario *desc = self->desc;
    char *error = NULL;
    outcome unused = {0};
    run_options options = *desc->options;
    options.seed = desc->steps->seed;
    options.name = NULL; // leaves no trace
    sandbox_image *image = sandbox_image_load(desc->game_path, &error);
    cluster *sim = image ? cluster_create(image, &options, &unused, &error) : NULL;
    if (sim && cluster_game(sim)) {
        if (!entities->count) {
            *entities = entity_lookups_make(sim, desc->steps);
        }
        error = write_file(desc, (scenario_desc){desc->name, NULL, cluster_game(sim), &options,
                                                 desc->steps, self->waits, entities, required,
                                                 required_count});
    }
    cluster_destroy(sim);
    sandbox_image_free(image);
    outcome_clear(&unused);
    return error;
}

static bool has_name(const name_list *names, const char *name) {
    for (size_t i = 0; name && i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

// Makes the scenario require what the failing run reached, as far as a fix wouldn't change that.
// States that depend on the game's rules are left out, because the bug itself may lead to them.
static char *add_requirements(const attempt *self, entity_lookups *entities, const outcome *result,
                              const script_activity *ran) {
    static const char *const lasting[] = {"rollback",      "late-join",  "reconnect",
                                          "host-migrated", "hot-reload", "tick-wrapped"};
    const char *states[RTK_COUNT_(lasting)];
    size_t state_count = 0;
    for (size_t i = 0; i < RTK_COUNT_(lasting); i++) {
        if (outcome_reach_count(result, lasting[i])) {
            states[state_count++] = lasting[i];
        }
    }
    const char *system = find_same_error(result, self->desc->found)->system;
    const requirement required[] = {
        {"clients", (const char *const *)ran->clients.items, ran->clients.count},
        {"commands", (const char *const *)ran->commands.items, ran->commands.count},
        {"systems", &system, has_name(&ran->systems, system)},
        {"states", states, state_count},
    };
    return load_and_write(self, entities, required, RTK_COUNT_(required));
}

static void write_and_run(void *context, uint64_t job, FILE *reply) {
    (void)job;
    const attempt *self = context;
    const shrunk_scenario *desc = self->desc;
    outcome result = {0};
    entity_lookups entities = {0};
    script_activity ran = {0};
    char *error = load_and_write(self, &entities, NULL, 0);
    if (!error) {
        // Everything else must come from the file.
        run_options options = {.seed = 1,
                               .timeout_us = desc->options->timeout_us,
                               .out_dir = desc->options->out_dir,
                               .name = desc->name,
                               .scenario_file = desc->path};
        script_run_request((script_request){desc->path, desc->name, .activity = &ran}, &options,
                           &result, &error);
        diagnose_outcome(&result);
        if (self->waits != JOIN_WAIT_EXACTLY) {
            free(error); // with a different wait, an action may have become impossible
            error = NULL;
        }
    }
    if (!error && reproduces_failure(&result, desc->found)) {
        error = add_requirements(self, &entities, &result, &ran);
    }
    reply_write_outcome(reply, &result, error);
    script_activity_clear(&ran);
    entity_lookups_clear(&entities);
    outcome_clear(&result);
    free(error);
}

static void receive_outcome(void *context, const job_result *job) {
    attempt *self = context;
    self->error = must_copy(reply_read_outcome(job, self->result));
}

pool_end shrunk_scenario_write(const shrunk_scenario *desc, outcome *result) {
    pool_end end = {0};
    for (join_wait waits = 0; waits < JOIN_WAIT_COUNT && !end.signal && !end.error; waits++) {
        attempt self = {desc, waits, result, NULL};
        end = pool_run(&(pool_desc){.job_count = 1,
                                    .workers = 1,
                                    .silence_limit_us = desc->silence_limit_us,
                                    .context = &self,
                                    .work = write_and_run,
                                    .in_order = receive_outcome});
        end.error = end.error ? end.error : self.error;
        if (!end.error && reproduces_failure(result, desc->found)) {
            return end;
        }
        outcome_clear(result);
    }
    unlink(desc->path);
    return end;
}

// Tries the ways to word a plan, from the sturdiest to the most exact, until one fails as it
// should.
#include "cli/shrunk_scenario.h"

#include "cluster/cluster.h"
#include "diagnose/diagnose.h"
#include "run/reply.h"
#include "script/script.h"
#include "search/scenario.h"
#include "search/shrink.h"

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

bool shows_same_fault(const outcome *result, const finding *found) {
    const finding *like = find_like_finding(result, found);
    return like && (!found->cause || strcmp(found->cause, "unknown") == 0 ||
                    (like->cause && strcmp(like->cause, found->cause) == 0));
}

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

static char *write_file(const attempt *self, const rtk_game *game) {
    const shrunk_scenario *desc = self->desc;
    FILE *out = fopen(desc->path, "we");
    if (out) {
        char *game_name = name_game(desc);
        scenario_write(out, &(scenario_desc){desc->name, game_name, game, desc->options,
                                             desc->steps, self->waits});
        free(game_name);
    }
    return out && fclose(out) == 0 ? NULL
                                   : must_format("can't write %s: %s", desc->path, strerror(errno));
}

static char *load_and_write(const attempt *self) {
    char *error = NULL;
    outcome unused = {0};
    sandbox_image *image = sandbox_image_load(self->desc->game_path, &error);
    cluster *sim = image ? cluster_create(image, self->desc->options, &unused, &error) : NULL;
    if (sim && cluster_game(sim)) {
        error = write_file(self, cluster_game(sim));
    }
    cluster_destroy(sim);
    sandbox_image_free(image);
    outcome_clear(&unused);
    return error;
}

static void write_and_run(void *context, uint64_t job, FILE *reply) {
    (void)job;
    const attempt *self = context;
    const shrunk_scenario *desc = self->desc;
    outcome result = {0};
    char *error = load_and_write(self);
    if (!error) {
        // All else has to come from the file.
        run_options options = {.seed = 1,
                               .timeout_us = desc->options->timeout_us,
                               .out_dir = desc->options->out_dir,
                               .name = desc->name,
                               .scenario_file = desc->path};
        script_run(desc->path, desc->name, &options, &result, &error);
        diagnose_outcome(&result);
        if (self->waits != JOIN_WAIT_EXACTLY) {
            free(error); // after another wait, an action may make no sense
            error = NULL;
        }
    }
    reply_write_outcome(reply, &result, error);
    outcome_clear(&result);
    free(error);
}

static void take_outcome(void *context, const job_result *job) {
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
                                    .in_order = take_outcome});
        end.error = end.error ? end.error : self.error;
        if (!end.error && shows_same_fault(result, desc->found)) {
            return end;
        }
        outcome_clear(result);
    }
    unlink(desc->path);
    return end;
}

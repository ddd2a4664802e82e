// Reads a trace from its file, and finds the game for it.
#include "replay/saved_run.h"

#include "checks/game_copy.h"
#include "replay/facts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES ((size_t)1 << 30)
#define UNRECORDED_TIMEOUT_US UINT64_C(10000000)

char *read_whole_file(const char *path, rtk_bytes *bytes) {
    FILE *file = fopen(path, "rbe");
    char *data = NULL;
    size_t size = 0;
    for (size_t room = 1 << 16; file && !feof(file) && !ferror(file) && room <= MAX_FILE_BYTES;
         room *= 2) {
        data = must_have(realloc(data, room + 1));
        size += fread(data + size, 1, room - size, file);
        data[size] = '\0';
    }
    char *problem = !file || ferror(file) ? must_format("can't read %s: %s", path, strerror(errno))
                    : !feof(file)         ? must_format("%s: it is past the limit of 1 GiB", path)
                                          : NULL;
    if (file) {
        fclose(file);
    }
    *bytes = (rtk_bytes){(uint8_t *)data, size};
    return problem;
}

static char *read_trace(saved_run *run) {
    char problem[RTK_PROBLEM_BYTES];
    if (rtk_trace_open(run->file, (rtk_allocator){0}, &run->trace, problem) != RTK_OK) {
        return must_format("%s: %s", run->path, problem);
    }
    run_facts *facts = &run->facts;
    *facts = (run_facts){.seed = 1,
                         .timeout_us = UNRECORDED_TIMEOUT_US,
                         .reference_traits = sandbox_traits_from_seed(1, SANDBOX_SLOTS - 1)};
    const char *malformed = facts_read(run->trace, facts);
    if (malformed) {
        return must_format("%s: the trace is damaged: its chunk \"%s\" is malformed", run->path,
                           malformed);
    }
    for (size_t i = facts->traits.count; i < rtk_trace_get_info(run->trace)->machine_count; i++) {
        *ARRAY_PUSH(&facts->traits) = sandbox_traits_from_seed(facts->seed, (uint32_t)i);
    }
    facts->found.trace = run->path;
    run->options = (run_options){.seed = facts->seed,
                                 .settings = facts->settings.items,
                                 .setting_count = facts->settings.count,
                                 .players = facts->players,
                                 .ignored = facts->ignored.items,
                                 .ignored_count = facts->ignored.count,
                                 .timeout_us = facts->timeout_us};
    return NULL;
}

saved_run *saved_run_open(const char *path, char **error) {
    saved_run *run = must_allocate(1, sizeof *run);
    run->path = must_copy(path);
    char *problem = read_whole_file(path, &run->file);
    problem = problem ? problem : read_trace(run);
    if (problem) {
        *error = problem;
        saved_run_close(run);
        return NULL;
    }
    return run;
}

void saved_run_close(saved_run *run) {
    if (run) {
        plan_clear(&run->facts.steps);
        free(run->facts.settings.items);
        free((void *)run->facts.ignored.items);
        free(run->facts.traits.items);
        rtk_trace_close(run->trace);
        free((void *)run->file.data);
        free(run->path);
        free(run);
    }
}

// A trace from another computer names a path that this one may lack, for a game that is bundled.
char *saved_run_find_game(const saved_run *run, const char *game, char **error) {
    const char *recorded = run->facts.game;
    if (game || (recorded && access(recorded, F_OK) == 0)) {
        return game_resolve(game ? game : recorded, NULL, error);
    }
    const char *name = rtk_trace_get_info(run->trace)->game;
    char *unknown = NULL;
    char *path = *name && !strpbrk(name, "/.") ? game_resolve(name, NULL, &unknown) : NULL;
    free(unknown);
    if (!path) {
        *error = recorded ? must_format("%s: its game, %s, isn't there: pass --game GAME",
                                        run->path, recorded)
                          : must_format("%s: it doesn't say where its game, \"%s\", is: pass "
                                        "--game GAME",
                                        run->path, name);
    }
    return path;
}

static char *check_fit(const saved_run *run, sandbox_image *image) {
    char *error = NULL;
    char problem[RTK_PROBLEM_BYTES];
    game_source source = {image, &run->options, run->facts.seed};
    game_copy *copy = game_copy_open_as(&source, &run->facts.reference_traits, &error);
    bool has_steps = rtk_trace_get_info(run->trace)->step_count > 0;
    if (copy && copy->game && has_steps && !rtk_trace_fits(run->trace, copy->game, problem)) {
        error = must_copy(problem);
    }
    game_copy_close(copy);
    char *placed = error ? must_format("%s: %s", run->path, error) : NULL;
    free(error);
    return placed;
}

sandbox_image *saved_run_load_game(const saved_run *run, const char *game, char **error) {
    char *path = saved_run_find_game(run, game, error);
    sandbox_image *image = path ? sandbox_image_load(path, error) : NULL;
    free(path);
    char *problem = image ? check_fit(run, image) : NULL;
    if (problem) {
        *error = problem;
        sandbox_image_free(image);
        return NULL;
    }
    return image;
}

int saved_run_find_machine(const saved_run *run, const char *name) {
    uint32_t machine = rtk_trace_get_info(run->trace)->machine_count;
    while (machine > 0 && strcmp(rtk_trace_machine_name(run->trace, machine - 1), name) != 0) {
        machine--;
    }
    return (int)machine - 1;
}

bool saved_run_expects(const saved_run *run, const finding *found, uint64_t time_us) {
    for (size_t i = 0; i < run->facts.steps.expected.count; i++) {
        if (expected_finding_covers(&run->facts.steps.expected.items[i], found, time_us)) {
            return true;
        }
    }
    return false;
}

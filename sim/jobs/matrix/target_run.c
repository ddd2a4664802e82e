// Runs replayers, and turns the way in which each one ends into a finding or an error.
#include "matrix/target_run.h"

#include "base/digest.h"
#include "base/files.h"
#include "matrix/compare.h"

#include <ctype.h>
#include <inttypes.h>
#include <retick/replayer_format.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The device's name in a match, which no target can have.
#define BASELINE_MARK "(baseline)"

typedef struct target_run {
    const matrix_setup *setup;
    uint64_t number;
    task_result *task;
    const char *name, *program; // of the side that is tried
} target_run;

// How one replayer ended.
typedef struct replayer_run {
    process_end end;
    saved_run *run; // NULL if it left none that can be read
    char *unreadable;
} replayer_run;

void matrix_build_target(const matrix_setup *setup, const target *platform, task_result *task) {
    task->name = build_describe(&setup->game, platform);
    task->error = build_replayer(&setup->game, platform);
    task->skipped = task->error ? build_probe(&setup->game, platform) : NULL;
    if (task->skipped) {
        free(task->error);
        task->error = NULL;
    }
}

// The result is kept as `file`, which this frees.
static replayer_run play(const target_run *self, const target *platform, const char *match,
                         char *file) {
    const matrix_setup *setup = self->setup;
    word_list words = {0};
    words_add_all(&words, &platform->run);
    *ARRAY_PUSH(&words) = build_program_path(&setup->game, platform);
    char *absolute = realpath(match, NULL);
    shell_add(&words, "%s", absolute ? absolute : match);
    shell_add(&words, "%s", file);
    shell_add(&words, "%s", platform == setup->baseline ? BASELINE_MARK : platform->name);
    unlink(file);
    replayer_run ran = {.end = process_run(&words, (process_desc){&platform->environment, file,
                                                                  setup->options.timeout_us})};
    ran.run = saved_run_open(file, &ran.unreadable);
    free(absolute);
    free(file);
    return ran;
}

static void replayer_run_clear(replayer_run *ran) {
    process_end_clear(&ran->end);
    saved_run_close(ran->run);
    free(ran->unreadable);
}

static bool is_whole(const saved_run *run) {
    return run && rtk_trace_get_info(run->trace)->whole;
}

static char *path_of_side(const target_run *self, const char *role) {
    char *name = must_format("%s-%s", role, self->name);
    for (char *at = name; *at; at++) {
        *at = isalnum((unsigned char)*at) || strchr("._+", *at) ? *at : '-';
    }
    char *path = matrix_file_path(&self->setup->game, self->number, name);
    free(name);
    return path;
}

// Later matrices overwrite the game's folder, so a finding's trace goes with the other traces.
static void keep_trace(const target_run *self, const saved_run *run, const char *cause) {
    outcome *result = &self->task->result;
    if (result->findings.count == 0) {
        return;
    }
    char *side = path_of_side(self, "matrix");
    *strrchr(side, '.') = '\0';
    char *path = must_format(
        "%s/traces/%s-%08x-%" PRIu64 ".rtk", self->setup->options.out_dir, basename(side),
        (unsigned)digest_bytes(0, run->file.data, run->file.size), run->metadata.seed);
    self->task->error = self->task->error ? self->task->error : copy_file(run->path, path);
    finding *found = result->findings.items;
    found->cause = found->kind == FINDING_DESYNC ? must_copy(cause) : NULL;
    found->trace = path;
    free(result->trace);
    result->trace = must_copy(path);
    free(side);
}

static const char *code_of_ending(const process_end *end) {
    if (end->hung || end->signal) {
        return end->hung ? "target-stalled" : "target-killed";
    }
    return end->status == RTK_REPLAYER_INCOMPATIBLE ? "target-cannot-play"
           : end->status < 0                        ? "target-not-started"
           : end->status                            ? "target-exited"
                                                    : "target-cut-off";
}

static void report_ending(const target_run *self, const replayer_run *ran) {
    const process_end *end = &ran->end;
    bool is_incompatible = end->status == RTK_REPLAYER_INCOMPATIBLE;
    const char *name = end->signal ? sigabbrev_np(end->signal) : NULL;
    char *signal = name ? must_format("SIG%s %s", name, strsignal(end->signal)) : NULL;
    finding found = {.kind = is_incompatible ? FINDING_DESYNC
                             : end->hung     ? FINDING_HANG
                                             : FINDING_CRASH,
                     .check = "matrix",
                     .code = code_of_ending(end),
                     .subject = signal,
                     .machine = self->name,
                     .output = end->output && *end->output ? end->output : NULL};
    rtk_trace_cursor *cursor = ran->run ? rtk_trace_cursor_create(ran->run->trace) : NULL;
    for (const rtk_step *step; cursor && (step = rtk_trace_next(cursor));) {
        found.has_tick = true;
        found.tick = step->tick;
    }
    rtk_trace_cursor_destroy(cursor);
    char *message = must_format("\"%s\" %s", self->name,
                                is_incompatible ? "can't play the match" : end->reason);
    found.message = message;
    outcome_add_finding(&self->task->result, &found);
    free(message);
    free(signal);
}

// Whether it is the toolchain or the files that failed, and not the game.
static bool is_environment_failure(const target_run *self, const target *platform,
                                   const replayer_run *ran) {
    task_result *task = self->task;
    task->skipped = ran->run ? NULL : build_probe(&self->setup->game, platform);
    if (!task->skipped && ran->end.status == RTK_REPLAYER_CANT_RUN) {
        task->error = must_format("%s: %s", platform->name, ran->end.output);
    } else if (!task->skipped && ran->end.status == 0 && !ran->run) {
        task->error = must_copy(ran->unreadable);
    }
    return task->skipped || task->error;
}

static void compare(const target_run *self, const saved_run *reference, const saved_run *run) {
    const matrix_setup *setup = self->setup;
    char *program = build_program_path(&setup->game, setup->baseline);
    const compared_result sides[] = {{setup->baseline->name, reference, program},
                                     {self->name, run, self->program}};
    self->task->error = compare_results(&setup->game, sides, &self->task->result);
    free(program);
}

static void compare_with_replay(const target_run *self, const saved_run *run) {
    const target *baseline = self->setup->baseline;
    replayer_run again = play(self, baseline, run->path, path_of_side(self, "against"));
    if (is_whole(again.run)) {
        compare(self, again.run, run);
    } else {
        self->task->error = must_format("%s: playing it on %s, the replayer %s:\n%s", run->path,
                                        baseline->name, again.end.reason, again.end.output);
    }
    replayer_run_clear(&again);
}

static void try_match(target_run *self, const target *platform, const char *cause) {
    const matrix_game *game = &self->setup->game;
    char *path = matrix_match_path(game, self->number);
    saved_run *match = saved_run_open(path, &self->task->error);
    char *program = build_program_path(game, platform);
    self->program = program;
    replayer_run ran =
        match ? play(self, platform, path, path_of_side(self, "on")) : (replayer_run){0};
    bool has_ended = ran.end.status == 0 && is_whole(ran.run);
    if (match && (has_ended || !is_environment_failure(self, platform, &ran))) {
        if (ran.run && compare_has_diverged(ran.run)) {
            compare_with_replay(self, ran.run);
        } else if (has_ended) {
            compare(self, match, ran.run);
        }
        if (!has_ended && !self->task->result.findings.count) {
            report_ending(self, &ran);
        }
        keep_trace(self, ran.run && ran.end.status != RTK_REPLAYER_INCOMPATIBLE ? ran.run : match,
                   cause);
    }
    replayer_run_clear(&ran);
    saved_run_close(match);
    free(program);
    free(path);
}

void matrix_play_match(const matrix_setup *setup, uint64_t number, const target *platform,
                       task_result *task) {
    try_match(&(target_run){setup, number, task, .name = platform->name}, platform, "platform");
}

void matrix_run_baseline(const matrix_setup *setup, uint64_t number, const char *steps,
                         task_result *task) {
    target_run self = {setup, number, task, .name = setup->baseline->name};
    replayer_run ran = play(&self, setup->baseline, steps, matrix_match_path(&setup->game, number));
    if (ran.end.status == 0 && is_whole(ran.run)) {
        char *name = must_format("%s, run again", setup->baseline->name);
        self.name = name;
        try_match(&self, setup->baseline, "unknown");
        free(name);
    } else if (!is_environment_failure(&self, setup->baseline, &ran)) {
        report_ending(&self, &ran);
        saved_run *run = saved_run_open(steps, &task->error);
        if (run) {
            keep_trace(&self, run, "platform");
        }
        saved_run_close(run);
    }
    replayer_run_clear(&ran);
}

void matrix_compare_result(const matrix_setup *setup, uint64_t number, const char *path,
                           const char *program, task_result *task) {
    saved_run *run = saved_run_open(path, &task->error);
    if (!run) {
        return;
    }
    task->seed = run->metadata.seed;
    const char *device = rtk_trace_get_info(run->trace)->build;
    target_run self = {setup, number, task, *device ? device : "device", program};
    if (!rtk_trace_find_chunk(run->trace, RTK_REPLAYER_CONFIG_CHUNK).data ||
        strcmp(device, BASELINE_MARK) == 0) {
        task->error = must_format("%s is not a result: --result takes what the replayer wrote on "
                                  "the device",
                                  path);
    } else {
        task->name = must_copy(self.name);
        if (is_whole(run) || compare_has_diverged(run)) {
            compare_with_replay(&self, run);
        }
        if (!is_whole(run) && !task->error && !task->result.findings.count) {
            char reason[] = "stopped before the end of the match, or its result is cut off";
            report_ending(&self, &(replayer_run){{.reason = reason}, .run = run});
        }
        keep_trace(&self, run, "platform");
    }
    saved_run_close(run);
}

// The jobs that run replayers, and what each way of ending means.
#include "matrix/trial.h"

#include "base/digest.h"
#include "base/files.h"
#include "matrix/compare.h"
#include "matrix/replayer/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

// The device's name in a match, which no target can have.
#define BASELINE_MARK "(baseline)"

typedef struct trial {
    const matrix_setup *setup;
    uint64_t number;
    piece *made;
    const char *name, *program; // of the side that is tried
} trial;

// How one replayer ended.
typedef struct played {
    process_end end;
    saved_run *run; // NULL if it left none that can be read
    char *unreadable;
} played;

char *trial_path(const matrix_game *game, uint64_t number, const char *name) {
    char *path = must_format("%s/matches/%" PRIu64 "/%s.rtk", game->folder, number + 1, name);
    free(make_parent_folders(path)); // if that fails, so does the writing
    return path;
}

char *job_match_path(const matrix_game *game, uint64_t number) {
    return trial_path(game, number, "match");
}

void job_build(const matrix_setup *setup, const target *platform, piece *made) {
    made->name = build_describe(&setup->game, platform);
    made->error = build_replayer(&setup->game, platform);
    made->skipped = made->error ? build_probe(&setup->game, platform) : NULL;
    if (made->skipped) {
        free(made->error);
        made->error = NULL;
    }
}

// The result is kept as `file`, which this frees.
static played play(const trial *self, const target *platform, const char *match, char *file) {
    const matrix_setup *setup = self->setup;
    word_list words = {0};
    words_add_all(&words, &platform->run);
    *ARRAY_PUSH(&words) = build_program_path(&setup->game, platform);
    char *absolute = realpath(match, NULL);
    shell_add(&words, "%s", absolute ? absolute : match);
    shell_add(&words, "%s", file);
    shell_add(&words, "%s", platform == setup->baseline ? BASELINE_MARK : platform->name);
    unlink(file);
    played ran = {.end = process_run(&words, (process_desc){&platform->environment, file,
                                                            setup->given->timeout_us})};
    ran.run = saved_run_open(file, &ran.unreadable);
    free(absolute);
    free(file);
    return ran;
}

static void played_clear(played *ran) {
    process_end_clear(&ran->end);
    saved_run_close(ran->run);
    free(ran->unreadable);
}

static bool is_whole(const saved_run *run) {
    return run && rtk_trace_get_info(run->trace)->whole;
}

static char *path_of_side(const trial *self, const char *role) {
    char *name = must_format("%s-%s", role, self->name);
    for (char *at = name; *at; at++) {
        *at = isalnum((unsigned char)*at) || strchr("._+", *at) ? *at : '-';
    }
    char *path = trial_path(&self->setup->game, self->number, name);
    free(name);
    return path;
}

// Later matrices overwrite the game's folder, so a finding's trace goes with the other traces.
static void keep_trace(const trial *self, const saved_run *run, const char *cause) {
    outcome *result = &self->made->result;
    if (result->findings.count == 0) {
        return;
    }
    char *side = path_of_side(self, "matrix");
    *strrchr(side, '.') = '\0';
    char *path =
        must_format("%s/traces/%s-%08x-%" PRIu64 ".rtk", self->setup->given->out, basename(side),
                    (unsigned)digest_bytes(0, run->file.data, run->file.size), run->facts.seed);
    self->made->error = self->made->error ? self->made->error : copy_file(run->path, path);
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
    return end->status == REPLAYER_MISFIT ? "target-cannot-play"
           : end->status < 0              ? "target-not-started"
           : end->status                  ? "target-exited"
                                          : "target-cut-off";
}

static void report_ending(const trial *self, const played *ran) {
    const process_end *end = &ran->end;
    bool misfits = end->status == REPLAYER_MISFIT;
    const char *name = end->signal ? sigabbrev_np(end->signal) : NULL;
    char *signal = name ? must_format("SIG%s %s", name, strsignal(end->signal)) : NULL;
    finding found = {.kind = misfits     ? FINDING_DESYNC
                             : end->hung ? FINDING_HANG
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
    char *message =
        must_format("\"%s\" %s", self->name, misfits ? "can't play the match" : end->reason);
    found.message = message;
    outcome_add_finding(&self->made->result, &found);
    free(message);
    free(signal);
}

// Whether it is the toolchain or the files that failed, and not the game.
static bool is_no_fault_of_the_game(const trial *self, const target *platform, const played *ran) {
    piece *made = self->made;
    made->skipped = ran->run ? NULL : build_probe(&self->setup->game, platform);
    if (!made->skipped && ran->end.status == REPLAYER_CANT_RUN) {
        made->error = must_format("%s: %s", platform->name, ran->end.output);
    } else if (!made->skipped && ran->end.status == 0 && !ran->run) {
        made->error = must_copy(ran->unreadable);
    }
    return made->skipped || made->error;
}

static void compare(const trial *self, const saved_run *reference, const saved_run *run) {
    const matrix_setup *setup = self->setup;
    char *program = build_program_path(&setup->game, setup->baseline);
    const compared_result sides[] = {{setup->baseline->name, reference, program},
                                     {self->name, run, self->program}};
    self->made->error = compare_results(&setup->game, sides, &self->made->result);
    free(program);
}

static void compare_with_replay(const trial *self, const saved_run *run) {
    const target *baseline = self->setup->baseline;
    played again = play(self, baseline, run->path, path_of_side(self, "against"));
    if (is_whole(again.run)) {
        compare(self, again.run, run);
    } else {
        self->made->error = must_format("%s: playing it on %s, the replayer %s:\n%s", run->path,
                                        baseline->name, again.end.reason, again.end.output);
    }
    played_clear(&again);
}

static void try_match(trial *self, const target *platform, const char *cause) {
    const matrix_game *game = &self->setup->game;
    char *path = job_match_path(game, self->number);
    saved_run *match = saved_run_open(path, &self->made->error);
    char *program = build_program_path(game, platform);
    self->program = program;
    played ran = match ? play(self, platform, path, path_of_side(self, "on")) : (played){0};
    bool has_ended = ran.end.status == 0 && is_whole(ran.run);
    if (match && (has_ended || !is_no_fault_of_the_game(self, platform, &ran))) {
        if (ran.run && compare_has_parted(ran.run)) {
            compare_with_replay(self, ran.run);
        } else if (has_ended) {
            compare(self, match, ran.run);
        }
        if (!has_ended && !self->made->result.findings.count) {
            report_ending(self, &ran);
        }
        keep_trace(self, ran.run && ran.end.status != REPLAYER_MISFIT ? ran.run : match, cause);
    }
    played_clear(&ran);
    saved_run_close(match);
    free(program);
    free(path);
}

void job_play(const matrix_setup *setup, uint64_t number, const target *platform, piece *made) {
    try_match(&(trial){setup, number, made, .name = platform->name}, platform, "platform");
}

void trial_baseline(const matrix_setup *setup, uint64_t number, const char *steps, piece *made) {
    trial self = {setup, number, made, .name = setup->baseline->name};
    played ran = play(&self, setup->baseline, steps, job_match_path(&setup->game, number));
    if (ran.end.status == 0 && is_whole(ran.run)) {
        char *name = must_format("%s, run again", setup->baseline->name);
        self.name = name;
        try_match(&self, setup->baseline, "unknown");
        free(name);
    } else if (!is_no_fault_of_the_game(&self, setup->baseline, &ran)) {
        report_ending(&self, &ran);
        saved_run *run = saved_run_open(steps, &made->error);
        if (run) {
            keep_trace(&self, run, "platform");
        }
        saved_run_close(run);
    }
    played_clear(&ran);
}

void job_compare_result(const matrix_setup *setup, uint64_t number, const char *path,
                        const char *program, piece *made) {
    saved_run *run = saved_run_open(path, &made->error);
    if (!run) {
        return;
    }
    made->seed = run->facts.seed;
    const char *device = rtk_trace_get_info(run->trace)->build;
    trial self = {setup, number, made, *device ? device : "device", program};
    if (!rtk_trace_find_chunk(run->trace, REPLAYER_TERMS_CHUNK).data ||
        strcmp(device, BASELINE_MARK) == 0) {
        made->error = must_format("%s is no result: --result takes what the replayer wrote on "
                                  "the device",
                                  path);
    } else {
        made->name = must_copy(self.name);
        if (is_whole(run) || compare_has_parted(run)) {
            compare_with_replay(&self, run);
        }
        if (!is_whole(run) && !made->error && !made->result.findings.count) {
            char reason[] = "stopped before the end of the match, or its result is cut off";
            report_ending(&self, &(played){{.reason = reason}, .run = run});
        }
        keep_trace(&self, run, "platform");
    }
    saved_run_close(run);
}

// Plays a range of generated games in parallel, and shrinks the first that fails.
#include "base/files.h"
#include "base/pool.h"
#include "model/outcome_reply.h"
#include "shrink/shrink_trace.h"
#include "shrink_game.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define SILENCE_LIMIT_US UINT64_C(60000000)
#define PLAN_BUDGET_US UINT64_C(20000000)

static const char usage[] =
    "Usage: generated-games [--games N] [--first SEED] [--ticks N] [--jobs N] [--out DIR]\n"
    "                        [--game FILE] [--keep-going] [--no-shrink]\n";

typedef struct campaign {
    uint64_t games, first, ticks, jobs;
    const char *out_dir, *game_path;
    int keeps_going, skips_shrinking;
    uint64_t passed, failed, first_failure, digest;
    outcome shrunk;
} campaign;

static void play(void *context, uint64_t job, FILE *reply) {
    const campaign *self = context;
    uint64_t seed = self->first + job;
    outcome result = {0};
    play_generated_game(&(generated_game){self->game_path, seed, seed, .ticks = self->ticks},
                        self->out_dir, &result);
    reply_write_outcome(reply, &result, NULL);
    outcome_clear(&result);
}

static void print_finding(const finding *found) {
    printf("  %s at tick %" PRIu64 ": %s\n", finding_kind_name(found->kind), found->tick,
           found->message);
    if (found->detail) {
        printf("%s\n", found->detail);
    }
}

static bool count_result(void *context, const job_result *job) {
    campaign *self = context;
    uint64_t seed = self->first + job->job;
    outcome result = {0};
    const char *error = reply_read_outcome(job, &result);
    self->digest += run_digest_share("generated", seed, &result);
    if (error || result.findings.count) {
        self->first_failure = self->failed++ ? self->first_failure : seed;
        printf("FAIL  game %" PRIu64 "\n", seed);
        print_finding(error ? &(finding){FINDING_CRASH, .message = error} : result.findings.items);
        fflush(stdout);
    } else {
        self->passed++;
    }
    outcome_clear(&result);
    return self->keeps_going || self->failed == 0;
}

static void print_nothing(void *context, const job_result *job) {
    (void)context, (void)job;
}

// The outcome's `output` carries the declarations that are left.
static void shrink_first_failure(void *context, uint64_t job, FILE *reply) {
    (void)job;
    const campaign *self = context;
    const generated_game game = {self->game_path, self->first_failure, self->first_failure,
                                 .ticks = self->ticks};
    outcome result = {0};
    play_generated_game(&game, self->out_dir, &result);
    if (result.findings.count) {
        char *only = shrink_game(game, self->out_dir, &result);
        free(result.output);
        result.output = only;
    }
    reply_write_outcome(reply, &result, NULL);
    outcome_clear(&result);
}

static void keep_shrunk_game(void *context, const job_result *job) {
    reply_read_outcome(job, &((campaign *)context)->shrunk);
}

static void shrink_plan_of(const campaign *self, const char *trace) {
    shrunk_trace shrunk = shrink_trace(
        &(shrink_request){trace, .out_dir = self->out_dir, .workers = self->jobs,
                          .budget_us = PLAN_BUDGET_US, .silence_limit_us = SILENCE_LIMIT_US});
    if (shrunk_trace_is_written(&shrunk)) {
        printf("  scenario, with %zu of the plan's %zu actions: %s\n", shrunk.actions,
               shrunk.original_actions, shrunk.path);
    } else {
        printf("  the plan wasn't shrunk: %s\n", shrunk.error ? shrunk.error : "interrupted");
    }
    shrunk_trace_clear(&shrunk);
}

// Games run only in workers, because a worker can't use a sandbox that its parent has set up.
static pool_end shrink(campaign *self) {
    pool_end end = pool_run(&(pool_desc){1, 1, SILENCE_LIMIT_US, self, shrink_first_failure,
                                         .in_order = keep_shrunk_game});
    const outcome *game = &self->shrunk;
    if (game->findings.count && game->output) {
        printf("Game %" PRIu64 " also fails with only these declarations: %s\n",
               self->first_failure, game->output);
        print_finding(game->findings.items);
        printf("  trace: %s\n", game->trace ? game->trace : "none");
        fflush(stdout);
        // A failure of the replay has no failing plan.
        if (game->findings.items[0].trace) {
            shrink_plan_of(self, game->trace);
        }
    }
    outcome_clear(&self->shrunk);
    return end;
}

static bool read_options(int argc, char **argv, campaign *self) {
    uint64_t *const numbers[] = {&self->games, &self->first, &self->ticks, &self->jobs};
    const struct option options[] = {{"games", required_argument, NULL, 'n'},
                                     {"first", required_argument, NULL, 'n'},
                                     {"ticks", required_argument, NULL, 'n'},
                                     {"jobs", required_argument, NULL, 'n'},
                                     {"out", required_argument, NULL, 'o'},
                                     {"game", required_argument, NULL, 'g'},
                                     {"keep-going", no_argument, &self->keeps_going, true},
                                     {"no-shrink", no_argument, &self->skips_shrinking, true},
                                     {0}};
    bool is_valid = true;
    for (int letter, index; (letter = getopt_long(argc, argv, "", options, &index)) != -1;) {
        if (letter == 'n') {
            char *end;
            *numbers[index] = strtoull(optarg, &end, 10);
            is_valid &= !*end && *numbers[index] > 0 && *numbers[index] <= INT32_MAX;
        }
        self->out_dir = letter == 'o' ? optarg : self->out_dir;
        self->game_path = letter == 'g' ? optarg : self->game_path;
        is_valid &= letter != '?';
    }
    return is_valid && optind == argc;
}

int main(int argc, char **argv) {
    sandbox_pin_host_addresses(argv);
    campaign self = {.games = 20000,
                     .first = 1,
                     .ticks = 60,
                     .jobs = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN),
                     .out_dir = "retick-out",
                     .game_path = GENERATED_GAME};
    if (!read_options(argc, argv, &self)) {
        fputs(usage, stderr);
        return 2;
    }
    char *traces = must_format("%s/traces", self.out_dir);
    pool_end end = {.error = make_parent_folders(traces)};
    free(traces);
    if (!end.error) {
        end = pool_run(&(pool_desc){self.games, self.jobs, SILENCE_LIMIT_US, &self, play,
                                    .finished = count_result, .in_order = print_nothing});
    }
    if (self.failed && !self.skips_shrinking && !end.signal && !end.error) {
        end = shrink(&self);
    }
    if (end.signal) {
        raise(end.signal);
    }
    if (end.error) {
        fprintf(stderr, "generated-games: %s\n", end.error);
        free(end.error);
        return 2;
    }
    printf("%" PRIu64 " games passed, %" PRIu64 " failed  digest %016" PRIx64 "\n", self.passed,
           self.failed, self.digest);
    return self.failed != 0;
}

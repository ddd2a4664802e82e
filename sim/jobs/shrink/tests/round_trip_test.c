// A run's plan repeats the run exactly, and so do the stored plan and the scenario written from it.
#include "generate/random_run.h"
#include "replay/saved_run.h"
#include "script/script.h"
#include "shrink/scenario.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <unistd.h>

static uint64_t digest_of_plan(sandbox_image *image, const run_options *options,
                               const plan *steps) {
    outcome result = {0};
    char *error = NULL;
    cr_assert(cluster_run_plan(image, options, steps, &result, &error), "%s", error);
    uint64_t digest = result.digest;
    outcome_clear(&result);
    return digest;
}

static uint64_t digest_of_script(sandbox_image *image, const char *game, const run_options *options,
                                 const plan *steps) {
    char path[] = "/tmp/retick-shrink-XXXXXX";
    FILE *out = fdopen(mkstemp(path), "w");
    outcome result = {0};
    char *error = NULL;
    cluster *sim = cluster_create(image, options, &result, &error);
    entity_lookups entities = entity_lookups_make(sim, steps);
    scenario_write(out, &(scenario_desc){"whole", game, cluster_game(sim), options, steps,
                                         JOIN_WAIT_EXACTLY, .entities = &entities});
    entity_lookups_clear(&entities);
    fclose(out);
    cluster_destroy(sim);
    outcome_clear(&result);
    cr_assert(script_run(path, "whole", &(run_options){.seed = 1}, &result, &error), "%s", error);
    unlink(path);
    uint64_t digest = result.digest;
    outcome_clear(&result);
    return digest;
}

static uint64_t digest_of_stored_plan(sandbox_image *image, run_options options,
                                      const plan *steps) {
    char folder[] = "/tmp/retick-shrink-XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    options.name = "test";
    options.out_dir = ".";
    options.record = true;
    digest_of_plan(image, &options, steps);
    glob_t found;
    char *error = NULL;
    cr_assert_eq(glob("traces/*.rtk", 0, NULL, &found), 0);
    saved_run *run = saved_run_open(found.gl_pathv[0], &error);
    cr_assert(run, "%s", error);
    cr_assert(unlink(found.gl_pathv[0]) == 0 && rmdir("traces") == 0 && chdir("/") == 0);
    rmdir(folder);
    globfree(&found);
    options.record = false;
    options.out_dir = NULL;
    uint64_t digest = digest_of_plan(image, &options, &run->metadata.steps);
    saved_run_close(run);
    return digest;
}

// Returns how often the runs reached the state, trying further seeds if need be.
static uint64_t expect_repeats(const char *game, run_options options, uint64_t seeds,
                               const char *state) {
    uint64_t reached = 0;
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(game, &error);
    cr_assert(image, "%s", error);
    for (options.seed = 1; options.seed <= (reached ? seeds : 5 * seeds); options.seed++) {
        outcome result = {0};
        plan steps = {0};
        run_limits limits = {.players = options.players, .ticks = 200};
        cr_assert(random_run(&(random_run_desc){image, &options, limits, .steps = &steps}, &result,
                             &error),
                  "%s", error);
        cr_expect_eq(result.findings.count, 0);
        reached += outcome_reach_count(&result, state);
        cr_expect_eq(digest_of_stored_plan(image, options, &steps), result.digest);
        cr_expect_eq(digest_of_script(image, game, &options, &steps), result.digest, "seed %d",
                     (int)options.seed);
        plan_clear(&steps);
        outcome_clear(&result);
    }
    sandbox_image_free(image);
    return reached;
}

Test(plans, and_their_scripts_repeat_a_randomized_run_on_the_ecs) {
    cr_expect_gt(expect_repeats(GAME_FOLDER "/orders.so", (run_options){0}, 12, "reconnect"), 0);
}

Test(plans, and_their_scripts_repeat_a_randomized_run_with_the_games_own_bot) {
    expect_repeats(GAME_FOLDER "/menu.so", (run_options){.players = 2}, 2, "rollback");
}

Test(plans, and_their_scripts_repeat_a_randomized_run_that_changes_roles) {
    cr_expect_gt(expect_repeats(VAULT_GAME, (run_options){0}, 6, "roles-changed"), 0);
}

Test(plans, and_their_scripts_repeat_a_randomized_run_that_loses_its_host) {
    run_options options = {
        .settings = &(game_setting){"secrets", "0"}, .setting_count = 1, .players = 2};
    cr_expect_gt(expect_repeats(VAULT_GAME, options, 6, "host-migrated"), 0);
}

Test(plans, keep_the_actions_that_only_scripts_take) {
    static const char settings[] = "version\0"
                                   "2\0sounds\0"
                                   "0";
    const uint32_t amount = 7;
    const action actions[] = {
        {0, ACTION_START, "server", .start = {.headless = true}},
        {0, ACTION_HOST, "server", .host.secret_seed = UINT64_MAX},
        {0, ACTION_START, "ann", .peer = NULL},
        {0, ACTION_JOIN, "ann", .peer = NULL},
        {500000, ACTION_SERVER_COMMAND, "server", .text = "Add", .data = &amount, sizeof amount},
        {500000, ACTION_RUN_PIPELINE, "server", .text = "draw"},
        {600000, ACTION_HOT_RELOAD, "ann", .text = VAULT_GAME, .data = settings, sizeof settings},
        {700000, ACTION_HOT_RELOAD, "server", .data = settings, sizeof settings},
    };
    plan steps = {.seed = 1, .end_us = 800000};
    for (size_t i = 0; i < RTK_COUNT_(actions); i++) {
        plan_add(&steps, &actions[i]);
    }
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(VAULT_GAME, &error);
    run_options options = {.seed = 1};
    uint64_t scripted = digest_of_script(image, VAULT_GAME, &options, &steps);
    uint64_t digest = digest_of_plan(image, &options, &steps);
    cr_expect_eq(scripted, digest);
    cr_expect_eq(digest_of_stored_plan(image, options, &steps), digest);
    steps.actions.items[1].host.secret_seed--;
    cr_expect_neq(digest_of_plan(image, &options, &steps), digest);
    plan_clear(&steps);
    sandbox_image_free(image);
}

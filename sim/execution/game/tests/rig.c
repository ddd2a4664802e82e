// Runs the fixtures, and holds their outcomes to what a test expects.
#include "game/tests/rig.h"

#include <stdlib.h>
#include <string.h>

enum {
    INPUT_CHANGES = 18,
    HELD_US = 200000,
};

run_options options = {.seed = 1, .timeout_us = 10000000};
outcome result;
char *refusal;

void rig_ignore(const char *entry) {
    static const char *ignored[1];
    ignored[0] = entry;
    options.ignored = ignored;
    options.ignored_count = 1;
}

sandbox_image *rig_load(const char *fixture) {
    char *path = must_format(FIXTURES "/%s.so", fixture), *error = NULL;
    sandbox_image *image = sandbox_image_load(path, &error);
    cr_assert(image, "%s", error);
    free(path);
    return image;
}

static plan make_plan(void) {
    static const char *const names[] = {"slow", "fast"};
    plan steps = {.seed = options.seed, .end_us = (uint64_t)(INPUT_CHANGES + 2) * HELD_US};
    plan_add(&steps, &(action){.kind = ACTION_START, .machine = "server", .start.headless = true});
    plan_add(&steps, &(action){.kind = ACTION_HOST, .machine = "server"});
    for (size_t i = 0; i < 2; i++) {
        action link = {.kind = ACTION_LINK, .machine = names[i]};
        link.link.struct_size = sizeof link.link;
        cr_assert(rtk_netsim_parse_link(i ? "delay 5ms" : "delay 50ms", &link.link, NULL));
        plan_add(&steps, &(action){.kind = ACTION_START, .machine = names[i]});
        plan_add(&steps, &link);
        plan_add(&steps, &(action){.kind = ACTION_JOIN, .machine = names[i]});
    }
    for (size_t i = 0; i < (size_t)2 * INPUT_CHANGES; i++) {
        uint8_t input = (uint8_t)(i % 2 ? i / 4 : i / 2);
        plan_add(&steps, &(action){.at_us = (i / 2 + 2) * HELD_US,
                                   .kind = ACTION_INPUT,
                                   .machine = names[i % 2],
                                   .data = &input,
                                   .data_size = 1});
    }
    return steps;
}

void rig_play(const char *fixture, const char *quirk) {
    rig_clear();
    run_options quirky = options;
    game_setting setting = {"quirk", quirk};
    if (quirk) {
        quirky.settings = &setting;
        quirky.setting_count = 1;
    }
    sandbox_image *image = rig_load(fixture);
    plan steps = make_plan();
    cr_assert_eq(cluster_run_plan(image, &quirky, &steps, &result, &refusal), refusal == NULL);
    plan_clear(&steps);
    sandbox_image_free(image);
}

void rig_clear(void) {
    outcome_clear(&result);
    free(refusal);
    refusal = NULL;
}

void assert_has(const char *text, const char *words) {
    cr_assert(text && strstr(text, words), "\"%s\" is not in: %s", words, text ? text : "nothing");
}

void assert_passed(void) {
    cr_assert_null(refusal, "%s", refusal);
    const finding *found = result.findings.count ? result.findings.items : &(finding){0};
    cr_assert_eq(result.findings.count, 0, "%s\n%s", found->message, found->detail);
}

void assert_warned(const char *words) {
    cr_assert_eq(result.warnings.count, words != NULL, "%s",
                 result.warnings.count ? result.warnings.items[0] : "no warning");
    if (words) {
        assert_has(result.warnings.items[0], words);
    }
}

const finding *assert_found(finding_kind kind) {
    cr_assert_null(refusal, "%s", refusal);
    cr_assert_eq(result.findings.count, 1);
    cr_assert_eq(result.findings.items[0].kind, kind, "%s", result.findings.items[0].message);
    return result.findings.items;
}

void assert_desync(const char *field, uint64_t first_tick, uint64_t last_tick) {
    const finding *found = assert_found(FINDING_DESYNC);
    cr_assert_str_eq(found->field, field, "%s", found->detail);
    cr_assert(found->tick >= first_tick && found->tick <= last_tick, "at tick %lu", found->tick);
}

// The helpers that the tests of the cluster and of the checks share.
#include "cluster/tests/rig.h"

cluster *sim;
outcome result;
run_options options;

static sandbox_image *image;

sandbox_image *chaos_image(void) {
    char *error = NULL;
    image = image ? image : sandbox_image_load(CHAOS_GAME, &error);
    if (!image) {
        cr_assert_fail("%s", error);
    }
    return image;
}

void rig_configure(uint64_t seed, const char *key, const char *value) {
    static game_setting setting;
    rig_close();
    outcome_clear(&result);
    setting = (game_setting){key, value};
    options = (run_options){.seed = seed, .settings = &setting, .setting_count = key != NULL};
}

void rig_open(uint64_t seed, const char *key, const char *value) {
    rig_configure(seed, key, value);
    char *error = NULL;
    sim = cluster_create(chaos_image(), &options, &result, &error);
    if (!sim) {
        cr_assert_fail("%s", error);
    }
}

void rig_close(void) {
    cluster_destroy(sim);
    sim = NULL;
}

void rig_clear(void) {
    rig_close();
    outcome_clear(&result);
    sandbox_image_free(image);
    image = NULL;
}

void rig_act(const action *step) {
    char *error = NULL;
    if (!cluster_apply(sim, step, &error)) {
        cr_assert_fail("%s: %s", action_kind_name(step->kind), error);
    }
}

rtk_netsim_link rig_link(const char *text) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    if (!rtk_netsim_parse_link(text, &link, NULL)) {
        cr_assert_fail("bad link: %s", text);
    }
    return link;
}

void rig_serve(void) {
    ACT(START, "server", .start.headless = true);
    ACT(HOST, "server");
}

void rig_join(const char *name, const char *link) {
    ACT(START, name);
    ACT(LINK, name, .link = rig_link(link));
    ACT(JOIN, name);
}

void rig_input(const char *name, chaos_move move, int target, int value) {
    Controls input = {(uint8_t)move, (uint8_t)target, (uint8_t)value};
    ACT(INPUT, name, .data = &input, .data_size = sizeof input);
}

void rig_order(const char *name, chaos_move move, int target, int value) {
    Order order = {{(uint8_t)move, (uint8_t)target, (uint8_t)value}};
    ACT(COMMAND, name, .text = "Order", .data = &order, .data_size = sizeof order);
}

void rig_wait(uint64_t duration_us) {
    cluster_run_until(sim, cluster_now_us(sim) + duration_us);
}

void rig_start_match(void) {
    rig_serve();
    rig_join("slow", "delay 100ms");
    rig_join("fast", "delay 10ms 2ms loss 1%");
    bool playing = cluster_wait_until_playing(sim, 5 * SECOND_US);
    cr_assert(playing || cluster_failed(sim), "%s", cluster_waiting_for(sim));
}

void rig_play_all_moves(void) {
    for (int turn = 0; turn < 3 * CHAOS_MOVE_COUNT; turn++) {
        rig_input("slow", (chaos_move)(turn % CHAOS_MOVE_COUNT), turn, turn % 3);
        rig_input("fast", (chaos_move)(turn * 7 % CHAOS_MOVE_COUNT), turn / 2, turn % 4);
        if (turn % 4 == 0) {
            rig_order("slow", CHAOS_PING, turn, turn);
            rig_order("slow", CHAOS_SPAWN_MARKED, 0, turn);
        }
        rig_wait(90 * MS);
    }
}

const cluster_machine *rig_machine(const char *name) {
    return cluster_find(sim, name, NULL);
}

const rtk_machine_info *rig_info(const char *name) {
    return rtk_machine_get_info(rig_machine(name)->runtime);
}

const char *rig_finding_text(void) {
    static char text[2048];
    if (result.findings.count == 0) {
        return "no finding";
    }
    const finding *found = result.findings.items;
    snprintf(text, sizeof text, "seed %d: %s (%s) at tick %d: %s\n%s", (int)options.seed,
             finding_kind_name(found->kind), found->check ? found->check : "", (int)found->tick,
             found->message, found->detail ? found->detail : "");
    return text;
}

const finding *rig_expect_failure(finding_kind kind, const char *check, const char *words) {
    const char *text = rig_finding_text();
    cr_assert_eq(result.findings.count, 1, "%s, but wanted: %s", text, words);
    const finding *found = result.findings.items;
    cr_assert(found->kind == kind && strstr(text, words), "%s\nbut wanted: %s", text, words);
    cr_assert_str_eq(found->check ? found->check : "", check, "%s", text);
    return found;
}

// Makes and destroys a cluster, takes its findings, and answers questions about it.
#include "base/digest.h"
#include "base/suggest.h"
#include "cluster/internal.h"
#include "game/slots.h"
#include "savediff/save_recorder.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STORED_SAVE_BYTES = 1 << 20 // a trace takes several bytes for each field of a world
};

static void keep_worlds(void *context, const char *const names[2],
                        const rtk_world *const worlds[2]) {
    cluster *sim = context;
    for (int i = 0; i < 2 && worlds[i] && cluster_failed(sim) && !sim->has_kept_worlds; i++) {
        if (rtk_world_adapter_bytes(worlds[i]).size <= MOST_STORED_SAVE_BYTES) {
            rtk_trace_write_world(recording_writer(sim->record), names[i], worlds[i]);
        }
    }
    sim->has_kept_worlds = cluster_failed(sim);
}

cluster *cluster_create(sandbox_image *image, const run_options *options, outcome *result,
                        char **error) {
    cluster *sim = must_allocate(1, sizeof *sim);
    sim->source = (game_source){image, options, options->seed};
    sim->result = result;
    sim->recorded.seed = options->seed;
    sim->spare = game_copy_open(&sim->source, SLOT_SPARE, error);
    if (!sim->spare || (sim->spare->game && !game_copy_check_settings(sim->spare, error)) ||
        !network_open(sim, error)) {
        cluster_destroy(sim);
        return NULL;
    }
    sim->record = recording_begin(sim->spare);
    sim->checks = checks_create(
        &(checks_desc){sim->spare, cluster_report, sim, .parted = keep_worlds, .warned = result});
    const char *warning;
    for (size_t i = 0; (warning = sandbox_image_warning(image, i)); i++) {
        outcome_warn(result, "%s", warning);
    }
    if (!sim->spare->game) {
        game_copy_report_fault(sim->spare, (finding){.machine = "retick_game"}, cluster_report,
                               sim);
    }
    return sim;
}

// ---- Findings

bool cluster_failed(const cluster *sim) {
    return sim->result->findings.count > 0;
}

void cluster_report(void *context, const finding *found) {
    cluster *sim = context;
    bool is_expected = false;
    for (size_t i = 0; i < sim->came.count; i++) {
        if (expected_finding_covers(&sim->recorded.expected.items[i], found, sim->now_us)) {
            is_expected = true;
            if (!sim->came.items[i]) {
                sim->came.items[i] = true;
                outcome_add_finding(&sim->expected, found);
            }
        }
    }
    if (is_expected && found->kind == FINDING_DESYNC) {
        save_recorder_note_expected_desync(sim->source.options->recorder);
    }
    // What comes after the first finding is mostly its consequence.
    if (!is_expected && !cluster_failed(sim)) {
        outcome_add_finding(sim->result, found);
    }
}

void cluster_expect(cluster *sim, const expected_finding *expected) {
    expected_finding timed = *expected;
    timed.from_us = timed.from_us > sim->now_us ? timed.from_us : sim->now_us;
    plan_expect(&sim->recorded, &timed);
    *ARRAY_PUSH(&sim->came) = false;
}

void cluster_require(cluster *sim, const char *state) {
    plan_require(&sim->recorded, state);
}

void cluster_check_only_hashes(cluster *sim) {
    checks_keep_only_hashes(sim->checks);
}

const finding *cluster_expected_finding(const cluster *sim, size_t index) {
    return index < sim->expected.findings.count ? &sim->expected.findings.items[index] : NULL;
}

// ---- Looking on

member *cluster_member(const cluster *sim, const char *name, char **error) {
    for (size_t i = 0; i < sim->members.count; i++) {
        if (strcmp(sim->members.items[i]->shown.name, name) == 0) {
            return sim->members.items[i];
        }
    }
    if (error) {
        const char *names[CLUSTER_MAX_STARTS] = {0};
        for (size_t i = 0; i < sim->members.count; i++) {
            names[i] = sim->members.items[i]->shown.name;
        }
        *error = suggest_name("machine", name, names, sim->members.count);
    }
    return NULL;
}

const cluster_machine *cluster_find(const cluster *sim, const char *name, char **error) {
    const member *machine = cluster_member(sim, name, error);
    return machine ? &machine->shown : NULL;
}

const cluster_machine *cluster_machine_at(const cluster *sim, size_t node) {
    return node < sim->members.count ? &sim->members.items[node]->shown : NULL;
}

size_t cluster_held_bytes(const cluster *sim) {
    size_t held = 0;
    for (size_t i = 0; i < sim->copies.count; i++) {
        held += sim->copies.items[i]->held_bytes;
    }
    return held;
}

const cluster_machine *cluster_host(const cluster *sim) {
    const char *name = sim->members.count ? sim->members.items[0]->shown.name : NULL;
    name = name ? checks_latest_host(sim->checks, name) : NULL;
    return name ? cluster_find(sim, name, NULL) : NULL;
}

uint64_t cluster_now_us(const cluster *sim) {
    return sim->now_us;
}

const rtk_game *cluster_game(const cluster *sim) {
    return sim->spare->game;
}

const rtk_netsim *cluster_network(const cluster *sim) {
    return sim->net;
}

const plan *cluster_plan(const cluster *sim) {
    return &sim->recorded;
}

uint64_t cluster_reached(const cluster *sim, const char *state) {
    return checks_reached(sim->checks, state);
}

const char *cluster_state_name(const cluster *sim, size_t index) {
    return checks_state_name(sim->checks, index);
}

uint64_t cluster_digest(const cluster *sim) {
    uint64_t digest = sim->wire_digest;
    for (size_t i = 0; i < sim->members.count; i++) {
        digest = digest_number(digest, journal_digest(sim->members.items[i]->log));
    }
    return digest;
}

// ---- The end

// What the machine of that name printed or, if there is none, what each of them did. Or NULL.
static char *output_of(const cluster *sim, const char *name) {
    const member *only = name ? cluster_member(sim, name, NULL) : NULL;
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    for (size_t i = 0; i < sim->members.count; i++) {
        const member *machine = sim->members.items[i];
        const char *printed = sandbox_output(machine->copy->box, NULL);
        if (machine == only) {
            fputs(printed, out);
        } else if (!only && *printed) {
            fprintf(out, "on \"%s\":\n%s%s", machine->shown.name, printed,
                    printed[strlen(printed) - 1] == '\n' ? "" : "\n");
        }
    }
    fclose(out);
    if (size == 0) {
        free(text);
        return NULL;
    }
    return text;
}

static void warn_of_copies(const cluster *sim) {
    for (size_t i = 0; i < sim->copies.count; i++) {
        const game_copy *copy = sim->copies.items[i];
        if (copy->adapter) {
            adapter_warn(copy->adapter, sim->result);
        }
        if (sandbox_has_threads(copy->box)) {
            outcome_warn(sim->result, "the game started a thread, so this run may not repeat");
        }
    }
}

static void write_outcome(const cluster *sim) {
    outcome *result = sim->result;
    const rtk_netsim_stats *traffic = rtk_netsim_get_total_stats(sim->net);
    result->digest = cluster_digest(sim);
    result->compares_saves = sim->spare->adapter && adapter_compares_saves(sim->spare->adapter);
    warn_of_copies(sim);
    result->figures = sim->figures;
    result->figures.duration_us = sim->now_us;
    result->figures.packets_sent = traffic->sent;
    result->figures.packets_delivered = traffic->delivered;
    result->figures.packets_lost = traffic->lost;
    result->figures.bytes_sent = traffic->sent_bytes;
    result->figures.bytes_delivered = traffic->delivered_bytes;
    const char *state;
    for (size_t i = 0; (state = cluster_state_name(sim, i)); i++) {
        outcome_reach(result, state,
                      cluster_reached(sim, state) - outcome_reach_count(result, state));
    }
    for (size_t i = 0; i < result->findings.count; i++) {
        finding *found = &result->findings.items[i];
        found->output = found->output ? found->output : output_of(sim, found->machine);
    }
    free(result->output);
    result->output = result->findings.count ? NULL : output_of(sim, NULL);
}

static const plan *plan_for_trace(const cluster *sim) {
    plan *recorded_plan = sim->source.options->recorded_plan;
    if (recorded_plan && save_recorder_is_recording(sim->source.options->recorder)) {
        *recorded_plan = plan_copy(&sim->recorded);
    }
    return recorded_plan && recorded_plan->actions.count ? recorded_plan : &sim->recorded;
}

void cluster_destroy(cluster *sim) {
    if (!sim) {
        return;
    }
    if (sim->checks) {
        write_outcome(sim);
    }
    recording_end(sim->record, plan_for_trace(sim), sim->result);
    checks_destroy(sim->checks);
    network_close(sim);
    for (size_t i = 0; i < sim->members.count; i++) {
        journal_destroy(sim->members.items[i]->log);
        free((char *)sim->members.items[i]->shown.name);
        free(sim->members.items[i]);
    }
    for (size_t i = 0; i < sim->copies.count; i++) {
        game_copy_close(sim->copies.items[i]);
    }
    for (size_t i = 0; i < sim->builds.count; i++) {
        build_free(sim->builds.items[i]);
    }
    free(sim->builds.items);
    game_copy_close(sim->spare);
    save_recorder_judge(sim->source.options->recorder, sim->source.image, sim->source.options);
    plan_clear(&sim->recorded);
    outcome_clear(&sim->expected);
    free(sim->came.items);
    free(sim->observers.items);
    free(sim->drops.items);
    free(sim->copies.items);
    free(sim->members.items);
    free(sim);
}

// Creates and destroys a cluster, connects its parts, and writes the outcome of its run.
#include "base/digest.h"
#include "cluster/internal.h"
#include "game/slots.h"
#include "savediff/save_recorder.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_STORED_SAVE_BYTES = 1 << 20 // a trace takes several bytes for each field of a world
};

// Puts both sides of the desync that failed the run into its trace.
static void record_desync(void *context, const char *const names[2],
                          const rtk_world *const worlds[2]) {
    cluster *sim = context;
    for (int i = 0; i < 2 && worlds[i] && cluster_failed(sim) && !sim->has_recorded_desync; i++) {
        if (rtk_world_adapter_bytes(worlds[i]).size <= MAX_STORED_SAVE_BYTES) {
            rtk_trace_write_world(recording_writer(sim->record), names[i], worlds[i]);
        }
    }
    sim->has_recorded_desync = cluster_failed(sim);
}

static void record_settled_world(void *context, const checked_world *settled) {
    const cluster *sim = context;
    save_recorder_settle(sim->source.options->recorder,
                         &(settled_world){settled->match_id, settled->copy->adapter, settled->world,
                                          settled->record, settled->was_loaded, sim->now_us});
}

static void record_confirmed_world(void *context, const checked_world *confirmed) {
    const cluster *sim = context;
    save_recorder_confirm(sim->source.options->recorder,
                          &(confirmed_world){confirmed->match_id, confirmed->copy->adapter,
                                             confirmed->server_copy->adapter, confirmed->world,
                                             confirmed->server_world});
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
    sim->checks = checks_create(&(checks_desc){.spare = sim->spare,
                                               .warnings = result,
                                               .report = cluster_report,
                                               .on_desync = record_desync,
                                               .on_settled = record_settled_world,
                                               .on_confirmed = record_confirmed_world,
                                               .context = sim});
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

void cluster_check_only_hashes(cluster *sim) {
    checks_keep_only_hashes(sim->checks);
}

// ---- Queries

size_t cluster_held_bytes(const cluster *sim) {
    size_t held = 0;
    for (size_t i = 0; i < sim->copies.count; i++) {
        held += sim->copies.items[i]->held_bytes;
    }
    return held;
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
    for (size_t i = 0; i < sim->nodes.count; i++) {
        digest = digest_number(digest, journal_digest(sim->nodes.items[i]->log));
    }
    return digest;
}

// ---- The outcome

// Returns the output of the named machine, or of all if none has that name. NULL if it is empty.
static char *output_of(const cluster *sim, const char *name) {
    const cluster_node *only = name ? nodes_find(sim, name, NULL) : NULL;
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    for (size_t i = 0; i < sim->nodes.count; i++) {
        const cluster_node *node = sim->nodes.items[i];
        const machine_ops *ops = node->machine->ops;
        const char *printed = ops->output ? ops->output(node->machine) : "";
        if (node == only) {
            fputs(printed, out);
        } else if (!only && *printed) {
            fprintf(out, "on \"%s\":\n%s%s", node->view.name, printed,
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

static void collect_warnings(const cluster *sim) {
    for (size_t i = 0; i < sim->copies.count; i++) {
        const game_copy *copy = sim->copies.items[i];
        if (copy->adapter) {
            adapter_warn(copy->adapter, sim->result);
        }
    }
}

static void warn_of_plugins(const cluster *sim) {
    for (size_t i = 0; i < sim->copies.count; i++) {
        const game_copy *copy = sim->copies.items[i];
        const char *warning;
        for (size_t j = 0; copy && (warning = sandbox_warning(copy->box, j)); j++) {
            outcome_warn(sim->result, "%s", warning);
        }
    }
}

static void write_outcome(const cluster *sim) {
    outcome *result = sim->result;
    const rtk_netsim_stats *traffic = rtk_netsim_get_total_stats(sim->net);
    result->digest = cluster_digest(sim);
    result->compares_saves = sim->spare->adapter && adapter_compares_saves(sim->spare->adapter);
    collect_warnings(sim);
    result->figures = sim->figures;
    result->figures.machines = sim->nodes.count;
    result->figures.duration_us = sim->now_us;
    result->figures.packets_sent = traffic->sent;
    result->figures.packets_delivered = traffic->delivered;
    result->figures.packets_lost = traffic->lost;
    result->figures.bytes_sent = traffic->sent_bytes;
    result->figures.bytes_delivered = traffic->delivered_bytes;
    warn_of_plugins(sim);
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
    // In a lockstep game, it is the attempt that got furthest which shows what affects play.
    bool is_lockstep =
        sim->spare && sim->spare->game && rtk_game_get_info(sim->spare->game)->lockstep;
    if (recorded_plan &&
        (is_lockstep ? sim->recorded.end_us >= recorded_plan->end_us
                     : save_recorder_is_recording(sim->source.options->recorder))) {
        plan_clear(recorded_plan);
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
    while (sim->nodes.count) {
        nodes_remove_last(sim);
    }
    for (size_t i = 0; i < sim->copies.count; i++) {
        game_copy_close(sim->copies.items[i]);
    }
    for (size_t i = 0; i < sim->builds.count; i++) {
        reload_build_free(sim->builds.items[i]);
    }
    free(sim->builds.items);
    saves_free(sim);
    game_copy_close(sim->spare);
    save_recorder_judge(sim->source.options->recorder, sim->source.image, sim->source.options);
    plan_clear(&sim->recorded);
    outcome_clear(&sim->expected);
    free(sim->expectation_met.items);
    free(sim->observers.items);
    free(sim->drops.items);
    free(sim->copies.items);
    free(sim->nodes.items);
    free(sim);
}

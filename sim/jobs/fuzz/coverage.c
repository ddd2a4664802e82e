// Collects the edges that a game's machines took, the states that they reached and the handlers
// that they called.
//
// The server runs each tick once, so its count for an edge says something about the match. The
// clients' counts mostly reflect the network. But an edge that a client took more often than the
// server belongs to local code, a misprediction or a rollback, and that is where desyncs begin.
#include "fuzz/coverage.h"

#include "base/digest.h"
#include "checks/reach.h"
#include "cluster/observer.h"
#include "fuzz/comparisons.h"

#include <string.h>

enum {
    MANY_TIMES = 8, // higher counts are treated alike
    STATE_COUNTERS = 8192,
    CODE_COUNTERS = 1024,

    STATES_AT = 8, // the first counter belongs to the worker
    CODE_AT = STATES_AT + STATE_COUNTERS,
    DISTANCES_AT = CODE_AT + CODE_COUNTERS,
    EDGES_AT = DISTANCES_AT + DISTANCE_COUNTERS, // the server's, and then the clients'
};

static coverage all;
static uint8_t *on_server, *most_on_clients, *scratch;
static uint8_t calls[CODE_COUNTERS];
static void (*on_superseded)(size_t counter);

static void take_edges(sandbox *box) {
    if (all.edge_count == 0) {
        return;
    }
    if (sandbox_get_environment(box)->slot == 0) {
        sandbox_take_coverage(box, on_server, all.edge_count);
        return;
    }
    memset(scratch, 0, all.edge_count);
    sandbox_take_coverage(box, scratch, all.edge_count);
    for (size_t i = 0; i < all.edge_count; i++) {
        most_on_clients[i] = scratch[i] > most_on_clients[i] ? scratch[i] : most_on_clients[i];
    }
}

sandbox_image *coverage_open(const char *game_path, coverage *opened, char **error) {
    static const sandbox_tracer tracer = {comparisons_record, comparisons_record_switch,
                                          comparisons_record_text, take_edges};
    sandbox_trace(&tracer);
    sandbox_image *image = sandbox_image_load(game_path, error);
    size_t edges = image ? sandbox_coverage_size(image) : 0;
    all.edge_count = edges < MOST_EDGES ? edges : MOST_EDGES;
    all.count = EDGES_AT + 2 * all.edge_count;
    all.counters = must_allocate(all.count, 1);
    on_server = must_allocate(3 * all.edge_count + 1, 1);
    most_on_clients = on_server + all.edge_count;
    scratch = most_on_clients + all.edge_count;
    *opened = all;
    return image;
}

static void count_call(void *context, const cluster_machine *machine, const rtk_note *note) {
    (void)context;
    if (is_from_first_server(machine, note) && note->kind == RTK_NOTE_CALL_BEGIN) {
        uint8_t *count = &calls[note->code->index % CODE_COUNTERS];
        *count = *count < MANY_TIMES ? (uint8_t)(*count + 1) : MANY_TIMES;
    }
}

void coverage_on_start(cluster *sim) {
    memset(on_server, 0, 2 * all.edge_count);
    memset(calls, 0, sizeof calls);
    comparisons_begin_run();
    if (all.edge_count == 0) {
        cluster_add_observer(sim, (cluster_observer){.note = count_call});
    }
}

// The game's own counters wrap at 256, so the server's are collected on every tick.
void coverage_on_tick(cluster *sim) {
    const cluster_machine *server = cluster_machine_at(sim, 0);
    sandbox *box = sandbox_owner_of((uintptr_t)server->runtime).box;
    if (box) {
        take_edges(box);
    }
}

void coverage_mark_edges(uint8_t *edges) {
    for (size_t i = 0; i < all.edge_count; i++) {
        if ((on_server[i] || most_on_clients[i]) && !edges[i]) {
            edges[i] = 1;
        }
    }
}

// libFuzzer distinguishes the counts 1, 2, 3, 4, 8, 16, 32 and 128. Most built-in counts just grow
// with the length of a run, so they get only two levels.
static uint8_t rate_state(const outcome *result, const reach_count *state) {
    if (reach_is_built_in(result, state->name)) {
        return state->count < MANY_TIMES ? 1 : 2;
    }
    return (uint8_t)(state->count < UINT8_MAX ? state->count : UINT8_MAX);
}

static void forward_superseded(uint8_t *counter) {
    on_superseded((size_t)(counter - all.counters));
}

void coverage_count(const outcome *result, void (*superseded)(size_t counter)) {
    for (size_t i = 0; i < result->reached.count; i++) {
        const reach_count *state = &result->reached.items[i];
        if (state->count) {
            all.counters[STATES_AT + digest_text(0, state->name) % STATE_COUNTERS] =
                rate_state(result, state);
        }
    }
    memcpy(all.counters + CODE_AT, calls, sizeof calls);
    on_superseded = superseded;
    comparisons_end_run(all.counters + DISTANCES_AT, forward_superseded);
    uint8_t *edges = all.counters + EDGES_AT;
    for (size_t i = 0; i < all.edge_count; i++) {
        edges[i] = on_server[i] < MANY_TIMES ? on_server[i] : MANY_TIMES;
        edges[all.edge_count + i] = most_on_clients[i] > on_server[i] && on_server[i] < MANY_TIMES;
    }
}

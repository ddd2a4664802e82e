// Runs a trace's plan again, to see what no trace holds: packets, lifecycle events and drawings.
#include "report/rerun.h"

#include "base/json.h"
#include "cluster/observer.h"
#include "report/drawings.h"

#include <stdlib.h>

typedef struct watched {
    bool is_known;
    lane *shown;
    uint64_t frames, next_entry;
    json_t *latest[JOURNAL_FORGOTTEN + 1]; // the lane's last entry of each kind
} watched;

typedef struct rerun {
    timeline *line;
    cluster *sim;
    watched machines[CLUSTER_MAX_STARTS];
    bool is_same;
} rerun;

static watched *machine_at(rerun *self, uint32_t node) {
    watched *machine = &self->machines[node];
    if (!machine->is_known) {
        machine->is_known = true;
        machine->shown = timeline_lane(self->line, cluster_machine_at(self->sim, node)->name);
    }
    return machine;
}

static lane_cell *cell_at(rerun *self, uint32_t node, uint64_t time_us) {
    lane *shown = machine_at(self, node)->shown;
    bool is_within = time_us >= self->line->start_us && time_us <= self->line->end_us;
    return shown && is_within ? &shown->cells[timeline_column(self->line, time_us)] : NULL;
}

// A loss shows on the lane of the client, whichever way the packet went.
static void count_packet(void *context, const rtk_netsim_event *event) {
    rerun *self = context;
    const rtk_netsim_packet *packet = event->packet;
    lane_cell *sender = cell_at(self, packet->from, event->time_us);
    if (event->kind == RTK_NETSIM_SENT && sender) {
        sender->sent_bytes += (uint32_t)packet->size_bytes;
    } else if (event->kind == RTK_NETSIM_LOST) {
        lane_cell *loser = sender && !(sender->state & LANE_SERVING)
                               ? sender
                               : cell_at(self, packet->to, event->time_us);
        if (loser) {
            loser->lost_packets++;
        }
    }
}

// An entry is a column, a kind, a count, and the entity and the handler of the first.
static void add_lifecycle_event(rerun *self, watched *machine, const journal_entry *entry) {
    json_int_t column = (json_int_t)timeline_column(self->line, entry->time_us);
    json_t **latest = &machine->latest[entry->kind];
    if (*latest && json_integer_value(json_array_get(*latest, 0)) == column) {
        json_t *count = json_array_get(*latest, 2);
        json_integer_set(count, json_integer_value(count) + 1);
        return;
    }
    *latest = json_pack("[IsiIo]", column, journal_kind_name(entry->kind), 1,
                        (json_int_t)entry->entity.slot, json_text(entry->handler));
    json_array_append_new(machine->shown->lifecycle_events, *latest);
}

static void look_at(rerun *self, const cluster_machine *seen) {
    watched *machine = machine_at(self, seen->node);
    lane_cell *now = cell_at(self, seen->node, cluster_now_us(self->sim));
    for (; now && machine->next_entry < journal_end(seen->log); machine->next_entry++) {
        const journal_entry *entry = journal_at(seen->log, machine->next_entry);
        if (entry && entry->kind <= JOURNAL_FORGOTTEN) {
            add_lifecycle_event(self, machine, entry);
        }
    }
    machine->next_entry = journal_end(seen->log);
    if (now && seen->runtime && seen->frames != machine->frames) {
        drawings_keep(self->line, machine->shown, (size_t)(now - machine->shown->cells),
                      seen->runtime);
    }
    machine->frames = seen->frames;
}

static void look(void *context) {
    rerun *self = context;
    const cluster_machine *seen;
    for (size_t node = 0; (seen = cluster_machine_at(self->sim, node)); node++) {
        look_at(self, seen);
    }
}

static void compare_tick(void *context, const cluster_machine *machine, const rtk_note *note) {
    rerun *self = context;
    const timeline *line = self->line;
    self->is_same |= is_from_first_server(machine, note) && note->kind == RTK_NOTE_CONFIRMED &&
                     note->tick == line->last_tick &&
                     cluster_now_us(self->sim) == line->last_settled_us &&
                     (uint32_t)rtk_world_hash(note->world) == line->last_check;
}

bool rerun_watch(timeline *line, sandbox_image *image) {
    const saved_run *run = line->run;
    if (!run->metadata.has_plan) {
        timeline_note(line, "The trace holds no plan (the list of a run's actions) to run again, "
                            "so it has no packets, lifecycle "
                            "events or drawings");
        return false;
    }
    run_options options = run->options;
    options.seed = run->metadata.steps.seed;
    outcome result = {0};
    char *error = NULL;
    rerun self = {.line = line, .sim = cluster_create(image, &options, &result, &error)};
    if (self.sim) {
        cluster_add_observer(self.sim, (cluster_observer){look, count_packet, compare_tick, &self});
        cluster_play(self.sim, &run->metadata.steps, NULL);
        look(&self);
        cluster_destroy(self.sim);
    }
    if (error) {
        timeline_note(line, "The run couldn't be repeated to collect its packets and drawings: %s",
                      error);
    } else if (line->has_settled && !self.is_same) {
        timeline_note(line, "When it was repeated, the run diverged from the trace. Its packets, "
                            "lifecycle events and drawings are those of the second run");
    }
    outcome_clear(&result);
    free(error);
    return self.sim != NULL;
}

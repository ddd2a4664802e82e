// Observes the cluster on behalf of the membership, literal id and activity trackers.
#include "script/monitor.h"

#include "cluster/observer.h"

#include <string.h>

static void add_name(name_list *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return;
        }
    }
    *ARRAY_PUSH(names) = must_copy(name);
}

static void note_activity(void *context, const cluster_machine *machine, const rtk_note *note) {
    script_activity *activity = context;
    if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) {
        add_name(&activity->systems, note->code->name);
    } else if (note->kind == RTK_NOTE_COMMAND_RUN) {
        add_name(&activity->commands, note->type->name);
    } else if (note->side == RTK_SIDE_CLIENT &&
               (note->kind == RTK_NOTE_RESTORING || note->kind == RTK_NOTE_WORLD)) {
        add_name(&activity->clients, machine->name);
    }
}

void monitor_update(run_monitor *monitor) {
    if (!cluster_failed(monitor->sim)) {
        membership_update(&monitor->members, monitor->sim);
        literal_ids_update(&monitor->ids, monitor->sim);
    }
}

static void after_step(void *monitor) {
    monitor_update(monitor);
}

void monitor_begin(run_monitor *monitor, cluster *sim, bool records_activity) {
    monitor->sim = sim;
    cluster_add_observer(sim, (cluster_observer){.stepped = after_step, .context = monitor});
    if (records_activity) {
        cluster_add_observer(
            sim, (cluster_observer){.note = note_activity, .context = &monitor->activity});
    }
}

void monitor_finish_run(run_monitor *monitor, outcome *result) {
    membership_end_script(&monitor->members, monitor->sim, result);
    if (cluster_finish(monitor->sim)) {
        membership_end_run(&monitor->members, monitor->sim, result);
        literal_ids_check(&monitor->ids, monitor->sim, result);
    } else {
        membership_explain(&monitor->members, monitor->sim, result->findings.items);
    }
}

void monitor_clear(run_monitor *monitor) {
    membership_clear(&monitor->members);
    script_activity_clear(&monitor->activity);
    free(monitor->ids.items);
    *monitor = (run_monitor){0};
}

// Watches a scenario's run to verify that it tested what its script intended.
#ifndef RETICK_SCRIPT_MONITOR_H
#define RETICK_SCRIPT_MONITOR_H

#include "script/entity_ids.h"
#include "script/membership.h"
#include "script/script.h"

// It starts as all zero. Literal ids can be added before the run begins.
typedef struct run_monitor {
    cluster *sim;
    membership members;
    literal_ids ids;
    script_activity activity;
} run_monitor;

void monitor_begin(run_monitor *monitor, cluster *sim, bool records_activity);
// Call this after each action. The monitor sees the cluster's steps by itself.
void monitor_update(run_monitor *monitor);
// Finishes the cluster's run, and adds a finding if the run left something untested.
void monitor_finish_run(run_monitor *monitor, outcome *result);
void monitor_clear(run_monitor *monitor);

#endif

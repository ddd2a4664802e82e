// Keeps a cluster's observers, and passes each step, packet and note on to them.
#include "cluster/internal.h"

void cluster_add_observer(cluster *sim, cluster_observer observer) {
    *ARRAY_PUSH(&sim->observers) = observer;
}

void cluster_remove_observer(cluster *sim, const void *context) {
    size_t kept = 0;
    for (size_t i = 0; i < sim->observers.count; i++) {
        if (sim->observers.items[i].context != context) {
            sim->observers.items[kept++] = sim->observers.items[i];
        }
    }
    sim->observers.count = kept;
}

void observers_notify_step(const cluster *sim) {
    for (size_t i = 0; i < sim->observers.count; i++) {
        const cluster_observer *observer = &sim->observers.items[i];
        if (observer->stepped) {
            observer->stepped(observer->context);
        }
    }
}

void observers_notify_packet(const cluster *sim, const rtk_netsim_event *event) {
    for (size_t i = 0; i < sim->observers.count; i++) {
        const cluster_observer *observer = &sim->observers.items[i];
        if (observer->packet) {
            observer->packet(observer->context, event);
        }
    }
}

void observers_notify_note(const cluster *sim, const cluster_machine *machine,
                           const rtk_note *note) {
    for (size_t i = 0; i < sim->observers.count; i++) {
        const cluster_observer *observer = &sim->observers.items[i];
        if (observer->note) {
            observer->note(observer->context, machine, note);
        }
    }
}

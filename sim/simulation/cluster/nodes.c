// Keeps the list of a cluster's nodes, and connects each to its machine.
#include "base/suggest.h"
#include "cluster/internal.h"

#include <stdlib.h>
#include <string.h>

static void report(void *context, const finding *found) {
    const cluster_node *node = context;
    cluster_report(node->sim, found);
}

cluster_node *nodes_add(cluster *sim, const char *name, simulated_machine *machine) {
    cluster_node *node = must_allocate(1, sizeof *node);
    *node = (cluster_node){.sim = sim, .machine = machine, .log = journal_create()};
    node->view = (cluster_machine){
        .name = must_copy(name), .node = (uint32_t)sim->nodes.count, .log = node->log};
    machine->services = (machine_services){&sim->now_us, network_send, report, node};
    *ARRAY_PUSH(&sim->nodes) = node;
    return node;
}

void nodes_remove_last(cluster *sim) {
    cluster_node *node = sim->nodes.items[--sim->nodes.count];
    node->machine->ops->destroy(node->machine);
    journal_destroy(node->log);
    free((char *)node->view.name);
    free(node);
}

cluster_node *nodes_find(const cluster *sim, const char *name, char **error) {
    for (size_t i = 0; i < sim->nodes.count; i++) {
        if (strcmp(sim->nodes.items[i]->view.name, name) == 0) {
            return sim->nodes.items[i];
        }
    }
    if (error) {
        const char **names = must_allocate(sim->nodes.count + 1, sizeof *names);
        for (size_t i = 0; i < sim->nodes.count; i++) {
            names[i] = sim->nodes.items[i]->view.name;
        }
        *error = suggest_name("machine", name, names, sim->nodes.count);
        free(names);
    }
    return NULL;
}

const cluster_machine *cluster_find(const cluster *sim, const char *name, char **error) {
    const cluster_node *node = nodes_find(sim, name, error);
    return node ? &node->view : NULL;
}

const cluster_machine *cluster_machine_at(const cluster *sim, size_t node) {
    return node < sim->nodes.count ? &sim->nodes.items[node]->view : NULL;
}

const cluster_machine *cluster_host(const cluster *sim) {
    const char *name = sim->nodes.count ? sim->nodes.items[0]->view.name : NULL;
    name = name ? checks_latest_host(sim->checks, name) : NULL;
    return name ? cluster_find(sim, name, NULL) : NULL;
}

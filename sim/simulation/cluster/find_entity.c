// Searches the worlds of all machines for an entity.
#include "cluster/cluster.h"

static bool has_entity(machine_world *in, rtk_entity entity) {
    const rtk_machine *runtime = in->machine ? in->machine->runtime : NULL;
    in->world = runtime ? rtk_machine_world(runtime, in->which) : NULL;
    return in->world && rtk_same_entity(rtk_world_at(in->world, entity.slot), entity);
}

machine_world cluster_find_entity(const cluster *sim, rtk_entity entity) {
    machine_world in = {cluster_host(sim), RTK_WORLD_SERVER, NULL};
    for (size_t node = 0; !has_entity(&in, entity); node++) {
        in.machine = cluster_machine_at(sim, node);
        if (!in.machine) {
            return (machine_world){0};
        }
        in.which = in.machine->headless ? RTK_WORLD_CONFIRMED : RTK_WORLD_PREDICTED;
    }
    return in;
}

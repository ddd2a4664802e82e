// The interface between a cluster and one of its machines. The cluster's time loop and network
// use nothing else, so a new kind of machine only has to implement these operations.
#ifndef RETICK_MODEL_MACHINE_H
#define RETICK_MODEL_MACHINE_H

#include "model/plan.h"

#include <retick/match.h>

// Machines address each other by node number, which is their position in the cluster.
#define MACHINE_NO_NODE UINT32_MAX
#define MACHINE_NEVER_US UINT64_MAX

// What the cluster provides to a machine.
typedef struct machine_services {
    const uint64_t *now_us; // the cluster's virtual time
    // Sends a copy of the packet. One that is addressed to no existing node is dropped.
    void (*send)(void *context, uint32_t to_node, rtk_bytes packet);
    void (*report)(void *context, const finding *found);
    void *context;
} machine_services;

// The first member of every kind of machine.
typedef struct simulated_machine {
    const struct machine_ops *ops;
    machine_services services; // set by the cluster before the first start

    // The machine keeps these up to date, and the cluster reads them between operations.
    bool running;
    uint64_t wake_us;     // when it must next run: later than now, or MACHINE_NEVER_US
    bool wakes_on_packet; // otherwise packets wait in the network until wake_us
} simulated_machine;

// An operation that returns text refuses bad input with it, and has then changed nothing. The
// caller frees the text. `peer` is the node of the action's peer, or MACHINE_NO_NODE.
typedef struct machine_ops {
    // Starts or restarts the program, as an ACTION_START describes.
    char *(*start)(simulated_machine *self, const action *step, uint32_t peer);
    // Hands over a packet, which is only borrowed. run_until follows the last of a batch.
    void (*deliver)(simulated_machine *self, uint32_t from_node, rtk_bytes packet);
    // Does all the work that is due up to this time, which is the cluster's present.
    void (*run_until)(simulated_machine *self, uint64_t time_us);
    // Ends the program. Unless `cleanly` is set, it gets no chance to react, as in a crash.
    void (*stop)(simulated_machine *self, bool cleanly);
    // Frees the machine, whether or not it is running.
    void (*destroy)(simulated_machine *self);

    // The rest may be NULL.

    // Applies any action other than a start, a stop or a network fault.
    char *(*apply)(simulated_machine *self, const action *step, uint32_t peer);
    // Ends the faults that `apply` injected, such as a stall, so that the run can converge.
    void (*end_faults)(simulated_machine *self);
    // Returns what the program has printed since its latest start.
    const char *(*output)(const simulated_machine *self);
} machine_ops;

#endif

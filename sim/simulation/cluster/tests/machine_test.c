// A second kind of machine, written only against model/machine.h, runs on the cluster's network
// and time loop.
#include "cluster/tests/rig.h"

#include <stdlib.h>

TestSuite(machine_interface, .fini = rig_clear);

// It sends "ping" to its peer every 100 ms, if it has one, and answers each "ping" with "pong".
// Like a process that blocks in poll, it wakes as soon as a packet arrives.
typedef struct echo_machine {
    simulated_machine base;
    uint32_t peer, pinged_by;
    int pongs, clean_stops;
    uint64_t ping_sent_us, round_trip_us;
} echo_machine;

#define PING_INTERVAL_US (100 * MS)

static void echo_send(echo_machine *echo, uint32_t to_node, const char *word) {
    const machine_services *services = &echo->base.services;
    services->send(services->context, to_node, (rtk_bytes){(const uint8_t *)word, 4});
}

static char *echo_start(simulated_machine *self, const action *step, uint32_t peer) {
    (void)step;
    echo_machine *echo = (echo_machine *)self;
    echo->peer = peer;
    echo->pinged_by = MACHINE_NO_NODE;
    self->running = self->wakes_on_packet = true;
    self->wake_us =
        peer == MACHINE_NO_NODE ? MACHINE_NEVER_US : *self->services.now_us + PING_INTERVAL_US;
    return NULL;
}

static void echo_deliver(simulated_machine *self, uint32_t from_node, rtk_bytes packet) {
    echo_machine *echo = (echo_machine *)self;
    if (packet.size != 4) {
        self->services.report(self->services.context,
                              &(finding){.kind = FINDING_CRASH, .message = "malformed packet"});
        self->running = false;
    } else if (memcmp(packet.data, "ping", 4) == 0) {
        echo->pinged_by = from_node;
    } else {
        echo->pongs++;
        echo->round_trip_us = *self->services.now_us - echo->ping_sent_us;
    }
}

static void echo_run_until(simulated_machine *self, uint64_t time_us) {
    echo_machine *echo = (echo_machine *)self;
    if (echo->pinged_by != MACHINE_NO_NODE) {
        echo_send(echo, echo->pinged_by, "pong");
        echo->pinged_by = MACHINE_NO_NODE;
    }
    if (self->wake_us <= time_us) {
        echo_send(echo, echo->peer, "ping");
        echo->ping_sent_us = time_us;
        self->wake_us = time_us + PING_INTERVAL_US;
    }
}

static void echo_stop(simulated_machine *self, bool cleanly) {
    ((echo_machine *)self)->clean_stops += cleanly;
    self->running = false;
}

static void echo_destroy(simulated_machine *self) {
    free(self);
}

static echo_machine *start_echo(const char *name, const char *peer) {
    static const machine_ops ops = {.start = echo_start,
                                    .deliver = echo_deliver,
                                    .run_until = echo_run_until,
                                    .stop = echo_stop,
                                    .destroy = echo_destroy};
    echo_machine *echo = must_allocate(1, sizeof *echo);
    echo->base.ops = &ops;
    nodes_add(sim, name, &echo->base);
    ACT(START, name, .peer = peer);
    return echo;
}

// Returns the machine that pings.
static echo_machine *start_pair(const char *link) {
    start_echo("responder", NULL);
    echo_machine *pinger = start_echo("pinger", "responder");
    ACT(LINK, "pinger", .peer = "responder", .link = rig_link(link));
    return pinger;
}

Test(machine_interface, a_machine_wakes_on_its_timer_and_when_a_packet_arrives) {
    rig_open(1, NULL, NULL);
    const echo_machine *pinger = start_pair("delay 15ms");
    rig_wait(1050 * MS);
    cr_expect_eq(pinger->pongs, 10);
    cr_expect_eq(pinger->round_trip_us, 30 * MS);
}

Test(machine_interface, a_packet_without_delay_wakes_a_machine_that_has_had_its_turn) {
    rig_open(1, NULL, NULL);
    const echo_machine *pinger = start_pair("delay 0ms");
    rig_wait(150 * MS);
    cr_expect_eq(pinger->pongs, 1);
    cr_expect_eq(pinger->round_trip_us, 1);
}

Test(machine_interface, network_faults_crashes_and_restarts_apply_to_any_kind_of_machine) {
    rig_open(1, NULL, NULL);
    const echo_machine *pinger = start_pair("delay 10ms");
    ACT(PARTITION, "responder");
    rig_wait(550 * MS);
    ACT(REPAIR, "responder");
    ACT(CRASH, "responder");
    rig_wait(500 * MS);
    ACT(START, "responder");
    cr_expect_eq(pinger->pongs, 0);
    rig_wait(500 * MS);
    cr_expect_eq(pinger->pongs, 5, "pings that arrived while it was down are discarded");
}

Test(machine_interface, an_action_that_a_kind_of_machine_lacks_is_refused) {
    rig_open(1, NULL, NULL);
    start_echo("echo", NULL);
    char *error = NULL;
    cr_assert_not(cluster_apply(sim, &(action){.kind = ACTION_HOST, .machine = "echo"}, &error));
    cr_expect_str_eq(error, "\"echo\" doesn't support the action \"host\"");
    free(error);
}

Test(machine_interface, two_kinds_share_a_cluster_and_all_stop_cleanly_at_the_end) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    const echo_machine *pinger = start_pair("delay 10ms");
    rig_play_all_moves();
    cluster_finish(sim);
    ASSERT_PASSED();
    cr_expect(pinger->pongs > 10 && pinger->clean_stops == 1);
}

Test(machine_interface, a_finding_of_any_kind_of_machine_fails_the_run) {
    rig_open(1, NULL, NULL);
    start_echo("echo", NULL);
    rig_join("player", "delay 10ms"); // the first machine is its default server
    rig_wait(SECOND_US);
    rig_expect_failure(FINDING_CRASH, "", "malformed packet");
}

// Machines on one clock, joined by a queue that delays, holds or drops their datagrams.
#ifndef RETICK_TESTS_NETWORK_H
#define RETICK_TESTS_NETWORK_H

#include "rig/blank_game.h"

enum {
    STEP_US = TICK_US / 4,
    DELAY_US = 3 * TICK_US
};

typedef struct Node {
    rtk_machine *machine;
    rtk_address address;
    bool framed;      // it runs a frame in each step
    bool holding;     // what is sent to it waits
    bool dropping;    // what is sent to it is lost
    bool frozen;      // it neither updates nor receives
    uint32_t deaf_to; // a bit for each node, in the order of making, whose datagrams it loses
    bool may_desync;
    uint64_t sent_digest;
    // Sees each datagram just before the machine does.
    void (*tap)(struct Node *node, const rtk_address *from, rtk_bytes datagram);
    void (*watch)(struct Node *node, const rtk_note *note);
} Node;

extern uint64_t now_us;
// STEP_US and 0 at first.
extern uint64_t step_us;
extern uint32_t loss_percent;
// Otherwise an update or a frame that runs out of memory fails the test.
extern bool may_run_out_of_memory;

// An idle machine that runs no frames. The first one made is everyone's default server.
Node *add_node(const rtk_game *game);
// A framed machine in no match, and one that plays alone.
Node *launch(declare_fn *declare);
Node *play_alone(declare_fn *declare);

// An unframed host that is player 1, and a framed client that is player 2. Both return when it
// plays, with the journal empty.
extern Node *host, *client;
void play_together(declare_fn *declare);
void join(Node *node, rtk_join_desc desc);

// A dedicated server, which becomes `host`, and a framed client that has joined it.
Node *serve(declare_fn *declare, rtk_hosting_desc desc);
Node *add_player(declare_fn *declare);

void run_step(void);
void run_ticks(uint32_t ticks);
// Long enough for the client to see the effects of all hooks confirmed.
void settle(void);

// Adds a hook, and runs until the last machine made has predicted its tick.
void predict(tick_fn *function);
// Adds a hook in the server phase, where no client can predict it.
void run_on_server_only(tick_fn *function);

// One frame at the present time.
void run_frame(Node *node);
rtk_status try_in_frame(Node *node, frame_fn *function);
void in_frame(Node *node, frame_fn *function);
#define expect_frame_says(node, expected)                                                          \
    do {                                                                                           \
        take_said();                                                                               \
        run_frame(node);                                                                           \
        expect_said(expected);                                                                     \
    } while (0)

const rtk_machine_info *info(Node *node);
const rtk_world *world_on(Node *node, rtk_which_world which);

// Destroys the machines and starts the clock again, so that a test can compare two runs.
void reset_network(void);

#endif

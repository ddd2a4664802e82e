// Carries datagrams between machines, and drives their updates and frames.
#include "rig/network.h"

#include <string.h>

typedef struct Datagram {
    Node *from, *to;
    uint64_t due_us;
    size_t size;
    uint8_t bytes[RTK_MAX_DATAGRAM_BYTES];
} Datagram;

enum {
    START_US = 1000000
};

uint64_t now_us = START_US, step_us = STEP_US;
uint32_t loss_percent;
bool may_run_out_of_memory;
Node *host, *client;

static Node nodes[8];
static size_t node_count;
static Datagram queue[4096];
static size_t queued;

static void enqueue(void *context, const rtk_address *to, rtk_bytes datagram) {
    Node *from = context;
    size_t index = to->bytes[0] - 1u;
    cr_assert_leq(datagram.size, RTK_MAX_DATAGRAM_BYTES);
    for (size_t i = 0; i < datagram.size; i++) {
        from->sent_digest = from->sent_digest * 1000003 + datagram.data[i] + 1;
    }
    if (index >= node_count || nodes[index].dropping || nodes[index].frozen ||
        nodes[index].deaf_to >> (from - nodes) & 1 ||
        (from->sent_digest >> 16) % 100 < loss_percent) {
        return;
    }
    cr_assert_lt(queued, COUNT(queue));
    queue[queued] = (Datagram){from, &nodes[index], now_us + DELAY_US, datagram.size, {0}};
    memcpy(queue[queued++].bytes, datagram.data, datagram.size);
}

static void deliver(void) {
    size_t kept = 0;
    for (size_t i = 0; i < queued; i++) {
        Datagram datagram = queue[i];
        Node *to = datagram.to;
        if (datagram.due_us > now_us || to->holding) {
            queue[kept++] = datagram;
            continue;
        }
        rtk_bytes bytes = {datagram.bytes, datagram.size};
        if (to->tap) {
            to->tap(to, &datagram.from->address, bytes);
        }
        rtk_machine_receive(to->machine, now_us, &datagram.from->address, bytes);
    }
    queued = kept;
}

void reset_network(void) {
    while (node_count > 0) {
        rtk_machine_destroy(nodes[--node_count].machine);
    }
    queued = 0;
    now_us = START_US;
    step_us = STEP_US;
    loss_percent = 0;
    may_run_out_of_memory = false;
    clear_hooks();
}

static void close_network(void *unused) {
    (void)unused;
    reset_network();
}

// Misuse fails the frame or the tick that the test looks at, so only desyncs need watching.
static void observe(void *context, const rtk_note *note) {
    Node *node = context;
    if (note->kind == RTK_NOTE_DESYNC) {
        cr_expect(node->may_desync, "a desync at tick %u", note->tick);
    }
    if (node->watch) {
        node->watch(node, note);
    }
}

Node *add_node(const rtk_game *game) {
    cr_assert_lt(node_count, COUNT(nodes));
    Node *node = &nodes[node_count++];
    *node = (Node){.address = {{(uint8_t)node_count}}};
    rtk_machine_desc desc = {
        .struct_size = sizeof desc,
        .game = game,
        .allocator = counted_allocator(),
        .observer = {observe, node, UINT64_MAX},
        .entropy = 1000 + node_count,
        .now_us = now_us,
        .send = enqueue,
        .context = node,
        .default_server = nodes[0].address,
    };
    on_close(close_network, NULL);
    cr_assert_eq(rtk_machine_create(&desc, &node->machine), RTK_OK);
    return node;
}

Node *launch(declare_fn *declare) {
    Node *node = add_node(build_game(declare));
    node->framed = true;
    return node;
}

static void run_until_playing(Node *node) {
    for (int i = 0; i < 1000 && info(node)->state != RTK_PLAYING; i++) {
        run_step();
    }
    cr_assert_eq(info(node)->state, RTK_PLAYING);
    settle();
    take_said();
}

Node *play_alone(declare_fn *declare) {
    Node *node = launch(declare);
    cr_assert_eq(rtk_machine_host(node->machine, NULL), RTK_OK);
    run_until_playing(node);
    return node;
}

void join(Node *node, rtk_join_desc desc) {
    desc.struct_size = sizeof desc;
    cr_assert_eq(rtk_machine_join(node->machine, &desc), RTK_OK);
    run_until_playing(node);
}

Node *serve(declare_fn *declare, rtk_hosting_desc desc) {
    host = add_node(build_game(declare));
    desc.struct_size = sizeof desc;
    desc.dedicated = true;
    cr_assert_eq(rtk_machine_host(host->machine, &desc), RTK_OK);
    return host;
}

Node *add_player(declare_fn *declare) {
    Node *node = launch(declare);
    join(node, (rtk_join_desc){0});
    return node;
}

void play_together(declare_fn *declare) {
    host = play_alone(declare);
    host->framed = false;
    client = launch(declare);
    join(client, (rtk_join_desc){0});
}

static void assert_ran(Node *node, rtk_status status) {
    cr_assert(status == RTK_OK || (status == RTK_NO_MEMORY && may_run_out_of_memory), "%s",
              rtk_machine_error(node->machine));
}

void run_frame(Node *node) {
    assert_ran(node, rtk_machine_frame(node->machine, now_us));
}

void run_step(void) {
    now_us += step_us;
    deliver();
    for (Node *node = nodes; node < nodes + node_count; node++) {
        if (node->frozen) {
            continue;
        }
        assert_ran(node, rtk_machine_update(node->machine, now_us));
        if (node->framed) {
            run_frame(node);
        }
    }
}

void run_ticks(uint32_t ticks) {
    for (uint32_t i = 0; i < ticks * (TICK_US / STEP_US); i++) {
        run_step();
    }
}

void settle(void) {
    run_ticks(25);
}

static uint32_t first_tick_nobody_ran(void) {
    uint32_t latest = 0;
    for (Node *node = nodes; node < nodes + node_count; node++) {
        if (info(node)->state == RTK_PLAYING && info(node)->predicted_tick > latest) {
            latest = info(node)->predicted_tick;
        }
    }
    return latest + 1;
}

void predict(tick_fn *function) {
    uint32_t tick = first_tick_nobody_ran();
    Node *node = &nodes[node_count - 1];
    hook_at(tick, function);
    for (int i = 0; i < 1000 && info(node)->predicted_tick < tick; i++) {
        run_step();
    }
    cr_assert_geq(info(node)->predicted_tick, tick);
}

void run_on_server_only(tick_fn *function) {
    hook_on_server_at(first_tick_nobody_ran(), function);
}

rtk_status try_in_frame(Node *node, frame_fn *function) {
    frame_hook = function;
    rtk_status status = rtk_machine_frame(node->machine, now_us);
    cr_assert_null(frame_hook, "the hook never ran");
    return status;
}

void in_frame(Node *node, frame_fn *function) {
    rtk_status status = try_in_frame(node, function);
    cr_assert_eq(status, RTK_OK, "%s", rtk_machine_error(node->machine));
}

const rtk_machine_info *info(Node *node) {
    return rtk_machine_get_info(node->machine);
}

const rtk_world *world_on(Node *node, rtk_which_world which) {
    const rtk_world *world = rtk_machine_world(node->machine, which);
    cr_assert_not_null(world);
    return world;
}

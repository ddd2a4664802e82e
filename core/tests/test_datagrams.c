// Bytes that no peer sent, given to a server and to a client in the middle of a match.
#include "rig/network.h"

#include <stdlib.h>
#include <string.h>

TestSuite(datagrams, .fini = close_rig);

static rtk_random noise;
static uint64_t injected;

static void inject(Node *node, const rtk_address *from, const uint8_t *bytes, size_t size) {
    uint8_t *exact = malloc(size + !size); // so that a sanitizer sees any read past the end
    memcpy(exact, bytes, size);
    rtk_machine_receive(node->machine, now_us, from, (rtk_bytes){exact, size});
    free(exact);
    injected++;
}

static void precede_with_garbage(Node *node, const rtk_address *from, rtk_bytes genuine) {
    uint8_t bytes[2 * RTK_MAX_DATAGRAM_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)rtk_random_bits(&noise);
    }
    inject(node, from, bytes, rtk_random_below(&noise, sizeof bytes));
    inject(node, &(rtk_address){{99}}, bytes, rtk_random_below(&noise, 40));

    uint32_t size = (uint32_t)genuine.size;
    memcpy(bytes, genuine.data, size);
    inject(node, from, bytes, rtk_random_below(&noise, size));
    inject(node, from, bytes, size + 1 + rtk_random_below(&noise, RTK_MAX_DATAGRAM_BYTES));
    for (int i = 0; i < 8; i++) {
        uint32_t bit = rtk_random_below(&noise, size * 8);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        inject(node, from, bytes, size);
        bytes[bit / 8] = genuine.data[bit / 8];
    }
}

static void spawn_crowd(rtk_tick *tick) {
    for (int32_t i = 0; i < 300; i++) {
        rtk_spawn(tick, MARK(i));
    }
}

static const char *play(bool with_garbage) {
    reset_network();
    host = play_alone(declare_blank_game);
    predict(spawn_crowd);
    client = launch(declare_blank_game);
    host->tap = client->tap = with_garbage ? precede_with_garbage : NULL;
    join(client, (rtk_join_desc){0});
    rtk_machine_set_input(client->machine, &(Controls){.move = 1});
    run_on_server_only(spawn_crowd);
    run_ticks(TICK_RATE);
    cr_expect_eq(count_with(world_on(client, RTK_WORLD_CONFIRMED), NULL), 600);
    say("%llx %llx %llx", (unsigned long long)host->sent_digest,
        (unsigned long long)client->sent_digest,
        (unsigned long long)rtk_world_hash(world_on(client, RTK_WORLD_PREDICTED)));
    return take_said();
}

Test(datagrams, garbage_is_counted_and_changes_no_world_and_no_packet) {
    const char *clean = play(false);
    uint64_t dropped = info(host)->datagrams_dropped;
    dropped += info(client)->datagrams_dropped;
    const char *noisy = play(true);
    cr_expect_str_eq(noisy, clean);
    cr_expect_gt(injected, 1000);
    cr_expect_eq(info(host)->datagrams_dropped + info(client)->datagrams_dropped,
                 dropped + injected);
}

// A program with rollback of its own, which records as the manual shows:
//     own-netcode FILE FAULT INPUT
// It predicts that nobody presses anything, and then learns that player 0 held INPUT.
#include <retick/adapter.h>
#include <retick/trace.h>
#include <stdio.h>
#include <stdlib.h>

static const char *chosen_fault;

static const char *option(rtk_host *host, const char *key) {
    (void)host, (void)key;
    return chosen_fault;
}

static void ignore(rtk_host *host, const char *text) {
    (void)host, (void)text;
}

static bool append(void *file, rtk_bytes bytes) {
    return fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
}

int main(int argc, char **argv) {
    FILE *file = argc == 4 ? fopen(argv[1], "wb") : NULL;
    if (!file) {
        return EXIT_FAILURE;
    }
    chosen_fault = argv[2];
    const rtk_adapter *adapter = retick_adapter();
    rtk_host host = {sizeof host, option, ignore, .violate = ignore};
    void *game = adapter->create(&(rtk_setup){sizeof(rtk_setup), 7, adapter->max_players, &host});

    rtk_trace_writer *trace;
    rtk_trace_desc desc = {sizeof desc, append, file, .build = "1.4.2", .adapter = adapter};
    rtk_trace_writer_create(&desc, &trace);
    uint32_t peer = rtk_trace_add_peer(trace, "me", 7);
    for (uint32_t tick = 1; tick <= 120; tick++) {
        uint32_t saved[16] = {0};
        size_t size = adapter->save(game, saved, sizeof saved);
        uint16_t inputs[4] = {0};
        rtk_trace_advance(trace, peer, inputs, 3);
        adapter->advance(game, inputs, 3);

        rtk_trace_load(trace, peer, tick - 1);
        adapter->load(game, saved, size);
        inputs[0] = (uint16_t)(tick >= 50 ? strtoul(argv[3], NULL, 10) : 0);
        rtk_trace_advance(trace, peer, inputs, 3);
        adapter->advance(game, inputs, 3);
        adapter->save(game, saved, sizeof saved);
        rtk_trace_confirm(trace, peer, tick, saved[1] + saved[2]);
        rtk_trace_frame(trace, peer, 0, 0.016f);
    }
    return rtk_trace_writer_close(trace) == RTK_OK && fclose(file) == 0 ? EXIT_SUCCESS
                                                                        : EXIT_FAILURE;
}

// A game's main loop over UDP, with a trace: host_loop host|join ADDRESS TRACE
#include <retick/trace.h>
#include <retick/udp.h>

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Your window. The first passes on keys, with rtk_machine_set_key, and is false once it's closed.
bool window_poll(rtk_machine *machine);
void window_draw(const rtk_shape *shape);

static uint64_t clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static bool append(void *file, rtk_bytes bytes) {
    return fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
}

static void take_note(void *trace, const rtk_note *note) {
    rtk_trace_note(trace, 0, note);
    if (note->kind == RTK_NOTE_DESYNC) {
        fprintf(stderr, "desync at tick %u: keep the trace\n", (unsigned)note->tick);
    }
}

static rtk_status loop(rtk_machine *machine, rtk_udp *udp, rtk_trace_writer *trace) {
    rtk_status status = RTK_OK;
    while (status == RTK_OK && rtk_machine_get_info(machine)->state != RTK_IDLE &&
           window_poll(machine)) {
        uint64_t now_us = clock_us();
        rtk_trace_set_time(trace, now_us);
        rtk_udp_pump(udp, machine, now_us);
        status = rtk_machine_update(machine, now_us);
        status = status == RTK_OK ? rtk_machine_frame(machine, now_us) : status;
        const rtk_shape *shape;
        for (uint32_t i = 0; (shape = rtk_machine_shape(machine, i)); i++) {
            window_draw(shape);
        }
        rtk_udp_wait(udp, 8000); // or wait for the screen
    }
    return status;
}

static bool play(const rtk_game *game, rtk_udp *udp, const rtk_address *server, FILE *file) {
    rtk_trace_writer *trace = NULL;
    rtk_trace_writer_create(&(rtk_trace_desc){sizeof(rtk_trace_desc), append, file, .game = game},
                            &trace);
    rtk_machine_desc desc = {.struct_size = sizeof desc,
                             .game = game,
                             .observer = {take_note, trace, rtk_trace_note_kinds()},
                             .now_us = clock_us(),
                             .send = rtk_udp_send,
                             .context = udp,
                             .default_server = *server};
    bool ok = getentropy(&desc.entropy, sizeof desc.entropy) == 0;
    rtk_trace_add_machine(trace, server->bytes[0] ? "client" : "host", &desc);
    rtk_machine *machine = NULL;
    if (ok && rtk_machine_create(&desc, &machine) == RTK_OK) {
        rtk_status status =
            server->bytes[0] ? rtk_machine_join(machine, NULL) : rtk_machine_host(machine, NULL);
        ok = status == RTK_OK && loop(machine, udp, trace) == RTK_OK;
        rtk_machine_leave(machine);
        puts(ok ? rtk_ending_text(rtk_machine_get_info(machine)->ending) : "the game failed");
    }
    ok = ok && machine;
    rtk_trace_quit(trace, 0);
    rtk_machine_destroy(machine);
    return rtk_trace_writer_close(trace) == RTK_OK && ok;
}

int main(int argc, char **argv) {
    char problem[RTK_PROBLEM_BYTES] = "usage: host_loop host|join ADDRESS TRACE";
    rtk_udp_desc where = {.struct_size = sizeof where};
    rtk_address *address = argc == 4 && !strcmp(argv[1], "join") ? &where.server : &where.local;
    rtk_udp *udp;
    if (argc != 4 || rtk_udp_resolve(argv[2], address, problem) != RTK_OK ||
        rtk_udp_open(&where, &udp, problem) != RTK_OK) {
        fprintf(stderr, "%s\n", problem);
        return 2;
    }
    char text[RTK_UDP_ADDRESS_BYTES];
    fprintf(stderr, "listening on %s\n",
            rtk_udp_format_address(&rtk_udp_get_info(udp)->local, text));
    rtk_game *game = NULL;
    FILE *file = fopen(argv[3], "wb");
    rtk_build_desc build = {.struct_size = sizeof build, .declare = retick_game};
    bool ok =
        file && rtk_game_build(&build, &game) == RTK_OK && play(game, udp, &where.server, file);
    ok = file && fclose(file) == 0 && ok;
    rtk_game_destroy(game);
    rtk_udp_close(udp);
    return ok ? 0 : 1;
}

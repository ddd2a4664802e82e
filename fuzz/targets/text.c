// The parsers of text that people type. The first byte picks one. What parses must come to the same
// when it is written out and parsed again, and what doesn't must get a message.
#include "base/files.h"
#include "support/target.h"

#include "game/mask.h"
#include "replay/input_log.h"
#include "replay/saved_run.h"

#include <retick/netsim.h>
#include <retick/udp.h>

#include <inttypes.h>

typedef enum parser {
    LINK,
    DURATION,
    ADDRESS,
    MASK,
    INPUT_LOG,
    PARSERS
} parser;

const char *const goals[] = {"a link",          "a duration",   "an address", "a mask",
                             "a log of inputs", "a suggestion", NULL};

static void check_error(const rtk_netsim_error *error, const char *text) {
    REQUIRE(error->offset <= strlen(text) && *error->message &&
                memchr(error->message, 0, sizeof error->message),
            "an error has no message, or points outside the text");
    reach_if(strstr(error->message, "did you mean"), "a suggestion");
}

// Any link that parses must be able to carry packets, and account for them all.
static void send_over(const rtk_netsim_link *link) {
    static const uint8_t payload[1200];
    rtk_netsim *net;
    rtk_netsim_desc desc = {sizeof desc, .seed = 1, .link = link};
    REQUIRE(rtk_netsim_create(&desc, &net) == RTK_NETSIM_OK, "a link that parses is refused");
    for (size_t i = 0; i < 6; i++) {
        rtk_netsim_send(net, 0, 1, payload, i * i * 48);
    }
    rtk_netsim_advance(net, RTK_NETSIM_MAX_TIME_US);
    const rtk_netsim_stats *stats = rtk_netsim_get_total_stats(net);
    REQUIRE(stats->sent == 6 && stats->sent + stats->duplicated ==
                                    stats->delivered + stats->lost + stats->in_flight,
            "packets are missing");
    rtk_netsim_destroy(net);
}

static void parse_link(const char *text) {
    rtk_netsim_link link = {.struct_size = sizeof link, .limit = 77};
    rtk_netsim_error error = {0};
    if (!rtk_netsim_parse_link(text, &link, &error)) {
        check_error(&error, text);
        REQUIRE(link.limit == 77 && link.delay_us == 0, "a failure changed the link");
        return;
    }
    reach_if(true, "a link");
    char first[RTK_NETSIM_LINK_TEXT_BYTES];
    char second[RTK_NETSIM_LINK_TEXT_BYTES];
    rtk_netsim_link again = {.struct_size = sizeof again};
    REQUIRE(rtk_netsim_check_link(&link, &error), "it parses, but: %s", error.message);
    REQUIRE(rtk_netsim_format_link(&link, first, sizeof first) < sizeof first, "it is too long");
    REQUIRE(rtk_netsim_parse_link(first, &again, &error), "\"%s\": %s", first, error.message);
    rtk_netsim_format_link(&again, second, sizeof second);
    REQUIRE(strcmp(first, second) == 0 && again.delay_us == link.delay_us &&
                again.rate_bits_per_s == link.rate_bits_per_s,
            "\"%s\" comes back as \"%s\"", first, second);
    send_over(&link);
}

static void parse_duration(const char *text) {
    uint64_t duration_us = UINT64_MAX;
    rtk_netsim_error error = {0};
    if (!rtk_netsim_parse_duration(text, &duration_us, &error)) {
        check_error(&error, text);
        REQUIRE(duration_us == UINT64_MAX, "a failure changed the duration");
        return;
    }
    reach_if(true, "a duration");
    char *seconds =
        must_format("%" PRIu64 ".%06" PRIu64 " S", duration_us / 1000000, duration_us % 1000000);
    uint64_t again_us;
    REQUIRE(rtk_netsim_parse_duration(seconds, &again_us, &error) && again_us == duration_us,
            "\"%s\" doesn't come back", seconds);
    free(seconds);
}

// This parser never looks a name up. A zone, after a %, would depend on the computer's interfaces.
static void parse_address(const char *text) {
    rtk_address address;
    rtk_address again;
    char problem[RTK_PROBLEM_BYTES] = "";
    char written[RTK_UDP_ADDRESS_BYTES];
    if (strchr(text, '%')) {
        return;
    }
    if (rtk_udp_parse_address(text, &address, problem) != RTK_OK) {
        REQUIRE(*problem, "a refusal has no message");
        return;
    }
    reach_if(true, "an address");
    REQUIRE(rtk_udp_parse_address(rtk_udp_format_address(&address, written), &again, problem) ==
                    RTK_OK &&
                memcmp(&address, &again, sizeof address) == 0,
            "\"%s\" doesn't come back", written);
}

static void parse_mask(const char *text) {
    mask ignored = {0};
    uint8_t save[64];
    char *problem = mask_add(&ignored, text, NULL);
    REQUIRE(!problem == (ignored.ranges.count > 0), "an entry is both taken and refused");
    reach_if(!problem, "a mask");
    mask_apply(&ignored, 50, memset(save, 0xff, sizeof save), sizeof save);
    free(problem);
    free(mask_add_described(&ignored, text));
    mask_covers(&ignored, "ships[2].trail[10].x");
    mask_clear(&ignored);
}

// ---- Logs of inputs

static rtk_bytes log_file;

// In player of the harness's own, so that nothing touches the disk.
char *read_whole_file(const char *path, rtk_bytes *bytes) {
    (void)path;
    uint8_t *data = must_allocate(log_file.size + 1, 1);
    *bytes = (rtk_bytes){memcpy(data, log_file.data, log_file.size), log_file.size};
    return NULL;
}

static void print_row(FILE *out, uint32_t tick, const input_log *log, uint32_t input_size,
                      const uint8_t *inputs, uint64_t present) {
    fprintf(out, "%" PRIu32, tick);
    for (uint32_t player = 0; player < log->players; player++) {
        fputs(present >> player & 1 ? (input_size == 1 ? ",0x" : ",") : ",-", out);
        for (uint32_t i = 0; present >> player & 1 && i < input_size; i++) {
            fprintf(out, "%s%02x", i ? ":" : "", inputs[player * input_size + i]);
        }
    }
    fputs("\r\n", out);
}

// What the log means, as a spreadsheet would save it. NULL if it is refused.
static char *tidy_log(rtk_bytes file, uint32_t input_size) {
    input_log log;
    log_file = file;
    char *error = input_log_read("log", &log);
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    fprintf(out, "\xef\xbb\xbfSeed = %" PRIu64 "\r\n", log.seed);
    for (size_t i = 0; !error && i < log.rows.count; i++) {
        uint8_t *inputs = must_allocate(log.players, input_size);
        uint64_t present;
        const log_row *row = &log.rows.items[i];
        error = input_log_decode(&log, row, input_size, inputs, &present);
        print_row(out, row->tick - log.starts_at_zero, &log, input_size, inputs, present);
        free(inputs);
    }
    fclose(out);
    input_log_clear(&log);
    REQUIRE(!error || strncmp(error, "log:", 4) == 0, "\"%s\" doesn't name the file", error);
    if (error) {
        free(error);
        free(text);
        return NULL;
    }
    return text;
}

static void parse_log(rtk_bytes file, uint32_t input_size) {
    char *first = tidy_log(file, input_size);
    char *second =
        first ? tidy_log((rtk_bytes){(uint8_t *)first, strlen(first)}, input_size) : NULL;
    REQUIRE(!first || (second && strcmp(first, second) == 0), "this doesn't come back:\n%s", first);
    reach_if(first, "a log of inputs");
    free(first);
    free(second);
}

void run_input(uint8_t choice, rt_reader in) {
    static void (*const parsers[])(const char *text) = {parse_link, parse_duration, parse_address,
                                                        parse_mask};
    if (choice % PARSERS == INPUT_LOG) {
        parse_log(rest_of(in), 1 + choice / PARSERS % 10u);
        return;
    }
    char *text = must_have(strndup((const char *)in.at, in.left));
    parsers[choice % PARSERS](text);
    free(text);
}

static void write_seed(const char *name, unsigned choice, const char *text) {
    rt_buffer seed = rt_growing(&plain_memory);
    rt_put_bytes(&seed, text, strlen(text));
    save_seed(name, choice, &seed);
}

void write_seeds(void) {
    write_seed("link-delay", LINK,
               "delay 80ms 20 ms 25% distribution paretonormal reorder 5% 1% gap 3 limit 100");
    write_seed("link-chances", LINK, "wifi loss random 2.5% 10% duplicate 1 % corrupt 1e-2%");
    write_seed("link-gemodel", LINK, "loss gemodel 1% 10% 70% 0.1% rate 1.5mbit -4 48 5 mtu 576");
    write_seed("link-state", LINK, "loss state 1% 2% 3% 4% 5% rate 20 kbps");
    write_seed("link-misspelt", LINK, "dealy 1s");
    write_seed("duration", DURATION, " 1.5 minutes");
    write_seed("address-4", ADDRESS, "127.0.0.1:7777");
    write_seed("address-6", ADDRESS, " [::ffff:127.0.0.1]:1 ");
    write_seed("mask-bytes", MASK, "harmless bytes[8..11, 40] until tick 83");
    write_seed("mask-path", MASK, "ships[].trail[*].x");
    write_seed("log-numbers", INPUT_LOG, "tick;a;b\r\n0;\"-3\";0b101\r\n7: +12 | -\r\n");
    write_seed("log-bytes", INPUT_LOG + PARSERS, "seed 0x7\n# none\n1 0 -\n31 0x145 01:ff\n");
}

// The replayer's chunks, which exported matches and results from devices hold: their exact bytes,
// and what is made of malformed ones.
#include "rig/traces.h"

#include <retick/replayer_format.h>

TestSuite(trace_replayer, .fini = close_rig);

static uint8_t storage[256];
static rt_buffer out;

static void append(void *context, rtk_bytes bytes) {
    cr_assert(bytes.data && bytes.size);
    rt_put_bytes(context, bytes.data, bytes.size);
}

static rtk_replayer_sink fresh_sink(void) {
    out = rt_fixed(storage, sizeof storage);
    return (rtk_replayer_sink){append, &out};
}

static bool has_written(rtk_bytes expected) {
    return same_bytes((rtk_bytes){storage, out.size}, expected);
}

static bool read_config(rtk_bytes chunk, rtk_replayer_config *config) {
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_write_chunk(writer, chunk.data ? RTK_REPLAYER_CONFIG_CHUNK : "else", chunk);
    return rtk_replayer_read_config(finish_trace(writer), config);
}

Test(trace_replayer, a_configuration_keeps_its_encoding_and_answers_by_key_and_field) {
    const rtk_bytes encoded = BYTES("\x09x\0y\0y\0zz\0\4p\0q\0\1m");
    rtk_replayer_config config = {BYTES("x\0y\0y\0zz\0"), BYTES("p\0q\0"), BYTES("m")};
    rtk_replayer_write_config(fresh_sink(), &config);
    cr_expect(has_written(encoded));
    config = (rtk_replayer_config){0};
    rtk_replayer_write_config(fresh_sink(), &config);
    cr_expect(has_written(BYTES("\0\0\0")));

    cr_assert(read_config(encoded, &config));
    cr_expect_str_eq(rtk_replayer_setting(&config, "x"), "y");
    cr_expect_str_eq(rtk_replayer_setting(&config, "y"), "zz");
    cr_expect_null(rtk_replayer_setting(&config, "zz"));
    cr_expect(rtk_replayer_ignores(&config, "q") && !rtk_replayer_ignores(&config, "r"));
    cr_expect(same_bytes(config.masks, BYTES("m")));

    cr_expect(read_config(BYTES("\0\0\0"), &config));
    cr_expect_not(read_config((rtk_bytes){0}, &config));
    cr_expect_not(read_config(BYTES("\1x\0\0"), &config));
    cr_expect_not(read_config(BYTES("\0\1x\0"), &config));
    cr_expect(!read_config(BYTES("\0\0\2m"), &config) && config.masks.size == 0);
}

Test(trace_replayer, an_ignored_name_covers_what_lies_within_it_and_no_more) {
    static const struct {
        const char *name, *field;
        bool covers;
    } cases[] = {
        {"ships", "ships", true},
        {"ships", "ships.x", true},
        {"ships", "ships[2]", true},
        {"ships.x", "ships[2][3].x", true},
        {"ships[].x", "ships[2].x", true},
        {"ships[*].x", "ships[22].x", true},
        {"\tships[2] .x ", "ships[2].x", true},
        {"ship", "ships", false},
        {"ships.x", "ships", false},
        {"ships[1]", "ships[2]", false},
        {"ships[]", "ships.x[2]", false},
        {"ships.x", "ships.y[2].x", false},
        {"ships.x", "ships[2.x", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *name = cases[i].name;
        rtk_replayer_config config = {.ignored = {(const uint8_t *)name, strlen(name) + 1}};
        cr_expect_eq(rtk_replayer_ignores(&config, cases[i].field), cases[i].covers, "%s and %s",
                     name, cases[i].field);
    }
}

Test(trace_replayer, a_result_keeps_its_encoding_and_fails_to_read_if_it_is_cut) {
    const rtk_bytes encoded = BYTES("\3\1\x81\1State\0"
                                    "\xff\1\7move\0\1\2\0\0\0\0\0\x80w\0\2xy");
    const uint64_t hash = UINT64_C(0x8000000000000201);
    rtk_replayer_sink sink = fresh_sink();
    rtk_replayer_write_header(
        sink, &(rtk_replayer_header){RTK_REPLAYER_BY_FIELDS_AND_SAVES, true, 129, "State"});
    rtk_replayer_write_checkpoint(
        sink, &(rtk_replayer_checkpoint){255, 7, "move", hash, "w", BYTES("xy")});
    cr_expect(has_written(encoded));
    for (size_t size = 0; size <= encoded.size; size++) {
        rtk_replayer_reader reader = {.rest = {encoded.data, size}};
        rtk_replayer_header header = rtk_replayer_read_header(&reader);
        rtk_replayer_checkpoint read = rtk_replayer_read_checkpoint(&reader);
        cr_assert_eq(reader.failed, size < encoded.size);
        cr_expect(reader.failed ||
                  (header.method == RTK_REPLAYER_BY_FIELDS_AND_SAVES && header.is_big_endian &&
                   header.sizes == 129 && !strcmp(header.state_type, "State") &&
                   read.machine == 255 && read.tick == 7 && !strcmp(read.code, "move") &&
                   read.hash == hash && !strcmp(read.world, "w") &&
                   same_bytes(read.delta, BYTES("xy")) && reader.rest.size == 0));
    }
    rtk_replayer_write_header(fresh_sink(), &(rtk_replayer_header){.state_type = NULL});
    cr_expect(has_written(BYTES("\0\0\0\0")));

    rtk_replayer_reader method = {.rest = BYTES("\4\0\0\0")}, order = {.rest = BYTES("\0\2\0\0")};
    rtk_replayer_reader machine = {.rest = BYTES("\x80\2\0\0the hash\0\0")};
    cr_expect(!rtk_replayer_read_header(&method).method && method.failed);
    cr_expect(!rtk_replayer_read_header(&order).is_big_endian && order.failed);
    cr_expect(!rtk_replayer_read_checkpoint(&machine).machine && machine.failed);
}

Test(trace_replayer, the_native_header_describes_this_platform) {
    rtk_replayer_header header = rtk_replayer_native_header(RTK_REPLAYER_BY_SAVES, NULL);
    cr_expect(header.method == RTK_REPLAYER_BY_SAVES && !*header.state_type);
    cr_expect_neq(header.is_big_endian, rt_is_little_endian());
    cr_expect_eq(header.sizes >> 32, sizeof(void *) << 8 | sizeof(long));
    cr_expect_str_eq(rtk_replayer_native_header(header.method, "State").state_type, "State");
}

Test(trace_replayer, a_delta_holds_the_changed_runs_and_joins_those_that_are_close) {
    const rtk_bytes cases[][3] = {
        {{0}, {0}, BYTES("")},
        {BYTES("same"), BYTES("same"), BYTES("")},
        {BYTES("longer"), BYTES("long"), BYTES("\4")},
        {BYTES("x"), BYTES(""), BYTES("\0")},
        {{(const uint8_t *)"xyz", 1}, BYTES("xy\0"), BYTES("\3\1\1y")},
        {{(const uint8_t *)"xy", 1}, BYTES("x\0"), BYTES("\2")},
        {BYTES("........"), BYTES(".x...y.."), BYTES("\x08\1\5x...y")},
        {BYTES("........"), BYTES("x....yz."), BYTES("\x08\0\1x\4\2yz")},
        {BYTES("..."), {(const uint8_t *)"..xy", 3}, BYTES("\3\2\1x")},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rtk_bytes before = cases[i][0], after = cases[i][1], delta = cases[i][2];
        rtk_replayer_write_delta(fresh_sink(), before, after);
        cr_expect(has_written(delta), "case %zu", i);
        uint8_t save[16] = {0};
        rt_buffer copy = rt_fixed(save, sizeof save);
        rt_put_bytes(&copy, before.data, before.size);
        cr_expect_eq(rtk_replayer_size_after(delta, before.size), after.size);
        cr_expect(rtk_replayer_apply_delta(delta, save, after.size) &&
                  same_bytes((rtk_bytes){save, after.size}, after));
    }
}

Test(trace_replayer, a_delta_is_refused_unless_its_runs_are_whole_and_within_the_save) {
    const rtk_bytes deltas[] = {BYTES("\3"),       BYTES("\4\4\1x"), BYTES("\4\3\2xy"),
                                BYTES("\4\0\0"),   BYTES("\4\0\2x"), BYTES("\4\0\4wxyz\0\1x"),
                                BYTES("\4\0\1x\1")};
    for (size_t i = 0; i < COUNT(deltas); i++) {
        uint8_t save[4];
        cr_expect_not(rtk_replayer_apply_delta(deltas[i], save, sizeof save), "delta %zu", i);
    }
    cr_expect_eq(rtk_replayer_size_after(BYTES("\x80\x80\x80\x80\2"), 1), RTK_MAX_SAVE_BYTES);
    cr_expect_eq(rtk_replayer_size_after(BYTES("\x81\x80\x80\x80\2"), 1), 0);
}

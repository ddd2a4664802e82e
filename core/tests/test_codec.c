// The canonical bytes of numbers and of each kind and form of field, and damage to them.
#include "rig/bare_world.h"
#include "world/codec.h"

#include <math.h>

TestSuite(codec, .fini = close_rig);

static rt_reader reading_hex(const char *hex) {
    rtk_bytes bytes = from_hex(hex);
    return rt_reading(bytes.data, bytes.size);
}

Test(codec, varints_take_seven_bits_to_a_byte_and_at_most_ten_bytes) {
    static const struct {
        uint64_t value;
        const char *hex;
    } cases[] = {{0, "00"},       {127, "7f"},       {128, "8001"},
                 {16383, "ff7f"}, {16384, "808001"}, {UINT64_MAX, "ffffffffffffffffff01"}};
    rt_buffer *out = &open_bare()->bytes;
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_put_varint(out, cases[i].value);
        expect_hex(out, cases[i].hex);
        rt_reader in = reading_hex(cases[i].hex);
        cr_expect_not(rt_read_whole(&in));
        cr_expect(rt_get_varint(&in) == cases[i].value && rt_read_whole(&in), "%s", cases[i].hex);
    }
    rt_reader in = reading_hex("81818181818181818181 00");
    cr_expect(rt_get_varint(&in) == 0 && in.failed);
}

Test(codec, readers_and_writers_remember_going_past_their_end) {
    rt_reader in = reading_hex("04 05 00");
    cr_expect(rt_get_below(&in, 5) == 4 && !in.failed);
    cr_expect(rt_get_below(&in, 5) == 0 && in.failed);
    cr_expect(rt_get_below(&in, 5) == 0 && in.failed && !rt_read_whole(&in));
    in = reading_hex("010203");
    cr_expect(rt_get_uint(&in, 2) == 0x0201 && !in.failed);
    cr_expect(rt_get_uint(&in, 2) == 0 && in.failed && in.left == 0);
    in = rt_reading(NULL, 0);
    rt_get_bytes(&in, 0);
    cr_expect(rt_read_whole(&in));

    uint8_t storage[3];
    rt_buffer out = rt_fixed(storage, sizeof storage);
    rt_put_uint(&out, 0x030201, 2);
    rt_put_bytes(&out, NULL, 0);
    rt_put_bytes(&out, "a", 1);
    cr_expect_not(out.failed);
    rt_put_bytes(&out, "b", 1);
    rt_put_uint(&out, 9, 1);
    cr_expect(out.failed);
    expect_hex(&out, "0102 61");
}

typedef struct {
    bool flag;
    int16_t i16;
    uint8_t u8;
    rtk_random random;
    double precise;
    rtk_vec2 v2;
    rtk_player player;
} Numbers;
RTK_COMPONENT(Numbers, RTK_FIELD(flag), RTK_FIELD(i16), RTK_FIELD(u8), RTK_FIELD(random),
              RTK_FIELD(precise), RTK_FIELD(v2), RTK_FIELD(player));

ONE_FIELD(Flags, bool v[2], RTK_ARRAY_FIELD(v));
ONE_FIELD(Text, char v[4], RTK_FIELD(v));
ONE_FIELD(Texts, Label v[2], RTK_ARRAY_FIELD(v));
ONE_FIELD(Shorts, RTK_LIST(int16_t, 2) v, RTK_LIST_FIELD(v));
ONE_FIELD(Inners, RTK_LIST(Inner, 2) v, RTK_LIST_FIELD(v, .type = RTK_TYPE(Inner)));
ONE_FIELD(Prices, RTK_MAP(Label, uint32_t, 2) v, RTK_MAP_FIELD(v, .flags = RTK_VARINT));
ONE_FIELD(Board, RTK_GRID(uint8_t, 6) v, RTK_GRID_FIELD(v));
ONE_FIELD(Tiny, int8_t v[4], RTK_ARRAY_FIELD(v, .flags = RTK_VARINT));
ONE_FIELD(Wide, int64_t v[2], RTK_ARRAY_FIELD(v, .flags = RTK_VARINT));
ONE_FIELD(Count, uint32_t v, RTK_FIELD(v, .flags = RTK_VARINT));
ONE_FIELD(Coarse, rtk_vec2 v, RTK_FIELD(v, .min = 0, .max = 511, .bits = 9));
ONE_FIELD(Real, float v, RTK_FIELD(v));
ONE_FIELD(Precise, double v, RTK_FIELD(v));
ONE_FIELD(Whole, uint32_t v, RTK_FIELD(v));
ONE_FIELD(Handle, void *v, RTK_OPAQUE_FIELD(v));

static void expect_encoding(const rtk_type *desc, const void *value, const char *hex) {
    rt_buffer *out = &open_bare()->bytes;
    rt_encode(analysed(desc), value, 1, out);
    expect_hex(out, hex);
}

// The value's padding and unused items have to be zero, as decoding leaves them.
static void expect_round_trip(const rtk_type *desc, const void *value, const char *hex) {
    expect_encoding(desc, value, hex);
    const rt_type *type = analysed(desc);
    rtk_bytes bytes = from_hex(hex);
    void *decoded = zeroes(desc->size);
    for (size_t size = 0; size <= bytes.size; size++) {
        rt_reader in = rt_reading(bytes.data, size);
        rt_decode(type, &in, memset(decoded, 0xEE, desc->size));
        cr_expect(in.left == 0 && in.failed == (size < bytes.size), "%zu bytes of %s", size, hex);
    }
    cr_expect_arr_eq(decoded, value, desc->size, "%s from %s", desc->name, hex);
}

#define ROUND_TRIP(hex, T, ...)                                                                    \
    do {                                                                                           \
        static const T value = {__VA_ARGS__};                                                      \
        expect_round_trip(RTK_TYPE(T), &value, hex);                                               \
    } while (0)

Test(codec, each_kind_and_form_of_field_has_its_bytes_and_needs_them_all) {
    ROUND_TRIP("01 feff 03 0100000000000080 000000000000f0ff 0000803f 000080ff 07000000", Numbers,
               true, -2, 3, {0x8000000000000001}, -INFINITY, {1, -INFINITY}, {7});
    ROUND_TRIP("04030201", Whole, 0x01020304);
    ROUND_TRIP("00 01", Flags, {false, true});
    ROUND_TRIP("03 616263", Text, "abc");
    ROUND_TRIP("00 01 61", Texts, {"", "a"});
    ROUND_TRIP("00", Shorts, {0, {0}});
    ROUND_TRIP("02 0100 ffff", Shorts, {2, {1, -1}});
    ROUND_TRIP("02 01 00000040 03 00000000", Inners, {2, {{1, 2}, {3, 0}}});
    ROUND_TRIP("02 0161 026263 05 ac02", Prices, {2, {"a", "bc"}, {5, 300}});
    ROUND_TRIP("02 03 010203040506", Board, {2, 3, {1, 2, 3, 4, 5, 6}});
    ROUND_TRIP("01 02 fe01 ff01", Tiny, {-1, 1, 127, -128});
    ROUND_TRIP("feffffffffffffffff01 ffffffffffffffffff01", Wide, {INT64_MAX, INT64_MIN});
    ROUND_TRIP("ffffffff0f", Count, UINT32_MAX);
    ROUND_TRIP("0000 ff01", Coarse, {0, 511});
}

Test(codec, a_grid_with_no_cells_keeps_its_other_side) {
    ROUND_TRIP("00 00", Board, {0, 0, {0}});
    ROUND_TRIP("05 00", Board, {5, 0, {0}});
    ROUND_TRIP("00 05", Board, {0, 5, {0}});
    ROUND_TRIP("ffffffff0f 00", Board, {UINT32_MAX, 0, {0}});
    ROUND_TRIP("00 ffffffff0f", Board, {0, UINT32_MAX, {0}});
}

Test(codec, values_that_mean_the_same_have_the_same_bytes) {
    expect_encoding(RTK_TYPE(Flags), (uint8_t[]){2, 255}, "01 01");
    expect_encoding(RTK_TYPE(Text), "a\0b", "01 61");
    expect_encoding(RTK_TYPE(Text), "abcd", "03 616263");
    expect_encoding(RTK_TYPE(Shorts), &(Shorts){{3, {1, 2}}}, "02 0100 0200");
    expect_encoding(RTK_TYPE(Board), &(Board){{7, 1, {1}}}, "00 00");
    expect_encoding(RTK_TYPE(Real), &(uint32_t){0xff800001}, "0000c07f");
    expect_encoding(RTK_TYPE(Precise), &(uint64_t){0xfff0000000000001}, "000000000000f87f");
    expect_encoding(RTK_TYPE(Handle), &(Handle){&heap}, "");

    uint64_t bits;
    rt_reader in = reading_hex("010000000000f0ff");
    rt_decode(analysed(RTK_TYPE(Precise)), &in, &bits);
    cr_expect_eq(bits, 0x7ff8000000000000);
    rt_decode(analysed(RTK_TYPE(Red)), &in, NULL);
    cr_expect(rt_read_whole(&in));
}

Test(codec, bytes_that_no_value_has_are_refused_where_they_stand) {
    static const struct {
        const rtk_type *type;
        const char *hex;
        size_t unread;
    } cases[] = {
        {RTK_TYPE(Flags), "02 01", 1},
        {RTK_TYPE(Text), "04 61626364", 4},
        {RTK_TYPE(Text), "03 616200", 0},
        {RTK_TYPE(Shorts), "03 0100 0200 0300", 6},
        {RTK_TYPE(Board), "07 01 01020304050607", 7},
        {RTK_TYPE(Board), "01 07 01020304050607", 7},
        {RTK_TYPE(Board), "04 02 0102030405060708", 8},
        {RTK_TYPE(Board), "8080808010 00", 0},
        {RTK_TYPE(Board), "00 8080808010", 0},
        {RTK_TYPE(Tiny), "00 00 00 8002", 0},
        {RTK_TYPE(Count), "8080808010", 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_reader in = reading_hex(cases[i].hex);
        rt_decode(analysed(cases[i].type), &in, zeroes(cases[i].type->size));
        cr_expect(in.failed && in.left == cases[i].unread, "%s", cases[i].hex);
    }
}

Test(codec, one_field_is_encoded_and_replaced_without_the_others) {
    const rt_type *type = analysed(RTK_TYPE(Bag));
    Bag bag;
    fill_bag(&bag, 0xEE);
    rt_buffer *out = &open_bare()->bytes;
    rt_encode_field(type, 2, &bag, out);
    expect_hex(out, "02 ffff 0001");

    rt_reader in = reading_hex("01 0900");
    rt_decode_field(type, 2, &in, &bag);
    cr_expect(bag.set.count == 1 && bag.list.count == 1 && bag.map.count == 2);
    cr_expect_arr_eq(bag.set.keys, ((int16_t[]){9, 0, 0, 0}), sizeof bag.set.keys);
}

Test(codec, a_nan_is_found_at_any_place_in_any_length_and_not_outside_it) {
    uint32_t words[1 + 80 + 32];
    for (size_t count = 0; count <= 80; count++) {
        memset(words, 0xFF, sizeof words);
        for (size_t i = 1; i <= count; i++) {
            words[i] = i % 2 ? 0x7f800000 : 0xff800000;
        }
        const uint8_t *bytes = (const uint8_t *)&words[1];
        cr_assert_not(rt_may_hold_nan(bytes, 4 * count), "%zu infinities", count);
        for (size_t i = 1; i <= count; i++) {
            words[i]++;
            cr_assert(rt_may_hold_nan(bytes, 4 * count), "word %zu of %zu", i, count);
            words[i]--;
        }
    }
}

Test(codec, flat_rows_are_their_own_encoding_unless_a_float_is_a_nan) {
    const uint32_t words[] = {0, 0xffffffff};
    bool is_flat = rt_is_little_endian();
    cr_expect_eq(rt_encoded_in_place(analysed(RTK_TYPE(Whole)), words, 2), is_flat);
    cr_expect_eq(rt_encoded_in_place(analysed(RTK_TYPE(Real)), words, 1), is_flat);
    cr_expect_not(rt_encoded_in_place(analysed(RTK_TYPE(Real)), words, 2));
    cr_expect_not(rt_encoded_in_place(analysed(RTK_TYPE(Count)), words, 1));

    rt_buffer *out = &open_bare()->bytes;
    rt_encode(analysed(RTK_TYPE(Real)), words, 2, out);
    expect_hex(out, "00000000 0000c07f");
}

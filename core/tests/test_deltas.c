// The bytes that turn one world into another, and the deltas that are refused.
#include "rig/bare_world.h"
#include "world/delta.h"

TestSuite(deltas, .fini = close_rig);

ONE_FIELD(Byte, uint8_t v, RTK_FIELD(v));
ONE_FIELD(Word, char v[4], RTK_FIELD(v));
typedef Byte Level, Hoard;
RTK_SINGLETON(Level, RTK_FIELD(v));
RTK_SINGLETON(Hoard, RTK_FIELD(v));

// The columns from 7 are Byte, Level, Red, Word and the restricted Hoard.
enum {
    BYTE = RT_FIRST_GAME_COLUMN,
    END = BYTE + 5
};

static Bare *open_deltas(void) {
    return bare_match(TYPES(RTK_TYPE(Byte), RTK_TYPE(Level), RTK_TYPE(Red), RTK_TYPE(Word)),
                      TYPES(RTK_TYPE(Hoard)));
}

static bool apply_hex(rt_store *store, const char *hex, uint32_t first, uint32_t end) {
    rtk_bytes bytes = from_hex(hex);
    return rt_apply_delta(store, rt_reading(bytes.data, bytes.size), first, end);
}

Test(deltas, have_runs_of_the_rows_that_were_erased_added_or_changed) {
    Bare *bare = open_deltas();
    rt_store *from = empty_store(bare);
    for (uint8_t slot = 0; slot < 6; slot++) {
        PUT(from, Byte, slot)->v = slot;
    }
    PUT(from, Byte, 256)->v = 1;
    *PUT(from, Word, 0) = (Word){"a\0b"};
    *PUT(from, Word, 1) = (Word){"a"};
    *PUT(from, Word, 2) = (Word){"a"};
    rt_store *to = share_store(from);
    *PUT(to, Word, 0) = (Word){"a\0c"};
    PUT(to, Byte, 0)->v = 0;
    PUT(to, Hoard, 0)->v = 9;
    rt_write_delta(from, to, END - 1, &bare->bytes);
    expect_hex(&bare->bytes, "");

    rt_erase_row(to, BYTE, 1);
    rt_erase_row(to, BYTE, 2);
    rt_erase_row(to, BYTE, 256);
    PUT(to, Byte, 3)->v = 0x33;
    PUT(to, Byte, 5)->v = 0x55;
    PUT(to, Byte, 6)->v = 0;
    rt_put_row(to, COLUMN(to, Red), 40000);
    *PUT(to, Word, 1) = (Word){"b"};
    *PUT(to, Word, 2) = (Word){"ab"};
    const char *delta = "07 00  0201 00  0103 33 0205 5500 00    07 01  0100 00  00"
                        "09 9c01  00  0140 00    0a 00  00  0201 0162 026162 00"
                        "0b 00  00  0100 09 00";
    rt_write_delta(from, to, END, &bare->bytes);
    expect_hex(&bare->bytes, delta);
    cr_expect(apply_hex(from, delta, BYTE, END));
    cr_expect(rt_store_hash(from) == rt_store_hash(to) && ROW(from, Hoard, 0)->v == 9);
}

Test(deltas, leave_out_rows_that_are_equal) {
    Bare *bare = open_deltas();
    rt_store *from = empty_store(bare);
    for (uint8_t slot = 0; slot < 4; slot++) {
        PUT(from, Byte, slot)->v = slot;
    }
    rt_erase_row(from, BYTE, 3);
    rt_store *to = share_store(from);
    PUT(to, Byte, 1)->v = 1;
    PUT(to, Byte, 3)->v = 3;
    rt_write_delta(from, to, BYTE + 1, &bare->bytes);
    expect_hex(&bare->bytes, "07 00  00  0103 03 00");
    rt_write_row_delta(to, BYTE, 3 * RT_PAGE_ROWS + 200, &(Byte){0x77}, &bare->bytes);
    expect_hex(&bare->bytes, "07 03  00  01c8 77 00");
}

Test(deltas, are_refused_if_they_reach_outside_the_world_or_break_its_bookkeeping) {
    static const struct {
        const char *what, *valid, *invalid;
    } cases[] = {
        {"an unknown column", "0b 00 00 00", "0c 00 00 00"},
        {"a page past the last", "07 ffff03 00 01ff 01 00", "07 808004 00 0100 01 00"},
        {"a run longer than a page", "09 00 00 800200 00", "09 00 00 810200 00"},
        {"a run that leaves its page", "09 00 02fe 00 00", "09 00 02ff 00 00"},
        {"a reserved entity", "02 00 0100 00 00", "01 00 0100 00 00"},
        {"an erased public singleton", "0b 00 0100 00 00", "08 00 0100 00 00"},
        {"an erased match row", "05 00 0100 00 00", "06 00 0100 00 00"},
        {"a singleton's second row", "08 00 00 0100 01 00", "08 00 00 0101 01 00"},
        {"two rows of a singleton", "0b 00 00 0100 01 00", "0b 00 00 0200 0101 00"},
        {"a singleton's second page", "0b 01 00 00", "0b 01 00 0100 01 00"},
        {"a value that isn't one", "0a 00 00 0100 0161 00", "0a 00 00 0100 0100 00"},
        {"a missing end", "", "07 00 00 0100 01"},
        {"an entity in another's slot", "00 01 00 0102 02010000 01000000 00000000 00000000 00",
         "00 01 00 0102 02000000 01000000 00000000 00000000 00"},
        {"an entity with no generation", "",
         "00 01 00 0102 02010000 00000000 00000000 00000000 00"},
    };
    Bare *bare = open_deltas();
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_store *store = empty_store(bare);
        PUT(store, Level, 0)->v = 1;
        cr_expect(apply_hex(share_store(store), cases[i].valid, 0, END), "%s", cases[i].what);
        cr_expect_not(apply_hex(store, cases[i].invalid, 0, END), "%s", cases[i].what);
        cr_expect(ROW(store, Level, 0) && !ROW(store, Level, 1), "%s", cases[i].what);
        cr_expect_null(rt_row(store, RT_COLUMN_ENTITIES, 258), "%s", cases[i].what);
    }
}

Test(deltas, change_nothing_after_their_first_fault) {
    Bare *bare = open_deltas();
    rt_store *store = empty_store(bare);
    cr_expect_not(apply_hex(store, "07 00 00 0100 01 00  08 00 00 0100 01 00", BYTE + 1, END));
    cr_expect(!ROW(store, Byte, 0) && !ROW(store, Level, 0));
    cr_expect_not(apply_hex(store, "0a 00 00 0200 04 00 00", 0, END));
    cr_expect_null(ROW(store, Word, 1));

    store = empty_store(open_deltas());
    fail_next_allocation();
    cr_expect_not(apply_hex(store, "09 00 00 0200 00", 0, END));
    cr_expect_null(rt_row(store, COLUMN(store, Red), 1));
}

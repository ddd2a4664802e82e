// The bytes of the server's messages: records, rosters and membership lists.
#include "rig/scripted_peer.h"

TestSuite(message_encodings, .fini = close_rig);

enum {
    PLAYERS = RTK_MAX_PLAYERS,
    COMMAND,
    PATCH,
    VERSION,
    TAKEN,
    RESTRICTED
};

static rt_memory memory;
static rt_roster before, after;
static rt_buffer out, commands;
static rtk_record read;

static void free_rosters(void *unused) {
    (void)unused;
    rt_roster_free(&before, &memory);
    rt_roster_free(&after, &memory);
    before = after = (rt_roster){0};
    rt_buffer_free(&out);
    rt_buffer_free(&commands);
}

static rtk_match *start(uint32_t players, uint32_t input_size) {
    free_rosters(NULL);
    const rtk_game *game =
        adapter_game((rtk_adapter){.max_players = players, .input_size = input_size});
    memory.allocator = counted_allocator();
    out = commands = rt_growing(&memory);
    cr_assert(rt_roster_init(&before, &memory, game) && rt_roster_init(&after, &memory, game));
    on_close(free_rosters, NULL);
    return create_match((rtk_match_desc){.game = game});
}

static bool read_record(rtk_bytes bytes) {
    return rt_read_record(rt_reading(bytes.data, bytes.size), &before, &commands, &read);
}

Test(message_encodings, an_input_of_over_four_bytes_goes_as_the_bytes_that_changed) {
    const struct {
        rtk_bytes input, record;
    } cases[] = {
        {BYTES(0, 0, 0, 0), BYTES(0, 0, 0, 0)},
        {BYTES(0, 0, 0, 7), BYTES(0, 0, 0, 0, 0, 0, 0, 0, 7)},
        {BYTES(0, 0, 0, 0, 7), BYTES(0, 0, 0, 0, 0, 0x10, 7)},
        {BYTES(1, 2, 3, 4, 5, 6, 7, 8), BYTES(0, 0, 0, 0, 0, 0xff, 1, 2, 3, 4, 5, 6, 7, 8)},
        {BYTES(1, 0, 0, 0, 0, 0, 0, 0, 9, 0), BYTES(0, 0, 0, 0, 0, 1, 1, 1, 9)},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        size_t size = cases[i].input.size;
        rtk_match *match = start(2, (uint32_t)size);
        // The next player's input differs from its neighbour's bytes, but has not changed.
        memset(rt_roster_input(&before, 1), 5, size);
        rt_roster_copy(&after, &before);
        memcpy(after.inputs, cases[i].input.data, size);
        rt_write_record(match, &before, &(rtk_record){.inputs = after.inputs, .version = 1}, &out);
        cr_expect(same_bytes(rt_bytes_of(&out), cases[i].record), "case %zu", i);
        cr_expect(read_record(cases[i].record) && memcmp(read.inputs, after.inputs, 2 * size) == 0);
    }
}

Test(message_encodings, a_record_has_an_entry_for_each_thing_that_is_new) {
    rtk_match *match = start(3, 1);
    after.inputs[1] = 8;
    after.inputs[2] = 9;
    after.commands_taken[0] = after.commands_taken[2] = 0x1234;
    rtk_record record = {.check = 0x04030201,
                         .players = 5,
                         .inputs = after.inputs,
                         .version = 2,
                         .commands = (rtk_command[]){{{3}, BYTES(7, 7)}, {{0}, BYTES(6)}},
                         .command_count = 2,
                         .patch = BYTES(5)};
    rt_write_record(match, &before, &record, &out);
    cr_expect_eq(rt_changed_counts(&before, &after), 5);
    rt_write_counts(&after, UINT64_MAX << 2, &out);
    rt_write_restricted_part(NO_BYTES, &out);
    rt_write_restricted_part(BYTES(4), &out);
    cr_assert(same_bytes(rt_bytes_of(&out), BYTES(1, 2, 3, 4, PLAYERS, 5, 1, 8, 2, 9, VERSION, 2,
                                                  COMMAND, 3, 2, 7, 7, COMMAND, 0, 1, 6, PATCH, 1,
                                                  5, TAKEN, 2, 0x34, 0x12, RESTRICTED, 1, 4)));
    cr_assert(read_record(rt_bytes_of(&out)));
    cr_expect(read.check == record.check && read.players == 5 && read.version == 2);
    cr_expect(read.command_count == 2 && read.commands[0].player.number == 3 &&
              same_bytes(read.commands[0].encoded, BYTES(7, 7)));
    cr_expect(same_bytes(read.patch, BYTES(5)) && same_bytes(read.restricted, BYTES(4)));
    cr_expect(before.commands_taken[0] == 0 && before.commands_taken[2] == 0x1234);

    // What lasts is still there in a record with no entries, and the rest is gone.
    cr_assert(read_record(BYTES(0, 0, 0, 0)));
    cr_expect(read.players == 5 && read.version == 2 && read.inputs[2] == 9);
    cr_expect(read.command_count == 0 && read.patch.size == 0 && read.restricted.size == 0);
}

Test(message_encodings, a_record_that_is_cut_short_or_out_of_range_is_malformed) {
    start(3, 1);
    const rtk_bytes entries[] = {
        BYTES(2),
        BYTES(3, 0),
        BYTES(PLAYERS, 8),
        BYTES(COMMAND, 1, 2, 0),
        BYTES(PATCH, 1),
        BYTES(RESTRICTED, 1),
        BYTES(TAKEN, 3, 0, 0),
        BYTES(TAKEN, 2, 0),
        BYTES(VERSION, 0x80, 0x80, 0x80, 0x80, 0x10),
        BYTES(RESTRICTED + 1),
        BYTES(RESTRICTED + 1, 1),
    };
    cr_expect(!read_record(BYTES(0, 0, 0)));
    for (size_t i = 0; i < COUNT(entries); i++) {
        out.size = 0;
        rt_put_uint(&out, 0, 4);
        rt_put_bytes(&out, entries[i].data, entries[i].size);
        cr_expect(!read_record(rt_bytes_of(&out)), "case %zu", i);
    }
    cr_expect(!read_record(BYTES(0, 0, 0, 0, TAKEN, 3, 0, 0, 1, 9)));
    cr_expect_eq(before.inputs[1], 0, "it read on after the error");

    start(RTK_MAX_PLAYERS, 1);
    cr_expect(read_record(BYTES(0, 0, 0, 0, PLAYERS, 0x7f, 63, 9)) && read.inputs[63] == 9);
    heap.fail_at = heap.allocations + 1;
    cr_expect(!read_record(BYTES(0, 0, 0, 0, COMMAND, 1, 0)), "a command was lost");
}

Test(message_encodings, a_roster_has_the_inputs_the_chosen_counts_and_the_version) {
    start(3, 1);
    after.inputs[2] = 9;
    after.commands_taken[0] = after.commands_taken[1] = after.commands_taken[2] = 7;
    after.version = UINT32_MAX;
    rt_write_roster(&after, 5, &out);
    for (size_t size = 0; size <= out.size; size++) {
        rt_reader in = rt_reading(out.data, size);
        rt_read_roster(&in, &before);
        cr_expect_eq(rt_read_whole(&in), size == out.size);
    }
    cr_expect(before.inputs[2] == 9 && before.version == UINT32_MAX);
    cr_expect(before.commands_taken[0] == 7 && before.commands_taken[1] == 0 &&
              before.commands_taken[2] == 7);
}

Test(message_encodings, a_membership_list_must_be_whole_and_within_the_games_players) {
    start(2, 1);
    static rt_membership written = {1,
                                    2,
                                    {3, 5},
                                    5,
                                    {{{6}}, {{0}}, {{7}}},
                                    {{8, 14, 15}, {0}, {9, 16, UINT32_MAX}},
                                    10,
                                    {17, 11, 18},
                                    1,
                                    .contacts = {{{{12}}, 13, true}}},
                         list;
    rt_write_membership(&written, &out);
    size_t whole = out.size;
    rt_put_uint(&out, 0, 1);
    for (size_t size = 0; size <= out.size; size++) {
        cr_expect_eq(rt_read_membership(rt_reading(out.data, size), 3, &list), size == whole);
    }
    cr_expect(list.key == 1 && list.epoch == 2 && list.voters[0] == 3 && list.voters[1] == 5 &&
              list.listed == 5 && list.epoch_id == 10 && list.host.identity == 11 &&
              list.contact_count == 1);
    cr_expect_arr_eq(list.contacts, written.contacts, sizeof list.contacts);
    cr_expect_arr_eq(list.addresses, written.addresses, sizeof list.addresses);
    cr_expect_arr_eq(list.members, written.members, sizeof list.members);
    cr_expect(!rt_read_membership(rt_reading(out.data, whole), 2, &list));
    cr_expect(rt_read_membership(rt_reading(out.data, whole), RTK_MAX_PLAYERS, &list));
}

Test(message_encodings, a_membership_list_has_the_newest_contacts_and_each_address_once) {
    start(2, 1);
    const size_t contact_bytes = sizeof(rtk_address) + 9;
    static rt_membership written, list;
    for (uint8_t i = 0; i <= (uint8_t)RT_MAX_CONTACTS; i++) {
        rt_add_contact(&written, &(rt_contact){{{i}}, .identity = i});
    }
    rt_add_contact(&written, &(rt_contact){{{2}}, .identity = 99});
    cr_expect(written.contact_count == RT_MAX_CONTACTS && written.contacts[0].identity == 1 &&
              written.contacts[1].identity == 3 &&
              written.contacts[RT_MAX_CONTACTS - 1].identity == 99);
    rt_write_membership(&written, &out);
    cr_expect(rt_read_membership(rt_reading(out.data, out.size), 3, &list));
    out.data[out.size - RT_MAX_CONTACTS * contact_bytes - 1]++;
    rt_put_bytes(&out, written.contacts, contact_bytes);
    cr_expect(!rt_read_membership(rt_reading(out.data, out.size), 3, &list));
}

Test(message_encodings, a_majority_is_over_half_of_each_set_of_voters_that_has_any) {
    const struct {
        uint64_t first, second, supporters;
        bool wins;
    } cases[] = {{7, 7, 3, true},  {7, 7, 9, false},  {15, 15, 3, false},
                 {7, 14, 6, true}, {7, 14, 3, false}, {7, 14, 12, false},
                 {0, 1, 1, true},  {1, 0, 1, true},   {0, 0, 15, false}};
    static rt_membership list;
    for (size_t i = 0; i < COUNT(cases); i++) {
        list.voters[0] = cases[i].first;
        list.voters[1] = cases[i].second;
        list.listed = UINT64_MAX;
        cr_expect_eq(rt_is_majority(&list, cases[i].supporters), cases[i].wins, "case %zu", i);
    }
}

// How an adapter's worlds are hashed, compared, saved and loaded, with and without a save reader.
#include "rig/toy_adapter.h"

#include "match/adapter.h"
#include "world/bytes.h"
#include "world/hash.h"

TestSuite(adapter_worlds, .fini = close_rig);

static bool reader_finds_nothing;

static uint64_t read_hash(void *context, uint32_t tick, rtk_bytes save) {
    cr_expect_eq(context, &reader_finds_nothing);
    (void)tick;
    return save.size ? save.data[READ_CELL] : 0;
}

static bool read_fields(void *context, uint32_t tick, const rtk_bytes *saves, size_t count,
                        bool (*each)(void *, const rtk_difference *), void *each_context) {
    (void)context, (void)tick;
    rtk_difference field = {.field = "read", {RTK_KIND_UINT, .bits = saves[0].data[READ_CELL]}};
    if (count == 2) {
        field.right = (rtk_scalar){RTK_KIND_UINT, .bits = saves[1].data[READ_CELL]};
    }
    return !reader_finds_nothing && each(each_context, &field);
}

static void say_loaded(void *context, const rtk_world *saved, const rtk_world *now) {
    (void)context;
    say(rtk_world_hash(saved) == rtk_world_hash(now) ? "same" : "changed");
}

// The letters give it a hash, a description, a frame, a reader, or a reader that watches loads.
static const rtk_game *toy_with(const char *parts) {
    static const rtk_save_reader reader = {sizeof reader, read_hash, .list = read_fields};
    static const rtk_save_reader watcher = {sizeof reader, read_hash, read_fields,
                                            .loaded = say_loaded};
    return build_toy((rtk_adapter){.hash = strchr(parts, 'h') ? toy_hash : NULL,
                                   .describe = strchr(parts, 'd') ? toy_describe : NULL,
                                   .frame = strchr(parts, 'f') ? toy_frame : NULL},
                     (rtk_build_desc){.save_reader = strchr(parts, 'r')   ? &reader
                                                     : strchr(parts, 'w') ? &watcher
                                                                          : NULL,
                                      .save_reader_context = &reader_finds_nothing});
}

static const rtk_world *reloaded(rtk_match *match, const rtk_world *world) {
    const rtk_world *loaded;
    cr_assert_eq(rtk_match_load(match, save(world), &loaded), RTK_OK);
    return loaded;
}

Test(adapter_worlds, are_hashed_by_hash_else_describe_else_the_reader_else_the_bytes) {
    const char *const cases[][2] = {{"", "xxxx"},  {"r", "..x."},  {"d", ".x.."},  {"dr", ".x.."},
                                    {"h", "x..."}, {"hr", "x..."}, {"hdr", "x..."}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rtk_game *game = toy_with(cases[i][0]);
        uint64_t other_seed = hash_of(start_toy((rtk_match_desc){.game = game, .seed = 1}));
        rtk_match *match = start_toy((rtk_match_desc){.game = game});
        cr_expect_neq(hash_of(match), other_seed);
        for (int cell = 0; cell < TOY_CELLS; cell++) {
            uint64_t before = hash_of(match);
            toy->cells[cell]++;
            cr_expect_eq(hash_of(match) != before, cases[i][1][cell] == 'x', "\"%s\", cell %d",
                         cases[i][0], cell);
        }
    }
}

static bool say_field(void *context, const rtk_difference *field) {
    (void)context;
    if (field->left.kind == RTK_KIND_RANDOM) {
        say("%s:%s", field->field, field->left.bits == field->right.bits ? "equal" : "unequal");
    } else {
        say("%s:%d/%d", field->field, (int)field->left.bits, (int)field->right.bits);
    }
    return true;
}

Test(adapter_worlds, name_their_fields_by_description_else_by_the_reader_else_by_byte) {
    const struct {
        const char *parts, *fields, *differences, *from_loaded;
    } cases[] = {
        {"", "bytes[0]:0/0 bytes[1]:0/0 bytes[2]:0/0 bytes[3]:0/0", "bytes[1]:0/5 bytes[2]:0/6",
         "bytes[1]:0/5 bytes[2]:0/6"},
        {"r", "read:0/0", "read:0/6", "read:0/6"},
        {"d", "cell:0/0", "cell:0/5", "bytes[1]:0/5 bytes[2]:0/6"},
        {"dr", "cell:0/0", "cell:0/5", "read:0/6"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_match *match = start_toy((rtk_match_desc){.game = toy_with(cases[i].parts)});
        const rtk_world *live = match->simulation->live(match), *before = world_of(match);
        rtk_world_each_field(live, say_field, NULL);
        cr_expect_not(rtk_world_diff(before, live, say_field, NULL));
        expect_said(cases[i].fields);
        toy->cells[DESCRIBED_CELL] = 5;
        toy->cells[READ_CELL] = 6;
        cr_expect(rtk_world_diff(live, before, NULL, NULL));
        cr_expect(rtk_world_diff(before, live, say_field, NULL));
        expect_said(cases[i].differences);

        // A description isn't saved, so a loaded world has none.
        const rtk_world *loaded[] = {reloaded(match, before), reloaded(match, live)};
        rtk_world_diff(loaded[0], live, say_field, NULL);
        expect_said(cases[i].from_loaded);
        rtk_world_diff(before, loaded[1], say_field, NULL);
        expect_said(cases[i].from_loaded);
        cr_expect_eq(rtk_world_hash(loaded[1]), rtk_world_hash(live));
        rtk_world_release(loaded[0]);
        rtk_world_release(loaded[1]);
    }
}

Test(adapter_worlds, differ_by_their_hashes_where_no_field_explains_it) {
    reader_finds_nothing = true;
    const char *const games[] = {"hd", "hr"};
    for (size_t i = 0; i < COUNT(games); i++) {
        rtk_match *match = start_toy((rtk_match_desc){.game = toy_with(games[i])});
        const rtk_world *before = world_of(match);
        toy->cells[HASHED_CELL]++;
        cr_expect(rtk_world_diff(before, world_of(match), say_field, NULL));
        expect_said("hash:unequal");
    }
}

// ---- Showing a load to the save reader

Test(adapter_worlds, the_reader_sees_what_a_load_changed_unless_saving_may_have_done_it) {
    const struct {
        const char *parts;
        uint8_t load_adds[TOY_CELLS], save_adds[TOY_CELLS];
        bool describes_more;
        const char *calls;
    } cases[] = {
        {"h", .calls = "load:4"},
        {"hr", .calls = "load:4"},
        {"w", .calls = "load:4 save:4"},
        {"w", {[READ_CELL] = 1}, .calls = "load:4 save:4"},
        {"hw", .calls = "load:4 save:4 same"},
        {"dw", .calls = "load:4 save:4 same"},
        {"hw", {[HASHED_CELL] = 1}, .calls = "load:4 save:4 save:4 changed"},
        {"hw", .save_adds = {[HASHED_CELL] = 1}, .calls = "load:4 save:4 save:4"},
        {"hdw", .calls = "load:4 save:4 same"},
        {"hdw", {[DESCRIBED_CELL] = 1}, .calls = "load:4 save:4 save:4 changed"},
        {"hdw", .describes_more = true, .calls = "load:4 save:4 save:4 changed"},
        {"hdw", .save_adds = {[DESCRIBED_CELL] = 1}, .calls = "load:4 save:4 save:4"},
        {"hdfw", {[DESCRIBED_CELL] = 1}, .calls = "frame:0/1 load:4 save:4 same"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        memset(&quirks, 0, sizeof quirks);
        quirks.save_bytes = TOY_CELLS;
        rtk_match *match = start_toy((rtk_match_desc){.game = toy_with(cases[i].parts)});
        const rtk_world *world = world_of(match);
        memcpy(quirks.load_adds, cases[i].load_adds, TOY_CELLS);
        memcpy(quirks.save_adds, cases[i].save_adds, TOY_CELLS);
        quirks.describes_more = cases[i].describes_more;
        quirks.says_saves = true;
        match->simulation->frame(match, (rtk_player){1}, 1);
        cr_expect_eq(rtk_match_restore(match, world), RTK_OK);
        expect_said(cases[i].calls);
    }
}

Test(adapter_worlds, a_watched_load_is_repeated_on_every_fifth_tick) {
    const rtk_game *game = toy_with("hdw");
    for (uint32_t tick = 0; tick < 10; tick++) {
        rtk_match *match = start_toy((rtk_match_desc){.game = game, .first_tick = tick});
        load_into(match, save(world_of(match)));
        expect_said(tick % 5 == 4 ? "load:4 same load:4" : "load:4 same");
    }
}

// ---- Saved worlds

static rtk_status try_load(rtk_match *match, rtk_bytes saved) {
    const rtk_world *world;
    rtk_status status = rtk_match_load(match, saved, &world);
    cr_expect_eq(world != NULL, status == RTK_OK);
    rtk_world_release(world);
    return status;
}

// Ends the bytes with their checksum, as a forger would.
static rtk_bytes sealed(rt_buffer *out) {
    rt_put_uint(out, rt_hash(out->data, out->size), 8);
    return (rtk_bytes){out->data, out->size};
}

Test(adapter_worlds, are_saved_as_a_header_the_games_save_or_its_inputs_and_a_checksum) {
    const struct {
        uint32_t flags;
        uint8_t body[8], size;
    } cases[] = {{0, {0, 0, 0, 13}, 4}, {RTK_LOCAL_SAVES, {2, 1, 4, 0, 1, 1, 5, 0}, 8}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rtk_game *game = TOY_GAME(.flags = cases[i].flags);
        rtk_match *match = start_toy((rtk_match_desc){.game = game, .seed = 7, .first_tick = 100});
        step_toy(match, 101, 4);
        step_toy(match, 102, 4);
        step_toy(match, 103, 5);
        uint8_t storage[64];
        rt_buffer expected = rt_fixed(storage, sizeof storage);
        rt_put_uint(&expected, rtk_game_get_info(game)->schema, 8);
        rt_put_uint(&expected, hash_of(match), 8);
        rt_put_uint(&expected, 7, 8);
        rt_put_bytes(&expected, (uint8_t[]){103, 0, 0, 0, 1, 3}, 6); // tick, players and elapsed
        rt_put_bytes(&expected, cases[i].body, cases[i].size);
        rtk_bytes saved = sealed(&expected);
        cr_expect(same_bytes(save(match->simulation->live(match)), saved));

        rtk_match *replica = start_toy((rtk_match_desc){.game = game, .replica = true});
        const rtk_world *loaded = reloaded(replica, world_of(match));
        cr_expect(same_bytes(save(loaded), saved));
        cr_expect_eq(rtk_match_restore(replica, loaded), RTK_OK);
        cr_expect(same_bytes(save(world_of(replica)), saved));
        rtk_world_release(loaded);

        // One tick more than the history has, which only matters to a game that replays it.
        expected.size -= 8;
        storage[29]++;
        cr_expect_eq(try_load(replica, sealed(&expected)), cases[i].flags ? RTK_BAD_DATA : RTK_OK);
        expected.size = 29;
        cr_expect_eq(try_load(replica, sealed(&expected)), RTK_BAD_DATA);
    }
}

Test(adapter_worlds, a_failed_load_tells_another_schema_from_damage) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(.name = "ours")});
    rtk_bytes saved = save(world_of(start_toy((rtk_match_desc){.game = TOY_GAME(0)})));
    cr_expect_eq(try_load(match, saved), RTK_BAD_DATA);
    cr_expect_str_eq(rtk_match_error(match), "the world was saved by a game with another schema");
    for (saved.size = 0; saved.size < 20; saved.size++) {
        cr_expect_eq(try_load(match, saved), RTK_BAD_DATA);
        cr_expect_str_eq(rtk_match_error(match), "the saved world is damaged or cut off");
    }
}

Test(adapter_worlds, an_empty_save_is_loaded_from_a_valid_pointer) {
    quirks.save_bytes = 0;
    create_replica(start_toy((rtk_match_desc){.game = TOY_GAME(0)}));
    expect_said("create:0/2 load:0");
}

Test(adapter_worlds, a_local_save_is_only_loaded_by_the_instance_that_made_it) {
    const rtk_game *game = TOY_GAME(.flags = RTK_LOCAL_SAVES, .destroy = toy_destroy);
    rtk_match *match = start_toy((rtk_match_desc){.game = game, .seed = 7});
    step_toy(match, 1, 1);
    const rtk_world *first = world_of(match);
    step_toy(match, 2, 2);
    cr_expect_eq(rtk_match_restore(match, first), RTK_OK);
    step_toy(match, 2, 3);
    expect_said("advance:1/100 advance:1/200 load:4 replay:1/300");

    const rtk_world *loaded = reloaded(match, match->simulation->live(match));
    cr_expect_eq(rtk_match_restore(match, loaded), RTK_OK);
    expect_said("destroy create:7/2 replay:1/100 replay:1/300");
    step_toy(match, 3, 4);
    cr_expect_eq(rtk_match_restore(match, loaded), RTK_OK);
    expect_said("advance:1/400 load:4");
    cr_expect_eq(toy->cells[PLAIN_CELL], 4);
    cr_expect_eq(rtk_world_adapter_bytes(loaded).data[PLAIN_CELL], 4);
    rtk_world_release(loaded);

    cr_expect_eq(rtk_match_restore(match, first), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("the instance that made this save is gone"));
    expect_said("");
}

static void discard(void *context, rtk_bytes bytes) {
    (void)context, (void)bytes;
}

Test(adapter_worlds, loading_and_restoring_survive_any_failed_allocation) {
    rtk_match_desc desc = {sizeof desc, toy_with("hdw"), .allocator = counted_allocator()};
    rtk_bytes saved = save(world_of(create_match(desc)));
    quirks.load_adds[HASHED_CELL] = 1;
    size_t bytes = heap.bytes;
    for (size_t failing = 1, reached = 1; reached; failing++) {
        rtk_match *match;
        const rtk_world *world;
        heap.fail_at = 0;
        cr_assert_eq(rtk_match_create(&desc, &match), RTK_OK);
        heap.fail_at = heap.allocations + failing;
        rtk_status status = rtk_match_load(match, saved, &world);
        cr_expect_eq(world != NULL, status == RTK_OK);
        status = world ? rtk_match_restore(match, world) : status;
        rtk_world_release(world);
        reached = heap.allocations >= heap.fail_at;
        cr_expect_eq(status, reached ? RTK_NO_MEMORY : RTK_OK);
        rtk_world_save(match->simulation->live(match), discard, NULL);
        rtk_match_destroy(match);
        cr_assert_eq(heap.bytes, bytes, "a leak when allocation %zu fails", failing);
        take_said();
    }
}

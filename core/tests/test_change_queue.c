// The queue of deferred changes on its own, in a match's world and in a local one.
#include "rig/bare_world.h"
#include "world/changes.h"

TestSuite(change_queue, .fini = close_rig);

ONE_FIELD(Coarse, float v, RTK_FIELD(v, .max = 3, .bits = 2));
ONE_FIELD(Fixed, int32_t v, RTK_FIELD(v));
ONE_FIELD(Spark, int32_t v, RTK_FIELD(v));
ONE_FIELD(Dice, rtk_random v[2], RTK_ARRAY_FIELD(v));
ONE_FIELD(Bulk, uint64_t v[600], RTK_ARRAY_FIELD(v)); // more than an arena's first chunk
ONE_FIELD(Luck, rtk_random v, RTK_FIELD(v));

#define VALUES(...) ((const rtk_value[]){__VA_ARGS__, {0}})

static const Bulk bulk;
static Bare *bare;
static rt_store *store;
static rt_changes *changes;

static void say_event(void *context, const rt_type *event, rtk_entity target, const void *data) {
    (void)context;
    say("%s(%d)@%u.%u", event->name, event->size ? *(const int32_t *)data : 0, target.slot,
        target.generation);
}

static void free_changes(void *object) {
    rt_changes_free(object);
}

// Fixed is static, Spark is only for local entities, and Luck is restricted.
static void open_queue(rt_space space) {
    bare = open_bare();
    const rtk_type *const *types = TYPES(
        RTK_TYPE(Health), RTK_TYPE(Mark), RTK_TYPE(Red), RTK_TYPE(Score), RTK_TYPE(Hit),
        RTK_TYPE(Ping), RTK_TYPE(Coarse), RTK_TYPE(Dice), RTK_TYPE(Bulk), RTK_TYPE(rtk_destroyed));
    for (; *types; types++) {
        add_to_match(bare, *types);
    }
    add_to_match(bare, RTK_TYPE(rtk_spawned))->built_in = true;
    add_to_match(bare, RTK_TYPE(Fixed))->is_static = true;
    add_to_match(bare, RTK_TYPE(Luck))->info.audience = RTK_AUDIENCE_SERVER;
    rt_schema_add(&bare->schema, RTK_TYPE(Spark));
    seal(bare, space);
    store = empty_store(bare);
    changes = zeroes(sizeof *changes);
    rt_changes_init(changes, store, &bare->errors);
    changes->deliver = say_event;
    on_close(free_changes, changes);
}

static rtk_entity spawn_now(const rtk_value *values) {
    rtk_entity entity = rt_defer_spawn(changes, NULL, values);
    rt_apply_changes(changes);
    take_said();
    return entity;
}

static void expect_misuse(bool is_refused, const char *words) {
    cr_expect(is_refused && rt_changes_count(changes) == 0, "%s", words);
    expect_error(bare, RTK_MISUSE, WORDS(words));
}

Test(change_queue, a_change_that_the_match_cannot_make_is_refused_and_not_queued) {
    open_queue(RT_MATCH);
    rtk_entity entity = spawn_now(VALUES(RTK_DEFAULT(Fixed)));
    cr_expect_not_null(ROW(store, Fixed, entity.slot));
    static const struct {
        const rtk_type *type;
        const char *words;
    } cases[] = {{RTK_TYPE(Fixed), "Fixed is static"},
                 {RTK_TYPE(Spark), "only local entities have Spark"},
                 {RTK_TYPE(Luck), "shared code reached for Luck"},
                 {RTK_TYPE(Blue), "no declaration names Blue"},
                 {RTK_TYPE(Score), "Score is a singleton of the match"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_value value = {cases[i].type, NULL};
        expect_misuse(rt_defer_add(changes, entity, value) == RTK_MISUSE, cases[i].words);
        expect_misuse(rt_defer_remove(changes, entity, value.type) == RTK_MISUSE, cases[i].words);
        if (i > 0) {
            expect_misuse(!rt_defer_spawn(changes, NULL, VALUES(MARK(1), value)).generation,
                          cases[i].words);
        }
    }
    expect_misuse(!rt_defer_spawn(changes, NULL, VALUES(MARK(1), HEALTH(1), MARK(1))).generation,
                  "a spawn lists Mark twice");
    expect_misuse(rt_defer_event(changes, NULL, RTK_DEFAULT(rtk_spawned)) == RTK_MISUSE,
                  "only the runtime sends Spawned");
    expect_misuse(rt_defer_event(changes, NULL, RTK_DEFAULT(Ping)) == RTK_MISUSE,
                  "Ping is a local event, but this call takes an event of the match");
}

Test(change_queue, local_world_entities_take_any_component_unrounded_and_have_no_origin) {
    open_queue(RT_LOCAL);
    rtk_entity first = spawn_now(VALUES(RTK_VALUE(Coarse, 1.25f), RTK_DEFAULT(Spark)));
    rtk_entity second = spawn_now(VALUES(RTK_DEFAULT(Luck)));
    rtk_entity bare_entity = spawn_now(NULL);
    cr_expect(first.digest == 0 && second.slot == 256 && bare_entity.slot == 512);
    cr_expect_eq(ROW(store, Coarse, first.slot)->v, 1.25f);
    cr_expect_eq(rt_defer_add(changes, first, RTK_VALUE(Fixed, 3)), RTK_OK);
    cr_expect_eq(rt_defer_remove(changes, first, RTK_TYPE(Spark)), RTK_OK);
    cr_expect_eq(rt_defer_event(changes, &second, RTK_VALUE(Ping, 4)), RTK_OK);
    rt_apply_changes(changes);
    expect_said("Ping(4)@256.1");
    cr_expect(ROW(store, Fixed, first.slot)->v == 3 && !ROW(store, Spark, first.slot));
    expect_misuse(rt_defer_event(changes, NULL, RTK_DEFAULT(Hit)) == RTK_MISUSE, "a local event");
}

Test(change_queue, deferred_changes_keep_a_rounded_copy_of_their_value_or_its_defaults) {
    open_queue(RT_MATCH);
    Coarse coarse = {1.25f};
    rtk_entity entity =
        rt_defer_spawn(changes, NULL, VALUES(RTK_COPY(Coarse, &coarse), {RTK_TYPE(Health), NULL}));
    coarse.v = 3;
    cr_expect(rt_defer_snap(changes, entity) == RTK_OK && rt_defer_snap(changes, entity) == RTK_OK);
    rt_defer_event(changes, NULL, RTK_VALUE(Hit, 5));
    cr_expect(rt_changes_count(changes) == 4 && !rt_alive(store, entity));
    rt_apply_changes(changes);
    expect_said("Spawned(0)@0.1 Hit(5)@0.0");
    cr_expect(ROW(store, Coarse, 0)->v == 1 && ROW(store, Health, 0)->points == 100);
    cr_expect_eq(((const rt_snap_row *)rt_row(store, RT_COLUMN_SNAPS, 0))->count, 2);
    cr_expect_null(rt_row(store, RT_COLUMN_RESERVED, 0));

    size_t bytes = heap.bytes;
    for (int i = 0; i < 1000; i++) {
        rt_defer_add(changes, entity, HEALTH(i));
        rt_apply_changes(changes);
    }
    cr_expect(heap.bytes == bytes && changes->depth == 0, "each phase starts afresh");
}

static rtk_entity first_spawn(uint32_t tick, const rtk_value *values) {
    open_queue(RT_MATCH);
    changes->sees_restricted = true;
    changes->tick = tick;
    spawn_now(VALUES(MARK(0), HEALTH(0)));
    return spawn_now(values);
}

Test(change_queue, handle_reuse_an_identity_follows_from_the_tick_and_the_public_values) {
    rtk_entity entity = first_spawn(7, VALUES(MARK(1), HEALTH(2)));
    cr_expect(entity.slot == 1 && entity.born == 7);
    cr_expect(rtk_same_entity(entity, first_spawn(7, VALUES(HEALTH(2), MARK(1)))));
    cr_expect(
        rtk_same_entity(entity, first_spawn(7, VALUES(MARK(1), RTK_VALUE(Luck, {9}), HEALTH(2)))));
    cr_expect_neq(first_spawn(7, VALUES(MARK(2), HEALTH(1))).digest, entity.digest);
    cr_expect_eq(first_spawn(7, VALUES(MARK(1))).slot, RT_PAGE_ROWS);
}

static void say_if_new(uint64_t state) {
    static uint64_t seen[32];
    static size_t count = 1;
    size_t at = 0;
    while (at < count && seen[at] != state) {
        at++;
    }
    say(at == count ? "new" : "old");
    seen[count++] = state;
}

Test(change_queue, match_random_generators_are_seeded_by_seed_tick_entity_type_and_position) {
    static const struct {
        rt_space space;
        uint32_t seed, secret_seed, tick, earlier_spawns;
        bool reuses_slot;
        const char *said; // of the two public generators and the restricted one
    } cases[] = {
        {RT_MATCH, 1, 2, 0, 0, false, "new new new"}, {RT_MATCH, 3, 2, 0, 0, false, "new new old"},
        {RT_MATCH, 1, 4, 0, 0, false, "old old new"}, {RT_MATCH, 1, 2, 1, 0, false, "new new new"},
        {RT_MATCH, 1, 2, 0, 1, false, "new new new"}, {RT_MATCH, 1, 2, 0, 1, true, "new new new"},
        {RT_LOCAL, 1, 2, 0, 0, false, "old old new"}};
    const rtk_value *values = VALUES(RTK_DEFAULT(Dice), RTK_DEFAULT(Luck));
    for (size_t i = 0; i < COUNT(cases); i++) {
        open_queue(cases[i].space);
        changes->sees_restricted = true;
        changes->seed = cases[i].seed;
        changes->secret_seed = cases[i].secret_seed;
        changes->tick = cases[i].tick;
        rtk_entity earlier = cases[i].earlier_spawns ? spawn_now(values) : NO_ENTITY;
        if (cases[i].reuses_slot) {
            rt_defer_destroy(changes, earlier);
            rt_apply_changes(changes);
        }
        uint32_t slot = spawn_now(values).slot;
        say_if_new(ROW(store, Dice, slot)->v[0].state);
        say_if_new(ROW(store, Dice, slot)->v[1].state);
        say_if_new(ROW(store, Luck, slot)->v.state);
        expect_said(cases[i].said);
    }
}

Test(change_queue, deferred_changes_are_all_dropped_once_one_is_too_deep) {
    open_queue(RT_MATCH);
    rtk_entity kept = spawn_now(VALUES(MARK(1)));
    changes->depth = RTK_MAX_CHANGE_DEPTH;
    rtk_entity dropped = rt_defer_spawn(changes, NULL, VALUES(MARK(2)));
    cr_expect_eq(rt_defer_destroy(changes, kept), RTK_OK);
    changes->depth++;
    cr_expect_eq(rt_defer_snap(changes, kept), RTK_LIMIT);
    expect_error(bare, RTK_LIMIT, WORDS("4194304 in a phase", "4096 deep"));

    changes->depth = 0;
    size_t used = changes->payloads.used;
    cr_expect_eq(rt_defer_add(changes, kept, HEALTH(1)), RTK_LIMIT);
    cr_expect_eq(rt_defer_spawn(changes, NULL, NULL).generation, 0);
    cr_expect_eq(changes->payloads.used, used, "what is refused takes no memory");
    rt_apply_changes(changes);
    expect_said("");
    cr_expect(rt_alive(store, kept) && rt_defer_destroy(changes, dropped) == RTK_NOT_FOUND);
    cr_expect_eq(spawn_now(VALUES(MARK(3))).slot, dropped.slot);
}

Test(change_queue, a_spawn_past_the_last_slot_is_refused_with_the_limit) {
    open_queue(RT_MATCH);
    for (uint32_t page = 0; page < RT_MAX_PAGES; page++) {
        uint16_t used = RT_PAGE_ROWS - (page == RT_MAX_PAGES - 1);
        *(rt_page_row *)rt_put_row(store, RT_COLUMN_PAGES, page) = (rt_page_row){0, used, used};
    }
    cr_expect_eq(spawn_now(NULL).slot, RTK_MAX_ENTITIES - 1);
    cr_expect(!rt_defer_spawn(changes, NULL, NULL).generation && rt_changes_count(changes) == 0);
    expect_error(bare, RTK_LIMIT, WORDS("room for 16777216 entities"));
}

Test(change_queue, the_hash_of_waiting_changes_covers_their_kinds_slots_types_and_values) {
    open_queue(RT_MATCH);
    rtk_entity a = spawn_now(VALUES(MARK(1))), b = spawn_now(VALUES(MARK(1)));
    cr_expect_eq(rt_changes_hash(changes, 0, 5), 5);
    uint64_t hashes[7], all = 5;
    for (uint32_t i = 0; i < COUNT(hashes); i++) {
        switch (i) {
        case 0: rt_defer_snap(changes, a); break;
        case 1: rt_defer_snap(changes, b); break;
        case 2: rt_defer_destroy(changes, a); break;
        case 3: rt_defer_add(changes, a, MARK(1)); break;
        case 4: rt_defer_add(changes, a, HEALTH(1)); break;
        default: rt_defer_add(changes, a, MARK(2)); break;
        }
        hashes[i] = rt_changes_hash(changes, i, 5);
        all = rt_changes_hash(changes, i, all);
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            cr_expect_eq(hashes[i] == hashes[earlier], earlier == 5, "%u and %u", earlier, i);
        }
    }
    cr_expect_eq(rt_changes_hash(changes, 0, 5), all);
}

// Takes a snapshot at each step, so that nearly every write has to allocate.
static void make_every_change(void) {
    rtk_entity scene = rt_defer_spawn(changes, NULL, VALUES(RTK_COPY(Bulk, &bulk)));
    cr_assert(scene.generation || bare->memory.exhausted);
    for (int step = 0; step < 6 && !bare->memory.exhausted; step++) {
        share_store(store);
        rtk_entity member = rt_defer_spawn(changes, &scene, VALUES(MARK(1)));
        rtk_status status = step == 0   ? rt_defer_add(changes, scene, RTK_COPY(Bulk, &bulk))
                            : step == 5 ? rt_defer_destroy(changes, scene)
                            : step % 2  ? rt_defer_snap(changes, scene)
                                        : rt_defer_destroy(changes, member);
        cr_assert(status == RTK_OK || bare->memory.exhausted);
        bool was_exhausted = bare->memory.exhausted;
        share_store(store);
        take_said();
        rt_apply_changes(changes);
        cr_assert(!was_exhausted || !*take_said(), "no handler runs once memory has run out");
    }
}

Test(change_queue, running_out_of_memory_is_survived_and_not_taken_for_a_limit) {
    for (size_t failing = 1; failing == 1 || bare->memory.exhausted; failing++) {
        heap.fail_at = 0;
        open_queue(RT_MATCH);
        heap.fail_at = heap.allocations + failing;
        make_every_change();
        cr_assert_eq(bare->errors.status, RTK_OK, "%s", bare->errors.message);
    }
    for (int failing = 1; failing <= 2; failing++) {
        heap.fail_at = 0;
        rtk_entity entity = spawn_now(NULL);
        rt_changes_free(changes);
        heap.fail_at = heap.allocations + (size_t)failing;
        cr_expect_eq(rt_defer_add(changes, entity, RTK_COPY(Bulk, &bulk)), RTK_NO_MEMORY);
        cr_expect_eq(rt_changes_count(changes), 0);
        bare->memory.exhausted = false;
    }
    heap.fail_at = heap.allocations + 2;
    rt_changes_free(changes);
    cr_expect_eq(rt_defer_spawn(changes, NULL, VALUES(RTK_COPY(Bulk, &bulk))).generation, 0);
}

// What the world's hash covers, and what it must not.
#include "rig/kinds.h"
#include "world/secrets.h"

#include <string.h>

TestSuite(hash, .fini = close_rig);

// The same type as another compiler might lay it out: its padding and so its size differ.
typedef struct {
    uint8_t small;
    _Alignas(8) int64_t wide;
} Loose;
RTK_DEFINE_TYPE(Loose, "Pair", RTK_ROLE_COMPONENT, NULL, RTK_FIELD(small), RTK_FIELD(wide));
#pragma pack(push, 4)
typedef struct {
    uint8_t small;
    int64_t wide;
} Tight;
#pragma pack(pop)
RTK_DEFINE_TYPE(Tight, "Pair", RTK_ROLE_COMPONENT, NULL, RTK_FIELD(small), RTK_FIELD(wide));

static Plain plain;
static Bag bag;
static rtk_entity subject;

static void declare(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, RTK_TYPE(Plain));
    rtk_add_type(game, RTK_TYPE(Bag));
}

static void spawn_values(rtk_tick *tick) {
    subject = rtk_spawn(tick, RTK_COPY(Plain, &plain), RTK_COPY(Bag, &bag), MARK(1));
}

static void spawn_blank(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1));
}

static void add_values(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_COPY(Plain, &plain));
    rtk_add(tick, subject, RTK_COPY(Bag, &bag));
}

static void idle(rtk_tick *tick) {
    (void)tick;
}

static uint64_t hash_after(tick_fn *first, tick_fn *second, tick_fn *third) {
    rtk_match *match = start_match(declare);
    in_tick(match, first);
    hash_of(match); // so that a stale cached hash would show
    in_tick(match, second);
    in_tick(match, third);
    return hash_of(match);
}

static void fill(uint8_t unused) {
    fill_plain(&plain, unused);
    fill_bag(&bag, unused);
}

// Adding leaves the origin alone, so only the stored values can tell two of these apart.
static uint64_t hash_of_values(void) {
    return hash_after(spawn_blank, add_values, idle);
}

Test(hash, canonical_hash_covers_every_byte_of_every_field) {
    fill(0);
    Plain other;
    fill_plain(&other, 0xFF);
    const Plain original = plain;
    uint64_t base = hash_of_values();
    uint8_t *bytes = (uint8_t *)&plain;
    for (size_t i = 0; i < sizeof plain; i++) {
        bool is_padding = ((const uint8_t *)&original)[i] != ((uint8_t *)&other)[i];
        bytes[i] ^= 1;
        cr_expect_eq(hash_of_values() == base, is_padding, "byte %zu", i);
        bytes[i] ^= 1;
    }
}

Test(hash, canonical_hash_covers_the_items_of_containers) {
    fill(0);
    uint64_t base = hash_of_values();
    void *used[] = {&bag.title[1],     &bag.list.count,     &bag.list.items[0].small,
                    &bag.set.keys[1],  &bag.map.keys[1][2], &bag.map.values[1],
                    &bag.grid.cells[5]};
    for (size_t i = 0; i < COUNT(used); i++) {
        *(uint8_t *)used[i] ^= 2;
        cr_expect_neq(hash_of_values(), base, "change %zu", i);
        *(uint8_t *)used[i] ^= 2;
    }
    bag.grid.width = 3;
    bag.grid.height = 2;
    cr_expect_neq(hash_of_values(), base);
}

static void add_tag(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_DEFAULT(Red));
}

static void add_zero_health(rtk_tick *tick) {
    rtk_add(tick, subject, HEALTH(0));
}

static void add_health(rtk_tick *tick) {
    rtk_add(tick, subject, HEALTH(55));
}

static void score(rtk_tick *tick) {
    rtk_write(tick, Score)->points++;
}

static void draw_random(rtk_tick *tick) {
    rtk_random_bits(rtk_match_random(tick));
}

static void spawn_and_destroy(rtk_tick *tick) {
    rtk_destroy(tick, rtk_spawn(tick, MARK(2)));
}

Test(hash, canonical_hash_covers_presence_singletons_generators_and_the_allocator) {
    uint64_t base = hash_after(spawn_blank, idle, idle);
    tick_fn *changes[] = {add_tag, add_zero_health, score, draw_random, spawn_and_destroy};
    for (size_t i = 0; i < COUNT(changes); i++) {
        cr_expect_neq(hash_after(spawn_blank, changes[i], idle), base, "change %zu", i);
    }
    cr_expect_neq(hash_after(idle, spawn_blank, idle), base, "the origin's tick");
}

Test(hash, canonical_hash_ignores_padding_unused_items_and_addresses) {
    fill(0);
    uint64_t base = hash_after(spawn_values, idle, idle);
    rtk_entity first = subject;
    fill(0x7B);
    heap.fill = 0x11;
    cr_expect_eq(hash_after(spawn_values, idle, idle), base);
    cr_expect(rtk_same_entity(subject, first));
}

static void set_nans(uint32_t float_bits, uint64_t double_bits) {
    float *floats[] = {&plain.real, &plain.v3.y, &plain.turn.w, &plain.inners[1].real,
                       &bag.list.items[0].real};
    for (size_t i = 0; i < COUNT(floats); i++) {
        memcpy(floats[i], &float_bits, sizeof float_bits);
    }
    memcpy(&plain.precise, &double_bits, sizeof double_bits);
}

Test(hash, canonical_hash_ignores_the_bits_inside_a_nan) {
    fill(0);
    set_nans(0x7FC00000, 0x7FF8000000000000);
    uint64_t base = hash_after(spawn_values, idle, idle);
    set_nans(0xFFC01234, 0xFFF0000000000001);
    cr_expect_eq(hash_after(spawn_values, idle, idle), base);
    set_nans(0x7F800000, 0x7FF8000000000000);
    cr_expect_neq(hash_after(spawn_values, idle, idle), base, "infinity is no NaN");
}

static void remove_health(rtk_tick *tick) {
    rtk_remove(tick, subject, Health);
}

static void destroy(rtk_tick *tick) {
    rtk_destroy(tick, subject);
}

static void spawn_neighbours(rtk_tick *tick) {
    rtk_spawn(tick, MARK(2), HEALTH(1));
    subject = rtk_spawn(tick, MARK(1), HEALTH(2));
}

Test(hash, canonical_hash_ignores_dead_rows) {
    cr_expect_eq(hash_after(spawn_blank, add_health, remove_health),
                 hash_after(spawn_blank, idle, idle));
    cr_expect_eq(hash_after(spawn_neighbours, add_health, remove_health),
                 hash_after(spawn_neighbours, idle, remove_health));
    cr_expect_eq(hash_after(spawn_neighbours, add_health, destroy),
                 hash_after(spawn_neighbours, idle, destroy));
}

// Match code writes its fields unchecked, and a joiner must still be able to load the result.
Test(hash, containers_that_match_code_left_in_disorder_are_saved_and_loaded) {
    for (int fault = 0; fault < 6; fault++) {
        fill(0);
        switch (fault) {
        case 0: bag.list.count = bag.map.count = bag.set.count = 99; break;
        case 1: bag.grid.width = bag.grid.height = 1u << 16; break;
        case 2: bag.grid.height = 99; break;
        case 3: memset(bag.title, 'x', sizeof bag.title); break;
        case 4: bag.title[0] = '\xFF'; break;
        default: bag.set.keys[0] = 999; break;
        }
        rtk_match *match = start_match(declare);
        in_tick(match, spawn_values);
        cr_expect_eq(hash_of(create_replica(match)), hash_of(match), "fault %d", fault);
    }
}

static void declare_loose(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, RTK_TYPE(Loose));
}

static void declare_tight(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, RTK_TYPE(Tight));
}

static void spawn_loose(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(Loose, 1, -2));
}

static void spawn_tight(rtk_tick *tick) {
    subject = rtk_spawn(tick, RTK_VALUE(Tight, 1, -2));
}

Test(hash, canonical_hash_ignores_how_a_platform_lays_a_struct_out) {
    rtk_match *loose = start_match(declare_loose);
    rtk_match *tight = start_match(declare_tight);
    in_tick(loose, spawn_loose);
    in_tick(tight, spawn_tight);
    cr_expect_eq(hash_of(loose), hash_of(tight));
    cr_expect(same_bytes(save(world_of(loose)), save(world_of(tight))));
    load_into(tight, save(world_of(loose)));
    cr_expect_eq(get(world_of(tight), subject, Tight)->wide, -2);
}

static void spawn_crowd(rtk_tick *tick) {
    for (int32_t i = 0; i < 1000; i++) {
        rtk_entity entity = rtk_spawn(tick, MARK(i), RTK_DEFAULT(Red));
        if (i % 7 == 0) {
            rtk_destroy(tick, entity);
        }
    }
}

// Machines of any byte order and word size must get these, and so must every later release.
Test(hash, canonical_hash_is_pinned_with_the_schema_and_the_saved_bytes) {
    fill(0);
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_crowd);
    in_tick(match, spawn_values);
    const rtk_world *world = world_of(match);
    rtk_bytes saved = save(world);
    unsigned long long digest = 0;
    for (size_t i = 0; i < saved.size; i++) {
        digest = digest * 1000003 + saved.data[i] + 1;
    }
    say("%016llx", (unsigned long long)rtk_world_hash(world));
    say("%016llx", (unsigned long long)rtk_game_get_info(rtk_world_game(world))->schema);
    say("%016llx", digest);
    expect_said("fbfc5bffa29f3644 cfd56179b9a30b6a a5bf5339a6941a29");
}

static bool say_difference(void *context, const rtk_difference *difference) {
    (void)context;
    char left[32];
    char right[32];
    rtk_scalar_format(difference->left, left, sizeof left);
    rtk_scalar_format(difference->right, right, sizeof right);
    cr_expect(rtk_same_entity(difference->entity, subject));
    say("%s:%s:%s", difference->field, left, right);
    return true;
}

Test(hash, a_diff_names_the_fields_behind_unequal_hashes) {
    fill(0);
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_blank);
    const rtk_world *start = world_of(match);
    in_tick(match, add_values);
    const rtk_world *left = world_of(match);

    fill(0x7B);
    plain.v3.y = 4.0000005f;
    plain.inners[1].small = 99;
    rtk_match_restore(match, start);
    in_tick(match, add_values);
    cr_expect_not(rtk_world_diff(left, left, say_difference, NULL));
    cr_expect(rtk_world_diff(left, world_of(match), say_difference, NULL));
    expect_said("Plain.v3.y:4:4.0000005 Plain.inners[1].small:17:99");
}

Test(hash, the_keyed_hash_gives_siphashs_published_vectors) {
    static const uint8_t message[] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const uint64_t vectors[] = {
        [0] = 0x726fdb47dd0e0e31, [7] = 0xab0200f58b01d137, [8] = 0x93f5f5799a932462};
    for (size_t size = 0; size < COUNT(vectors); size += size ? 1 : 7) {
        cr_expect_eq(
            rt_keyed_hash(0x0706050403020100, 0x0f0e0d0c0b0a0908, (rtk_bytes){message, size}),
            vectors[size], "%zu bytes", size);
    }
    cr_expect_eq(rt_derive(1, "a", 2), rt_keyed_hash(1, 2, (rtk_bytes){(const uint8_t *)"a", 1}));
}

// Listing the fields of values and worlds, naming those that differ, and writing them as text.
#include "rig/bare_world.h"
#include "world/diff.h"
#include "world/walk.h"

#include <math.h>

TestSuite(differences, .fini = close_rig);

static int calls, last_call;

// Says the entity's slot and generation, the field, the left value, and the right one if any.
static bool say_difference(void *context, const rtk_difference *difference) {
    cr_expect_eq(context, &calls);
    if (difference->entity.generation) {
        say("%u.%u", difference->entity.slot, difference->entity.generation);
    }
    char left[64];
    char right[64] = "";
    rtk_scalar_format(difference->left, left, sizeof left);
    if (difference->right.kind) {
        rtk_scalar_format(difference->right, right, sizeof right);
    }
    say("%s=%s%s%s;", difference->field, left, right[0] ? "/" : "", right);
    return ++calls != last_call;
}

typedef struct {
    bool flag;
    int8_t small;
    float real;
    double precise;
    rtk_quat turn;
    char word[4];
    rtk_entity entity;
    rtk_local_entity local;
    rtk_ref ref;
    void *pointer;
    RTK_LIST(Inner, 3) list;
    RTK_MAP(uint8_t, uint8_t, 2) map;
    RTK_GRID(int16_t, 4) grid;
} All;
RTK_COMPONENT(All, RTK_FIELD(flag), RTK_FIELD(small), RTK_FIELD(real), RTK_FIELD(precise),
              RTK_FIELD(turn), RTK_FIELD(word), RTK_FIELD(entity), RTK_FIELD(local), RTK_FIELD(ref),
              RTK_OPAQUE_FIELD(pointer), RTK_LIST_FIELD(list, .type = RTK_TYPE(Inner)),
              RTK_MAP_FIELD(map, .names = "off on dim"), RTK_GRID_FIELD(grid));

Test(differences, two_values_differ_in_their_scalars_and_not_in_their_bytes) {
    static const struct {
        All left, right;
        const char *said;
    } cases[] = {
        {{.real = NAN, .precise = NAN}, {.real = -NAN, .precise = -NAN}, ""},
        {{.word = "a\0b", .pointer = &calls}, {.word = "a\0c"}, ""},
        {{.list = {0, {{1, 1}}}, .ref = {.serial = 1}}, {.flag = false}, ""},
        {{.flag = true, .small = -128}, {.small = 127}, "All.flag=true/false; All.small=-128/127;"},
        {{.real = NAN, .precise = 0.1}, {.precise = NAN}, "All.real=nan/0; All.precise=0.1/nan;"},
        {{.real = -0.0f}, {.real = 0}, "All.real=-0/0;"},
        {{.turn = {1, 0, 3, 4}}, {.turn = {0, 0, 3, 5}}, "All.turn.x=1/0; All.turn.w=4/5;"},
        {{.word = "ab"}, {.word = "abc"}, "All.word=\"ab\"/\"abc\";"},
        {{.word = "ab"}, {.word = "ac"}, "All.word=\"ab\"/\"ac\";"},
        {{.entity = {1, 2, 3, 4}},
         {.flag = false},
         "All.entity=entity 1.2 (spawned at tick 3 as 00000004)/no entity;"},
        {{.local = {1, 2}},
         {.ref = {{5, 6, 7, 8}, 9}},
         "All.local=local entity 1.2/no entity; "
         "All.ref=no entity/entity 5.6 (spawned at tick 7 as 00000008);"},
        {{.list = {2, {{1, 1}, {2, 2}}}},
         {.list = {3, {{1, 1}, {2, 5}, {3, 3}}}},
         "All.list.count=2/3; All.list[1].real=2/5;"},
        {{.map = {2, {1, 2}, {1, 1}}},
         {.map = {1, {2}, {3}}},
         "All.map.count=2/1; All.map.keys[0]=1/2; All.map.values[0]=on/3;"},
        {{.grid = {1, 2, {1, -2}}},
         {.grid = {2, 1, {1, 2}}},
         "All.grid.width=1/2; All.grid.height=2/1; All.grid[1]=-2/2;"},
    };
    const rt_type *type = analysed(RTK_TYPE(All));
    for (size_t i = 0; i < COUNT(cases); i++) {
        const All *left = &cases[i].left, *right = &cases[i].right;
        bool differ = cases[i].said[0] != '\0';
        cr_expect_eq(rt_diff_values(type, left, right, say_difference, &calls), differ);
        cr_expect_eq(rt_diff_values(type, left, right, NULL, NULL), differ, "case %zu", i);
        expect_said(cases[i].said);
    }
    All odd = {.flag = true}, even = odd;
    memset(&even.flag, 2, 1);
    cr_expect_not(rt_diff_values(type, &odd, &even, NULL, NULL), "any bool but zero is true");
    cr_expect_not(rt_diff_values(analysed(RTK_TYPE(Red)), NULL, NULL, NULL, NULL));
}

Test(differences, only_a_signed_integer_is_extended_by_its_sign) {
    const rtk_kind kinds[] = {RTK_KIND_INT, RTK_KIND_UINT, RTK_KIND_FLOAT, RTK_KIND_PLAYER};
    const uint32_t word = 0xC0000000;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        rt_leaf leaf = {.field = &(rtk_field){0}, .kind = kinds[i], .size = sizeof word};
        rtk_scalar scalar = rt_leaf_scalar(&leaf, (const uint8_t *)&word);
        cr_expect_eq(scalar.bits, kinds[i] == RTK_KIND_INT ? 0xFFFFFFFFC0000000 : word);
        cr_expect_eq(scalar.real, kinds[i] == RTK_KIND_FLOAT ? -2 : 0);
    }
}

static bool count_leaf(rt_walk *walk, const rt_leaf *leaf) {
    (void)walk;
    (void)leaf;
    return ++calls != last_call;
}

static bool count_container(rt_walk *walk, const rtk_field *field, const uint8_t *left) {
    (void)field;
    (void)left;
    return count_leaf(walk, NULL);
}

Test(differences, a_walk_ends_at_the_callback_that_returns_false) {
    const All all = {.list = {2, {{0}}}, .map = {2, {0}, {0}}, .grid = {1, 2, {0}}};
    const int total = 12 + (2 + 4) + (2 + 4) + (3 + 2);
    const rt_type *type = analysed(RTK_TYPE(All));
    rt_walk walk = {.leaf = count_leaf, .container = count_container};
    for (last_call = 1; last_call <= total + 1; last_call++) {
        calls = 0;
        cr_expect_eq(rt_walk_values(&walk, type, &all, &all), last_call > total);
        cr_expect_eq(calls, last_call > total ? total : last_call);
        cr_expect_eq(walk.depth, 1);
    }
}

Test(differences, a_path_that_is_too_long_is_cut) {
    char name[201] = "";
    memset(name, 'x', 200);
    rt_walk walk = {.depth = 3, .path = {{name, 7}, {name, 8}, {name, -1}}};
    char path[RT_PATH_BYTES];
    rt_walk_path(&walk, path);
    cr_expect(strlen(path) == RT_PATH_BYTES - 1 && strncmp(path + 199, "x[7].x", 6) == 0);
    walk.depth = 0;
    rt_walk_path(&walk, path);
    cr_expect_str_eq(path, "");
}

Test(differences, each_kind_of_scalar_has_its_text) {
    static const struct {
        rtk_scalar scalar;
        const char *text;
    } cases[] = {
        {{.kind = RTK_KIND_NONE}, "absent"},
        {{.kind = RTK_KIND_STRUCT}, "present"},
        {{.kind = RTK_KIND_INT, .bits = UINT64_MAX}, "-1"},
        {{.kind = RTK_KIND_UINT, .bits = UINT64_MAX}, "18446744073709551615"},
        {{.kind = RTK_KIND_UINT, .text = "bow axe", .text_size = 3}, "bow"},
        {{.kind = RTK_KIND_RANDOM, .bits = 0xabc}, "0x0000000000000abc"},
        {{.kind = RTK_KIND_PLAYER}, "nobody"},
        {{.kind = RTK_KIND_PLAYER, .bits = 3}, "player 3"},
        {{.kind = RTK_KIND_FLOAT, .real = 100000}, "100000"},
        {{.kind = RTK_KIND_FLOAT, .real = 0.1f}, "0.1"},
        {{.kind = RTK_KIND_FLOAT, .real = -NAN}, "nan"},
        {{.kind = RTK_KIND_FLOAT, .real = -INFINITY}, "-inf"},
        {{.kind = RTK_KIND_DOUBLE, .real = 0.1}, "0.1"},
        {{.kind = RTK_KIND_DOUBLE, .real = 0.1f}, "0.10000000149011612"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[32];
        cr_expect_eq(rtk_scalar_format(cases[i].scalar, text, sizeof text),
                     (int)strlen(cases[i].text));
        cr_expect_str_eq(text, cases[i].text, "%s, and not %s", text, cases[i].text);
    }
}

// ---- Worlds

typedef struct {
    float real;
} Heat, Wind, Stash, Vault, Ledger;
RTK_COMPONENT(Heat, RTK_FIELD(real));
RTK_SINGLETON(Wind, RTK_FIELD(real));
RTK_COMPONENT(Stash, RTK_FIELD(real));
RTK_SINGLETON(Vault, RTK_FIELD(real));
RTK_COMPONENT(Ledger, RTK_FIELD(real));

#pragma pack(push, 1)
typedef struct {
    uint8_t small;
    float real;
} Askew;
#pragma pack(pop)
RTK_COMPONENT(Askew, RTK_FIELD(small), RTK_FIELD(real));

static rt_store *ours, *theirs;

// Each test's two worlds start as this one.
static void start_worlds(float real) {
    Bare *bare = open_bare();
    add_to_match(bare, RTK_TYPE(Askew));
    add_to_match(bare, RTK_TYPE(Heat));
    add_to_match(bare, RTK_TYPE(Red));
    add_to_match(bare, RTK_TYPE(Wind));
    add_to_match(bare, RTK_TYPE(Stash))->info.audience = RTK_AUDIENCE_OWNER;
    add_to_match(bare, RTK_TYPE(Vault))->info.audience = RTK_AUDIENCE_SERVER;
    rt_type *internal = add_to_match(bare, RTK_TYPE(Ledger));
    internal->info.audience = RTK_AUDIENCE_SERVER;
    internal->info.internal = true;
    seal(bare, RT_MATCH);

    ours = empty_store(bare);
    put_entity(ours, (rtk_entity){0, 1, 0, 0});
    put_entity(ours, (rtk_entity){1, 2, 0, 0});
    put_entity(ours, (rtk_entity){300, 3, 0, 0});
    PUT(ours, Heat, 0)->real = real;
    PUT(ours, Heat, 300)->real = real;
    PUT(ours, Wind, 0)->real = real;
    PUT(ours, Stash, 300)->real = real;
    PUT(ours, Vault, 0)->real = real;
    PUT(ours, Ledger, 0)->real = real;
    rt_put_row(ours, COLUMN(ours, Red), 1);
    ((rt_snap_row *)rt_put_row(ours, RT_COLUMN_SNAPS, 300))->count = 4;
    theirs = share_store(ours);
}

typedef void list_fn(const rt_store *store, rt_difference_fn *each, void *context);

// Also checks that the list ends at whichever callback returns false.
static void expect_list(list_fn *list, const char *expected) {
    calls = last_call = 0;
    list(ours, say_difference, &calls);
    expect_said(expected);
    for (last_call = calls; last_call > 0; last_call--) {
        calls = 0;
        list(ours, say_difference, &calls);
        cr_expect_eq(calls, last_call, "%s", expected);
        take_said();
    }
}

static void list_differences(const rt_store *store, rt_difference_fn *each, void *context) {
    bool differ = rt_diff_stores(store, theirs, each, context);
    cr_expect(differ == (calls > 0) && differ == rt_diff_stores(store, theirs, NULL, NULL));
}

#define ORIGIN(tick) " (spawned at tick " #tick " as 00000000)"

Test(differences, worlds_differ_first_in_entities_then_in_fields_and_last_in_bookkeeping) {
    start_worlds(1);
    PUT(theirs, Heat, 0)->real = 1;
    PUT(theirs, Stash, 300)->real = 9;
    expect_list(list_differences, "");

    put_entity(ours, (rtk_entity){2, 4, 0, 0});
    put_entity(theirs, (rtk_entity){600, 5, 0, 0});
    put_entity(theirs, (rtk_entity){0, 6, 7, 0});
    PUT(ours, Heat, 2)->real = 9;
    PUT(theirs, Heat, 600)->real = 9;
    PUT(theirs, Heat, 0)->real = 2;
    PUT(theirs, Wind, 0)->real = 2;
    rt_erase_row(theirs, COLUMN(theirs, Red), 1);
    rt_put_row(theirs, COLUMN(theirs, Red), 300);
    rt_put_row(theirs, COLUMN(theirs, Askew), 1);
    rt_put_row(theirs, RT_COLUMN_VACANT, 2);
    ((rt_snap_row *)rt_put_row(theirs, RT_COLUMN_SNAPS, 300))->count = 5;
    // clang-format off
    expect_list(list_differences,
                "2.4 entity=entity 2.4" ORIGIN(0) "; "
                "600.5 entity=absent/entity 600.5" ORIGIN(0) "; "
                "1.2 Askew=absent/present; "
                "0.1 Heat.real=1/2; 1.2 Red=present; 300.3 Red=absent/present; Wind.real=1/2; "
                "0.1 entity=entity 0.1" ORIGIN(0) "/entity 0.6" ORIGIN(7) "; "
                "rtk_vacant=absent/present; rtk_snaps.count=4/5;");
    // clang-format on
}

Test(differences, fields_are_listed_singletons_first_and_restricted_ones_on_their_own) {
    start_worlds(1);
    *PUT(ours, Askew, 1) = (Askew){2, 3};
    // clang-format off
    expect_list(rt_each_field,
                "Wind.real=1; "
                "0.1 entity=entity 0.1" ORIGIN(0) "; 0.1 Heat.real=1; "
                "1.2 entity=entity 1.2" ORIGIN(0) "; "
                "1.2 Askew.small=2; 1.2 Askew.real=3; 1.2 Red=present; "
                "300.3 entity=entity 300.3" ORIGIN(0) "; 300.3 Heat.real=1; "
                "rtk_snaps.count=4;");
    // clang-format on
    expect_list(rt_each_restricted_field, "300.3 Stash.real=1; Vault.real=1;");
}

Test(differences, only_public_nans_are_listed_even_where_they_are_not_aligned) {
    start_worlds(NAN);
    PUT(ours, Heat, 1)->real = NAN;
    PUT(ours, Heat, 2)->real = INFINITY;
    *PUT(ours, Askew, 1) = (Askew){1, NAN};
    expect_list(rt_each_nan, "1.2 Askew.real=nan; 0.1 Heat.real=nan; 1.2 Heat.real=nan; "
                             "300.3 Heat.real=nan; Wind.real=nan;");
}

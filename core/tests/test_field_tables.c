// Which field tables are accepted, and what the runtime works out from them.
#include "rig/bare_world.h"
#include "world/bytes.h"

TestSuite(field_tables, .fini = close_rig);

#define KIND(name) (1u << RTK_KIND_##name)
#define INTEGERS (KIND(INT) | KIND(UINT))
#define VECTORS (KIND(FLOAT) | KIND(VEC2) | KIND(VEC3) | KIND(VEC4))
#define LOCAL_KINDS (KIND(LOCAL_ENTITY) | KIND(REF) | KIND(OPAQUE))

typedef struct {
    uint16_t low, high;
} Halves;
RTK_STRUCT(Halves, RTK_FIELD(low), RTK_FIELD(high));

// One size that each kind can have, with the most that it is aligned to.
static const struct {
    uint32_t size, alignment;
} KINDS[] = {
    [RTK_KIND_BOOL] = {1, 1},    [RTK_KIND_INT] = {2, 2},    [RTK_KIND_UINT] = {8, 8},
    [RTK_KIND_FLOAT] = {4, 4},   [RTK_KIND_DOUBLE] = {8, 8}, [RTK_KIND_VEC2] = {8, 4},
    [RTK_KIND_VEC3] = {12, 4},   [RTK_KIND_VEC4] = {16, 4},  [RTK_KIND_QUAT] = {16, 4},
    [RTK_KIND_ENTITY] = {16, 4}, [RTK_KIND_PLAYER] = {4, 4}, [RTK_KIND_RANDOM] = {8, 8},
    [RTK_KIND_TEXT] = {6, 1},    [RTK_KIND_STRUCT] = {4, 2}, [RTK_KIND_LOCAL_ENTITY] = {8, 4},
    [RTK_KIND_REF] = {24, 8},    [RTK_KIND_OPAQUE] = {6, 2}};

static rtk_field of_kind(rtk_kind kind) {
    rtk_field field = single("v", kind, 0, KINDS[kind].size);
    field.type = kind == RTK_KIND_STRUCT ? RTK_TYPE(Halves) : NULL;
    return field;
}

// A map gets keys of one byte.
static rtk_field container(rtk_form form, uint32_t capacity, rtk_field field) {
    field.form = form;
    field.capacity = capacity;
    field.values.offset = form == RTK_FORM_GRID ? 8 : form > RTK_FORM_ARRAY ? 4 : 0;
    field.size = field.values.offset + capacity * field.values.size;
    if (form == RTK_FORM_MAP) {
        field.keys = (rtk_items){RTK_KIND_UINT, field.size, 1};
        field.size += capacity;
    }
    return field;
}

static rtk_field map_with_keys(rtk_kind kind, uint32_t size) {
    rtk_field field = container(RTK_FORM_MAP, 1, of_kind(RTK_KIND_BOOL));
    field.keys = (rtk_items){kind, field.keys.offset, size};
    field.size = field.keys.offset + size;
    return field;
}

static const rtk_type *holding(rtk_field field) {
    return make_type("T", field.size, 4, FIELDS(field));
}

// `refusal` is part of the message, or NULL for a table that has to be accepted.
static void expect_verdict(const rtk_type *desc, const char *refusal) {
    Bare *bare = open_bare();
    const rtk_field *field = desc->fields(desc);
    cr_expect_eq(rt_schema_add(&bare->schema, desc) == NULL, refusal != NULL,
                 "kind %d of %u bytes in form %d: \"%s\"", field->values.kind, field->values.size,
                 field->form, refusal ? refusal : bare->errors.message);
    if (refusal) {
        expect_error(bare, RTK_REFUSED, WORDS(refusal));
    }
}

static const char WRONG_SIZE[] = "T.v doesn't have the size of its type";

Test(field_tables, field_types_each_kind_has_only_its_own_sizes) {
    for (rtk_kind kind = RTK_KIND_NONE; kind <= RTK_KIND_OPAQUE; kind++) {
        for (uint32_t size = 0; size <= 25; size++) {
            bool fits = 1u << kind & INTEGERS ? size <= 8 && (size & (size - 1)) == 0
                        : 1u << kind & (KIND(TEXT) | KIND(OPAQUE)) ? true
                                                                   : size == KINDS[kind].size;
            rtk_field field = of_kind(kind);
            field.size = field.values.size = size;
            expect_verdict(holding(field), fits && size ? NULL : WRONG_SIZE);
        }
    }
    expect_verdict(holding(nesting("v", RTK_TYPE(Red), 0)), WRONG_SIZE);

    rtk_field number = of_kind(RTK_KIND_INT);
    number.type = RTK_TYPE(Halves);
    cr_expect_null(analysed(holding(number))->nested[0], "only a struct nests");
}

Test(field_tables, field_types_items_lie_within_their_field_and_fields_within_their_struct) {
    for (rtk_form form = RTK_FORM_ARRAY; form <= RTK_FORM_GRID; form++) {
        const rtk_field field = container(form, 3, of_kind(RTK_KIND_INT));
        expect_verdict(holding(field), NULL);
        expect_verdict(make_type("T", field.size - 1, 4, FIELDS(field)), WRONG_SIZE);
        rtk_field short_by_one = field, over_the_header = field;
        short_by_one.size--;
        over_the_header.values.offset--;
        expect_verdict(holding(short_by_one), WRONG_SIZE);
        expect_verdict(holding(over_the_header), WRONG_SIZE);
    }
    expect_verdict(holding(container((rtk_form)(RTK_FORM_GRID + 1), 1, of_kind(RTK_KIND_INT))),
                   WRONG_SIZE);
}

Test(field_tables, containers_have_only_keys_that_can_be_put_in_order) {
    const char *unordered = "T.v has keys that can't be put in order";
    uint32_t ordered = INTEGERS | KIND(PLAYER) | KIND(ENTITY) | KIND(LOCAL_ENTITY) | KIND(TEXT);
    for (rtk_kind kind = RTK_KIND_BOOL; kind <= RTK_KIND_OPAQUE; kind++) {
        const char *refusal = 1u << kind & ordered ? NULL : unordered;
        expect_verdict(holding(container(RTK_FORM_SET, 2, of_kind(kind))), refusal);
        expect_verdict(holding(map_with_keys(kind, KINDS[kind].size)), refusal);
        expect_verdict(holding(container(RTK_FORM_MAP, 2, of_kind(kind))), NULL);
    }
    expect_verdict(holding(map_with_keys(RTK_KIND_INT, 3)), unordered);
}

Test(field_tables, field_types_each_option_suits_only_some_kinds) {
    static const struct {
        rtk_field options;
        uint32_t kinds;
        const char *refusal;
    } cases[] = {
        {{.names = "a b"}, INTEGERS, ".names is for"},
        {{.flags = RTK_VARINT}, INTEGERS, "RTK_VARINT and RTK_ROLES are for"},
        {{.flags = RTK_ROLES}, INTEGERS, "RTK_VARINT and RTK_ROLES are for"},
        {{.max = 1, .bits = 24}, VECTORS | KIND(QUAT), ".bits is for"},
        {{.max = 1, .bits = 25}, 0, "up to 24"},
        {{.min = 1, .max = 1, .bits = 1}, 0, ".bits is for"},
        {{.min = 2, .max = 1}, 0, ".min is above .max"},
        {{.initial = 1, .min = 1, .max = 1, .flags = RTK_NO_BLEND}, UINT32_MAX, NULL},
        {{.flags = RTK_ROTATION}, KIND(FLOAT) | KIND(QUAT), "RTK_ROTATION is for"},
        {{.flags = RTK_POSITION}, VECTORS, "RTK_POSITION and .teleport are for"},
        {{.teleport = 1}, VECTORS, "RTK_POSITION and .teleport are for"},
        {{.flags = RTK_POSITION | RTK_ROTATION}, 0, "T.v has an option that doesn't suit it"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (rtk_kind kind = RTK_KIND_BOOL; kind <= RTK_KIND_OPAQUE; kind++) {
            rtk_field field = of_kind(kind);
            size_t first = offsetof(rtk_field, names);
            memcpy((char *)&field + first, (const char *)&cases[i].options + first,
                   sizeof field - first);
            expect_verdict(holding(field), 1u << kind & cases[i].kinds ? NULL : cases[i].refusal);
        }
    }
    for (rtk_form form = RTK_FORM_ARRAY; form <= RTK_FORM_GRID; form++) {
        rtk_field field = container(form, 2, of_kind(RTK_KIND_INT));
        field.initial = 1;
        expect_verdict(holding(field), form == RTK_FORM_ARRAY ? NULL : "a container starts empty");
    }
}

// After one byte, the field can lie at its alignment and no further on.
static void expect_alignment(rtk_field field, uint32_t struct_alignment, uint32_t alignment) {
    char refusal[64];
    snprintf(refusal, sizeof refusal, "T leaves out %u bytes before v,", alignment);
    for (field.offset = alignment; field.offset <= alignment + 1; field.offset++) {
        expect_verdict(make_type("T", field.offset + field.size, struct_alignment,
                                 FIELDS(field, single("first", RTK_KIND_BOOL, 0, 1))),
                       field.offset == alignment ? NULL : refusal);
    }
}

Test(field_tables, field_types_a_gap_is_padding_only_as_far_as_alignment_explains_it) {
    for (rtk_kind kind = RTK_KIND_BOOL; kind <= RTK_KIND_OPAQUE; kind++) {
        uint32_t alignment = KINDS[kind].alignment;
        expect_alignment(of_kind(kind), 8, alignment);
        expect_alignment(of_kind(kind), 2, alignment < 2 ? 1 : 2);
        expect_alignment(of_kind(kind), 16, 16);
        for (rtk_form form = RTK_FORM_ARRAY; form <= RTK_FORM_GRID; form++) {
            if (form != RTK_FORM_SET) {
                expect_alignment(container(form, 2, of_kind(kind)), 8,
                                 form > RTK_FORM_ARRAY && alignment < 4 ? 4 : alignment);
            }
        }
    }
    expect_alignment(map_with_keys(RTK_KIND_UINT, 8), 8, 8);

    rtk_field a = single("a", RTK_KIND_INT, 0, 2), b = single("b", RTK_KIND_INT, 2, 2);
    expect_verdict(make_type("T", 7, 4, FIELDS(b, a)), NULL);
    expect_verdict(make_type("T", 8, 4, FIELDS(b, a)), "T leaves out 4 bytes at the end,");
    b.offset = 1;
    expect_verdict(make_type("T", 4, 2, FIELDS(a, b)), "T.a overlaps b");
    b.offset = 0;
    expect_verdict(make_type("T", 2, 2, FIELDS(a, b)), "T.b overlaps a");
}

static rtk_field varint(uint32_t size) {
    rtk_field field = single("v", RTK_KIND_INT, 0, size);
    field.flags = RTK_VARINT;
    return field;
}

// The size of a game's inputs follows from it, so it is part of the protocol.
Test(field_tables, the_longest_encoding_counts_lengths_counts_and_varints) {
    const rtk_field flag = of_kind(RTK_KIND_BOOL);
    const struct {
        rtk_field field;
        size_t bytes;
    } cases[] = {
        {single("v", RTK_KIND_TEXT, 0, 128), 128},
        {single("v", RTK_KIND_TEXT, 0, 129), 132},
        {varint(1), 2},
        {varint(4), 5},
        {varint(8), 10},
        {container(RTK_FORM_ARRAY, 3, nesting("v", RTK_TYPE(Inner), 0)), 15},
        {container(RTK_FORM_LIST, 127, flag), 128},
        {container(RTK_FORM_LIST, 128, flag), 132},
        {container(RTK_FORM_MAP, 3, varint(2)), 13},
        {container(RTK_FORM_GRID, 127, flag), 129},
        {container(RTK_FORM_GRID, 128, flag), 136},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_eq(analysed(holding(cases[i].field))->encoded_max, cases[i].bytes, "case %zu", i);
    }
}

static bool is_flat(const rtk_type *desc) {
    return analysed(desc)->flat;
}

Test(field_tables, a_type_knows_what_it_holds_at_any_depth) {
    uint32_t not_flat = KIND(BOOL) | KIND(TEXT) | KIND(DOUBLE) | LOCAL_KINDS;
    for (rtk_kind kind = RTK_KIND_BOOL; kind <= RTK_KIND_OPAQUE; kind++) {
        const rtk_type *inner = holding(container(RTK_FORM_ARRAY, 2, of_kind(kind)));
        const rtk_type *outer = make_type(
            "Outer", inner->size + 4, 4,
            FIELDS(nesting("v", inner, 0), nesting("halves", RTK_TYPE(Halves), inner->size)));
        for (uint32_t depth = 0; depth < 2; depth++) {
            const rt_type *type = analysed(depth ? outer : inner);
            cr_expect_eq(type->flat, rt_is_little_endian() && !(1u << kind & not_flat), "%d", kind);
            cr_expect_eq(type->has_float, (1u << kind & (VECTORS | KIND(QUAT))) != 0, "%d", kind);
            cr_expect_eq(type->has_double, kind == RTK_KIND_DOUBLE);
            cr_expect_eq(type->has_random, kind == RTK_KIND_RANDOM);
            cr_expect_eq(type->local_only_field != NULL, (1u << kind & LOCAL_KINDS) != 0);
            cr_expect_eq(type->depth, depth + (kind == RTK_KIND_STRUCT));
            cr_expect_not(type->has_quantized);
        }
    }
}

Test(field_tables, a_type_is_flat_only_if_its_memory_is_its_encoding) {
    rtk_field a = single("a", RTK_KIND_INT, 0, 4), b = single("b", RTK_KIND_INT, 4, 4);
    cr_expect_eq(is_flat(make_type("T", 8, 1, FIELDS(a, b))), rt_is_little_endian());
    cr_expect_not(is_flat(make_type("T", 8, 4, FIELDS(b, a))));
    cr_expect_not(is_flat(make_type("T", 8, 8, FIELDS(a))));
    cr_expect_not(is_flat(make_type("T", 4, 2, FIELDS(of_kind(RTK_KIND_FLOAT)))));

    // The longest encoding of each of these happens to be the size of its struct.
    cr_expect_not(is_flat(holding(container(RTK_FORM_LIST, 128, of_kind(RTK_KIND_INT)))));
    cr_expect_not(is_flat(make_type("T", 2, 2, FIELDS(varint(1)))));
    rtk_field coarse = of_kind(RTK_KIND_FLOAT);
    coarse.max = coarse.bits = 1;
    cr_expect_not(is_flat(holding(coarse)));
}

Test(field_tables, a_types_digest_covers_all_that_machines_must_agree_on) {
    rtk_field fields[19];
    for (size_t i = 0; i < COUNT(fields); i++) {
        fields[i] = single("v", i < 12 ? RTK_KIND_UINT : RTK_KIND_FLOAT, 0, 4);
        fields[i].max = 9;
    }
    fields[1].name = "w";
    fields[2].names = "a";
    fields[3].names = "b";
    fields[4].values.kind = RTK_KIND_INT;
    fields[5].size = fields[5].values.size = 2;
    fields[6].min = 1;
    fields[7].max = 8;
    fields[8].flags = RTK_VARINT;
    fields[9].group = "a";
    fields[10].group = "b";
    fields[11] = container(RTK_FORM_ARRAY, 1, fields[0]);
    fields[13].bits = 8;
    fields[14].bits = 9;
    fields[15] = container(RTK_FORM_ARRAY, 2, fields[0]);
    fields[16] = map_with_keys(RTK_KIND_UINT, 1);
    fields[17] = map_with_keys(RTK_KIND_UINT, 2);
    fields[18] = map_with_keys(RTK_KIND_INT, 2);
    uint64_t digests[COUNT(fields)];
    for (size_t i = 0; i < COUNT(fields); i++) {
        digests[i] = analysed(holding(fields[i]))->digest;
        for (size_t earlier = 0; earlier < i; earlier++) {
            cr_expect_neq(digests[i], digests[earlier], "fields %zu and %zu", earlier, i);
        }
    }
    // Compilers disagree on whether an enum is signed, and only views look at the other option.
    fields[2].values.kind = RTK_KIND_INT;
    fields[12].flags = RTK_POSITION;
    cr_expect_eq(analysed(holding(fields[2]))->digest, digests[2]);
    cr_expect_eq(analysed(holding(fields[12]))->digest, digests[12]);
}

static const rtk_type *pair(const char *first, uint32_t second_offset, uint32_t size) {
    return make_type("Pair", size, 16,
                     FIELDS(single(first, RTK_KIND_INT, 0, 4),
                            single("second", RTK_KIND_INT, second_offset, 4)));
}

Test(field_tables, hot_reload_layouts_are_the_same_only_with_the_same_fields_at_the_same_offsets) {
    const rtk_type *ours = pair("first", 4, 16);
    const rtk_type *theirs[] = {pair("first", 4, 16), pair("other", 4, 16), pair("first", 8, 16),
                                pair("first", 4, 8)};
    for (size_t i = 0; i < COUNT(theirs); i++) {
        cr_expect_eq(rt_same_layout(analysed(ours), analysed(theirs[i])), i == 0, "case %zu", i);
        const rtk_field last = single("last", RTK_KIND_INT, 16, 4);
        const rtk_type *a = make_type("T", 32, 16, FIELDS(nesting("v", ours, 0), last));
        const rtk_type *b = make_type("T", 32, 16, FIELDS(nesting("v", theirs[i], 0), last));
        cr_expect_eq(rt_same_layout(analysed(a), analysed(b)), i == 0, "nested case %zu", i);
    }
    cr_expect_not(rt_same_layout(analysed(ours), NULL) || rt_same_layout(NULL, analysed(ours)));
}

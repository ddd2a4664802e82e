// Gathering types into a schema: their limits, their numbers, and finding them again.
#include "rig/bare_world.h"

TestSuite(schemas, .fini = close_rig);

static rtk_type *named(const char *name, rtk_role role) {
    rtk_type *type = make_type(name, 4, 4, FIELDS(single("v", RTK_KIND_INT, 0, 4)));
    type->role = role;
    return type;
}

static rtk_type *numbered(uint32_t number) {
    char name[16];
    snprintf(name, sizeof name, "%u", number);
    return named(name, RTK_ROLE_COMPONENT);
}

static void expect_not_added(Bare *bare, const rtk_type *desc, rtk_status status,
                             const char *const *words) {
    cr_expect_null(rt_schema_add_to_match(&bare->schema, desc), "%s", words[0]);
    expect_error(bare, status, words);
}

Test(schemas, field_types_a_copy_of_a_descriptor_is_the_same_type_and_any_other_is_refused) {
    const rtk_field a = single("a", RTK_KIND_INT, 0, 4), b = single("b", RTK_KIND_INT, 4, 4);
    Bare *bare = open_bare();
    const rt_type *known = add_to_match(bare, make_type("T", 16, 16, FIELDS(a, b)));
    cr_expect_eq(add_to_match(bare, make_type("T", 16, 16, FIELDS(a, b))), known);
    cr_expect_eq(rt_schema_at(&bare->schema, known->index), known);
    rtk_type *others[] = {
        make_type("T", 16, 16, FIELDS(a, b)),
        make_type("T", 8, 16, FIELDS(a, b)),
        make_type("T", 16, 16, FIELDS(a)),
        make_type("T", 16, 16, FIELDS(a, b, single("c", RTK_KIND_INT, 8, 4))),
        make_type("T", 16, 16, FIELDS(a, single("c", RTK_KIND_INT, 4, 4))),
        make_type("T", 16, 16, FIELDS(a, single("b", RTK_KIND_UINT, 4, 4))),
        make_type("T", 16, 16, FIELDS(a, single("b", RTK_KIND_INT, 8, 4))),
    };
    others[0]->role = RTK_ROLE_EVENT;
    for (size_t i = 0; i < COUNT(others); i++) {
        expect_not_added(bare, others[i], RTK_REFUSED, WORDS("two different types are named T,"));
    }
    expect_not_added(bare, make_type("Outer", 8, 16, FIELDS(nesting("v", others[1], 0))),
                     RTK_REFUSED, WORDS("two different types are named T,"));
    cr_expect_eq(rt_schema_count(&bare->schema), RT_FIRST_GAME_COLUMN + 1);
}

Test(schemas, a_descriptor_that_was_not_filled_in_is_a_misuse) {
    Bare *bare = open_bare();
    rtk_type *blanks[] = {NULL, numbered(1), numbered(2), numbered(3)};
    blanks[1]->struct_size = 0;
    blanks[2]->name = NULL;
    blanks[3]->alignment = 0;
    for (size_t i = 0; i < COUNT(blanks); i++) {
        expect_not_added(bare, blanks[i], RTK_MISUSE, WORDS("a type is missing"));
    }
}

static const rtk_type *opaque(uint32_t size, uint32_t alignment) {
    return make_type("T", size, alignment, FIELDS(single("v", RTK_KIND_OPAQUE, 0, size)));
}

Test(schemas, a_type_may_reach_the_limits_of_size_alignment_and_nesting_but_not_pass_them) {
    Bare *bare = open_bare();
    const char *const *words =
        WORDS("T is past a limit", "4096 types", "16777216 bytes", "16 deep");
    analysed(opaque(RTK_MAX_TYPE_BYTES, 16));
    expect_not_added(bare, opaque(RTK_MAX_TYPE_BYTES + 1, 1), RTK_LIMIT, words);
    expect_not_added(bare, opaque(32, 32), RTK_LIMIT, words);

    const rtk_type *chain = numbered(0);
    for (char name[] = "a"; name[0] < 'a' + RTK_MAX_NESTING; name[0]++) {
        chain = make_type(name, 4, 4, FIELDS(nesting("v", chain, 0)));
    }
    const rtk_type *deeper = make_type("T", 4, 4, FIELDS(nesting("v", chain, 0)));
    expect_not_added(bare, deeper, RTK_LIMIT, WORDS("0 is past a limit"));
    cr_expect_eq(add_to_match(bare, chain)->depth, RTK_MAX_NESTING);
    expect_not_added(bare, deeper, RTK_LIMIT, words);
}

Test(schemas, each_of_the_most_types_that_a_game_can_have_is_found_again) {
    Bare *bare = open_bare();
    for (uint32_t i = RT_FIRST_GAME_COLUMN; i < RTK_MAX_TYPES; i++) {
        add_to_match(bare, numbered(i));
    }
    expect_not_added(bare, numbered(0), RTK_LIMIT, WORDS("0 is past a limit"));
    seal(bare, RT_MATCH);
    cr_expect_eq(bare->schema.table_size, 4 * RTK_MAX_TYPES, "the tables stay a quarter full");
    for (uint32_t i = 0; i < RTK_MAX_TYPES; i++) {
        const rt_type *type = rt_schema_at(&bare->schema, i);
        rtk_type copy = *type->info.type;
        cr_assert_eq(rt_schema_find(&bare->schema, type->info.type), type);
        cr_assert_eq(rt_schema_find(&bare->schema, &copy), type);
        cr_assert_eq(type->info.internal, i < RT_FIRST_GAME_COLUMN);
    }
    cr_expect_null(rt_schema_find_name(&bare->schema, "0"));
}

Test(schemas, a_type_is_found_once_sealed_by_its_address_or_its_name_role_and_size) {
    Bare *bare = open_bare();
    const rt_schema *schema = &bare->schema;
    rtk_type *desc = named("T", RTK_ROLE_COMPONENT);
    const rt_type *type = add_to_match(bare, desc);
    cr_expect(!rt_schema_find(schema, desc) && !rt_schema_find_name(schema, "T"));
    seal(bare, RT_MATCH);
    cr_expect_eq(rt_schema_expect(schema, desc, RTK_ROLE_COMPONENT, &bare->errors), type);
    cr_expect_eq(bare->errors.status, RTK_OK);
    cr_expect_null(rt_schema_find(schema, NULL));
    cr_expect_null(rt_schema_find(schema, named("T", RTK_ROLE_EVENT)));
    cr_expect_null(rt_schema_find(schema, opaque(8, 4)));

    cr_expect_null(rt_schema_expect(schema, NULL, RTK_ROLE_EVENT, &bare->errors));
    expect_error(bare, RTK_MISUSE, WORDS("a type is missing"));
    cr_expect_null(rt_schema_expect(schema, desc, RTK_ROLE_COMMAND, &bare->errors));
    expect_error(bare, RTK_MISUSE, WORDS("T is a component, but this call takes a command"));
    cr_expect_null(rt_schema_expect(schema, RTK_TYPE(Hit), RTK_ROLE_EVENT, &bare->errors));
    expect_error(bare, RTK_MISUSE, WORDS("no declaration names Hit", "RTK_TYPE(Hit)"));

    desc->name = "unread";
    cr_expect_eq(rt_schema_find(schema, desc), type, "a known address needs no name");
}

static void say_names(const rt_type *const *types, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        say("%s", types[i]->name);
    }
}

Test(schemas, types_are_numbered_by_name_with_restricted_ones_last) {
    static const struct {
        const char *name;
        rtk_role role;
        bool in_match;
    } declared[] = {{"z", RTK_ROLE_COMPONENT, true},
                    {"y", RTK_ROLE_COMMAND, true},
                    {"x", RTK_ROLE_EVENT, true},
                    {"b", RTK_ROLE_SINGLETON, true},
                    {"c", RTK_ROLE_LOCAL_SINGLETON, false},
                    {"d", RTK_ROLE_COMMAND, true},
                    {"e", RTK_ROLE_EVENT, true},
                    {"f", RTK_ROLE_LOCAL_EVENT, false},
                    {"g", RTK_ROLE_STRUCT, false},
                    {"h", RTK_ROLE_INPUT, true}};
    Bare *bare = open_bare();
    const rt_schema *schema = &bare->schema;
    add_to_match(bare, named("a", RTK_ROLE_COMPONENT))->info.audience = RTK_AUDIENCE_OWNER;
    const rt_type *local = rt_schema_add(&bare->schema, named("m", RTK_ROLE_COMPONENT));
    for (size_t i = 0; i < COUNT(declared); i++) {
        const rt_type *type = add_to_match(bare, named(declared[i].name, declared[i].role));
        cr_expect_eq(type->info.in_match, declared[i].in_match, "%s", type->name);
    }
    seal(bare, RT_MATCH);
    for (rt_space space = RT_MATCH; space < RT_SPACE_COUNT; space++) {
        const rt_columns *columns = &schema->columns[space];
        say_names(columns->types, RT_FIRST_GAME_COLUMN, columns->public_count);
        say("|");
        say_names(columns->types, columns->public_count, columns->count);
        for (uint32_t i = 0; i < columns->count; i++) {
            cr_expect_eq(columns->types[i]->column[space], i);
            cr_expect(i >= RT_FIRST_GAME_COLUMN || columns->types[i]->index == i);
        }
    }
    expect_said("b z | a c m z a |");
    say_names(schema->commands, 0, schema->command_count);
    say_names(schema->events, 0, schema->event_count);
    expect_said("d y e x");
    cr_expect(schema->commands[1]->command_index == 1 && schema->events[1]->event_index == 1);
    cr_expect_eq(local->column[RT_MATCH], RT_NO_COLUMN);
}

Test(schemas, the_digest_covers_defaults_and_audiences_and_nothing_local) {
    const rtk_type *plain = named("T", RTK_ROLE_COMPONENT);
    rtk_field preset = *plain->fields(plain);
    preset.initial = 1;
    uint64_t digest = bare_match(TYPES(plain, RTK_TYPE(Health)), NULL)->schema.digest;
    const Bare *schemas[] = {
        bare_match(TYPES(RTK_TYPE(Glow), RTK_TYPE(Settings), RTK_TYPE(Ping), plain), NULL),
        bare_match(TYPES(make_type("T", 4, 4, FIELDS(preset)), RTK_TYPE(Health)), NULL),
        bare_match(TYPES(RTK_TYPE(Health)), TYPES(plain)),
        bare_match(TYPES(named("U", RTK_ROLE_COMPONENT), RTK_TYPE(Health)), NULL)};
    for (size_t i = 0; i < COUNT(schemas); i++) {
        cr_expect_eq(schemas[i]->schema.digest == digest, i == 0, "schema %zu", i);
    }
}

Test(schemas, local_field_placement_needs_a_host_that_the_match_can_have) {
    Bare *bare = open_bare();
    rtk_type *fields = named("T", RTK_ROLE_LOCAL_FIELDS);
    expect_not_added(bare, fields, RTK_REFUSED, WORDS("T puts local fields on nothing"));
    fields->host = make_type("Host", 8, 8, FIELDS(single("v", RTK_KIND_OPAQUE, 0, 8)));
    expect_not_added(bare, fields, RTK_REFUSED, WORDS("Host.v holds a value that is local"));
    fields->host = RTK_TYPE(Score);
    rt_type *type = add_to_match(bare, fields);
    cr_expect(type->host->info.in_match && !type->info.in_match);
    type->host->declared_local = true;
    cr_expect_eq(rt_schema_seal(&bare->schema), RTK_REFUSED);
    expect_error(bare, RTK_REFUSED, WORDS("T puts local fields on Score, which only local"));
}

Test(schemas, running_out_of_memory_at_any_block_of_the_arena_is_reported) {
    // The arena serves many blocks from one allocation, so it is filled to each level in turn.
    Bare *bare = open_bare();
    size_t room = 0;
    fail_next_allocation();
    while (rt_arena_alloc(&bare->schema.arena, 16)) {
        room += 16;
    }
    for (size_t used = 0; used <= room; used += 16) {
        heap.fail_at = 0;
        bare = open_bare();
        rt_arena_alloc(&bare->schema.arena, used);
        fail_next_allocation();
        bool added = rt_schema_add_to_match(&bare->schema, RTK_TYPE(Bag)) != NULL;
        cr_assert_eq(added, !bare->memory.exhausted, "with %zu bytes used", used);
        if (added) {
            heap.fail_at += heap.allocations < heap.fail_at && used % 32 == 0;
            rtk_status status = rt_schema_seal(&bare->schema);
            cr_assert_eq(status, bare->memory.exhausted ? RTK_NO_MEMORY : RTK_OK);
        }
    }
}

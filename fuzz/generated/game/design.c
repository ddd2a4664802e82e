// Holds the design, and adds to and chooses from its lists.
#include "design.h"

#include <stdlib.h>
#include <string.h>

game_design design;

static bool is_listed(const char *list, uint32_t number) {
    for (char *end; *(list += strcspn(list, "0123456789")); list = end) {
        if (strtoul(list, &end, 10) == number) {
            return true;
        }
    }
    return false;
}

bool begin_declaration(rtk_random *random) {
    uint32_t number = design.declaration_count++;
    uint8_t variation = *design.variations ? (uint8_t)(*design.variations++ - 'a') : 0;
    *random = rtk_random_seeded(mix(mix(design.seed, number), variation));
    return !design.kept || is_listed(design.kept, number);
}

const generated_type *pick_type(rtk_random *random, rtk_role role,
                                bool (*is_wanted)(const generated_type *type)) {
    const generated_type *chosen = NULL;
    for (uint32_t i = 0, seen = 0; i < design.type_count; i++) {
        const generated_type *each = &design.types[i];
        if (each->type.role == role && (!is_wanted || is_wanted(each)) && one_in(random, ++seen)) {
            chosen = each;
        }
    }
    return chosen;
}

bool is_public(const generated_type *type) {
    return type->audience == RTK_AUDIENCE_ALL;
}

const generated_type *generated_type_of(const rtk_type *type) {
    for (uint32_t i = 0; i < design.type_count; i++) {
        if (&design.types[i].type == type) {
            return &design.types[i];
        }
    }
    return NULL;
}

generated_code *add_code(rtk_random *random, const char *kind, const rtk_type *on) {
    static const uint32_t rarities[] = {1, 2, 5, 5, 20, 20, 60};
    generated_code *code = &design.code[design.code_count];
    *code = (generated_code){.number = design.code_count++, .on = on};
    code->is_omitted = !begin_declaration(random);
    rtk_text_set(code->name, "%s_%u", kind, (unsigned)design.declaration_count - 1);
    code->rarity = PICK(random, rarities);
    code->actions = (uint32_t)rtk_random_bits(random);
    code->depends_on_input = one_in(random, 3);
    code->depends_on_match_random = one_in(random, 3);
    return code;
}

rtk_term *add_term(rtk_term *terms, rtk_op op, const rtk_type *type, uint32_t flags) {
    for (; terms->op; terms++) {
        if (type && terms->type == type && !((terms->flags ^ flags) & RTK_VERIFIED)) {
            return terms;
        }
    }
    *terms = (rtk_term){.op = op, .flags = flags, .type = type};
    return terms;
}

bool has_term(const rtk_term *terms, rtk_op op) {
    while (terms->op && terms->op != op) {
        terms++;
    }
    return terms->op == op;
}

void add_query(generated_code *code) {
    code->query = (rtk_query){code->name, code->query_terms};
    add_term(code->terms, RTK_OP_QUERY, NULL, 0)->query = &code->query;
}

bool is_selecting(const rtk_term *term) {
    return term->type && term->type->role == RTK_ROLE_COMPONENT && !(term->flags & RTK_BY_HANDLE);
}

// How the checks read a game's declarations.
#include "checks/tests/driver.h"

#define TERMS(...) ((const rtk_term[]){__VA_ARGS__, RTK_END_})

Test(handlers, types_are_the_same_if_their_names_are) {
    rtk_type twin = *RTK_TYPE(Body);
    EXPECT_TRUE(same_type(&twin, RTK_TYPE(Body)) && same_type(NULL, NULL));
    EXPECT_TRUE(!same_type(&twin, RTK_TYPE(Mark)));
    EXPECT_TRUE(!same_type(&twin, NULL) && !same_type(NULL, &twin));
}

Test(handlers, a_calls_kind_depends_on_its_event_and_on_whether_its_target_is_local) {
    static const struct {
        const rtk_type *on;
        handler_kind kind;
    } cases[] = {{NULL, HANDLER_VIEW},
                 {RTK_TYPE(rtk_spawned), HANDLER_EVENT},
                 {RTK_TYPE(rtk_shown), HANDLER_SHOWN},
                 {RTK_TYPE(rtk_hidden), HANDLER_HIDDEN},
                 {RTK_TYPE(rtk_forgotten), HANDLER_FORGOTTEN},
                 {RTK_TYPE(rtk_control), HANDLER_CONTROL},
                 {RTK_TYPE(rtk_gap), HANDLER_GAP},
                 {RTK_TYPE(rtk_launched), HANDLER_LOCAL}};
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        rtk_declaration code = {.on = cases[i].on};
        EXPECT_NUMBER(handler_kind_of_call(&(rtk_note){.code = &code}), HANDLER_NONE);
        code.local = true;
        EXPECT_NUMBER(handler_kind_of_call(&(rtk_note){.code = &code}), cases[i].kind);
        const rtk_note local[] = {{.code = &code, .local = true},
                                  {.code = &code, .local_entity.slot = 1},
                                  {.code = &code, .local_entity.generation = 1}};
        for (size_t n = 0; n < RTK_COUNT_(local); n++) {
            EXPECT_NUMBER(handler_kind_of_call(&local[n]),
                          cases[i].kind == HANDLER_EVENT ? HANDLER_LOCAL : cases[i].kind);
        }
    }
}

Test(handlers, code_is_verified_if_it_says_so_or_all_that_it_selects_by_is) {
    const struct {
        const rtk_term *terms;
        bool is_verified;
        const rtk_type *fields;
    } cases[] = {
        {NULL, false, NULL},
        {TERMS(RTK_WITH_FATE), false, NULL},
        {TERMS(RTK_READ(Body), RTK_ONCE_VERIFIED), true, NULL},
        {TERMS(RTK_READ(Body, RTK_VERIFIED), RTK_WITH(Mark, RTK_VERIFIED)), true, NULL},
        {TERMS(RTK_READ(Body), RTK_WITH(Mark, RTK_VERIFIED)), false, NULL},
        {TERMS(RTK_READ(Body, RTK_VERIFIED), RTK_WITH(Mark)), false, NULL},
        {TERMS(RTK_READ(Body, RTK_VERIFIED), RTK_READ(Mark, RTK_BY_HANDLE)), true, NULL},
        {TERMS(RTK_READ(Tally, RTK_VERIFIED)), false, NULL},
        {TERMS(RTK_READ(Body, RTK_VERIFIED), RTK_WRITE(Notes)), true, RTK_TYPE(Notes)},
        {TERMS(RTK_READ(Body, RTK_VERIFIED), RTK_WRITE(Look)), false, RTK_TYPE(Look)},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        rtk_declaration code = {.terms = cases[i].terms};
        cr_expect_eq(handler_is_verified(&code), cases[i].is_verified, "case %zu", i);
        cr_expect_eq(handler_fields(&code), cases[i].fields, "case %zu", i);
    }
}

static void declare(rtk_game *game) {
    HANDLER(game, "fated", Ping, RTK_WITH_FATE, RTK_WRITE(Look), RTK_WITHOUT(Mark),
            RTK_READ(Place, RTK_BY_HANDLE), RTK_READ(Tally), RTK_READ(Purse), RTK_READ(Orders));
    HANDLER(game, "sure", Ping, RTK_ONCE_VERIFIED, RTK_READ(Body), RTK_WRITE(Memo));
    HANDLER(game, "local", rtk_spawned, RTK_READ(Body, RTK_LOCAL));
    HANDLER(game, "peeks", rtk_spawned, RTK_READ(Body, RTK_LOCAL | RTK_BY_HANDLE));
    LOCAL_CODE(game, "mixed", NULL, RTK_READ(Body), RTK_WITH(Mark, RTK_VERIFIED));
    LOCAL_CODE(game, "local_view", NULL, RTK_READ(Body, RTK_LOCAL));
}

// Such as "Body !Mark? Orders", in which ! marks an absent component and ? a verified one.
static const char *describe_terms(const handler *code) {
    const char *text = "";
    for (size_t i = 0; i < code->needs.count; i++) {
        const handler_need *need = &code->needs.items[i];
        text = drive_format("%s %s%s%s", text, need->absent ? "!" : "", need->component->name,
                            need->verified ? "?" : "");
    }
    for (size_t i = 0; i < code->singletons.count; i++) {
        text = drive_format("%s %s", text, code->singletons.items[i]->name);
    }
    return *text ? text + 1 : text;
}

DrivenTest(handlers, a_summary_lists_the_components_and_restricted_singletons_that_code_needs) {
    static const struct {
        const char *name, *terms;
        handler_kind kind;
        bool verified, with_fate;
    } cases[] = {{"fated", "Body !Mark Purse Orders", HANDLER_EVENT, false, true},
                 {"sure", "Body? Orders", HANDLER_EVENT, true, false},
                 {"local", "Body", HANDLER_LOCAL, false, false},
                 {"peeks", "", HANDLER_EVENT, false, false},
                 {"mixed", "Body Mark?", HANDLER_VIEW, false, false},
                 {"local_view", "Body", HANDLER_VIEW, false, false}};
    OPEN_MATCH(.game = {.declare = declare, .has_secrets = true});
    handler_list list = handlers_read(ann->copy->game);
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        const handler *code = &list.items[drive_declaration(ann, cases[i].name)->index];
        EXPECT_TEXT(code->code->name, cases[i].name);
        EXPECT_TEXT(describe_terms(code), cases[i].terms);
        EXPECT_NUMBER(code->kind, cases[i].kind);
        EXPECT_NUMBER(code->verified, cases[i].verified);
        EXPECT_NUMBER(code->with_fate, cases[i].with_fate);
    }
    handlers_free(&list);
    EXPECT_TRUE(!list.items && !list.count);
}

// Declarations that would mix the match with local state, and what their refusals say.
#include "rig/blank_game.h"

TestSuite(refusals, .fini = close_rig);

static void culprit(rtk_tick *tick) {
    (void)tick;
}

static void onlooker(rtk_frame *frame) {
    (void)frame;
}

// What the game under test adds to the blank game: any of a system, a view and a type.
static rtk_system_desc system_desc;
static rtk_view_desc view_desc;
static const rtk_type *extra_type;

static void declare(rtk_game *game) {
    declare_blank_game(game);
    if (system_desc.run) {
        rtk_add_system(game, &system_desc);
    }
    if (view_desc.run) {
        rtk_add_view(game, &view_desc);
    }
    if (extra_type) {
        rtk_add_type(game, extra_type);
    }
}

#define TERMS(...) ((const rtk_term[]){__VA_ARGS__, {0}})
#define NO_TERMS ((const rtk_term[]){{0}})

static void refuse_match_code(const rtk_type *on, const rtk_term *terms, const char *const *words) {
    system_desc = (rtk_system_desc){sizeof system_desc, "culprit", culprit, on, terms, NULL};
    expect_refusal(declare, words);
    system_desc.run = NULL;
}

static void refuse_local_code(const rtk_type *on, const rtk_term *terms, const char *const *words) {
    view_desc = (rtk_view_desc){sizeof view_desc, "onlooker", onlooker, on, terms, NULL};
    expect_refusal(declare, words);
    view_desc.run = NULL;
}

static void refuse_type(const rtk_type *type, const char *const *words) {
    extra_type = type;
    expect_refusal(declare, words);
    extra_type = NULL;
}

RTK_QUERY(glowing, RTK_READ(Health), RTK_READ(Glow));
RTK_QUERY(local_marks, RTK_READ(Mark, RTK_LOCAL));

Test(refusals, match_cannot_see_local_state_or_fields_by_declaring_them) {
    const char *rule = "match-cannot-see-local";
    refuse_match_code(NULL, TERMS(RTK_READ(Settings)), WORDS("culprit", "Settings", rule, "input"));
    refuse_match_code(NULL, TERMS(RTK_WRITE(Glow)), WORDS("culprit", "Glow", rule, "input"));
    refuse_match_code(NULL, TERMS(RTK_WITH(Mark, RTK_LOCAL)), WORDS("culprit", rule, "input"));
    refuse_match_code(NULL, TERMS(RTK_USES(glowing)), WORDS("glowing", rule));
    refuse_match_code(NULL, TERMS(RTK_USES(local_marks)), WORDS("local_marks", rule));
    refuse_match_code(RTK_TYPE(Hit), TERMS(RTK_READ(Settings)), WORDS("culprit", rule));
}

Test(refusals, match_cannot_see_local_events) {
    const rtk_type *events[] = {RTK_TYPE(Ping), RTK_TYPE(rtk_shown), RTK_TYPE(rtk_hidden),
                                RTK_TYPE(rtk_forgotten), RTK_TYPE(rtk_launched)};
    for (size_t i = 0; i < COUNT(events); i++) {
        refuse_match_code(
            events[i], NO_TERMS,
            WORDS("culprit", events[i]->name, "match-cannot-see-local", "RTK_LOCAL_ON"));
    }
}

typedef struct {
    rtk_local_entity spark;
} Link, LinkPart, LinkEvent;
RTK_COMPONENT(Link, RTK_FIELD(spark));
RTK_STRUCT(LinkPart, RTK_FIELD(spark));
RTK_EVENT(LinkEvent, RTK_FIELD(spark));

typedef struct {
    RTK_LIST(LinkPart, 2) parts;
} DeepLink;
RTK_SINGLETON(DeepLink, RTK_LIST_FIELD(parts, .type = RTK_TYPE(LinkPart)));

typedef struct {
    RTK_MAP(rtk_local_entity, int32_t, 2) heat;
} KeyedLink;
RTK_COMPONENT(KeyedLink, RTK_MAP_FIELD(heat));

typedef struct {
    rtk_ref ref;
} Follow;
RTK_COMMAND(Follow, RTK_FIELD(ref));

typedef struct {
    void *sound;
} Pointer;
RTK_COMPONENT(Pointer, RTK_OPAQUE_FIELD(sound));

Test(refusals, match_cannot_see_local_values_in_its_own_fields) {
    const rtk_type *types[] = {RTK_TYPE(Link),      RTK_TYPE(LinkEvent), RTK_TYPE(DeepLink),
                               RTK_TYPE(KeyedLink), RTK_TYPE(Follow),    RTK_TYPE(Pointer)};
    for (size_t i = 0; i < COUNT(types); i++) {
        refuse_type(types[i], WORDS(types[i]->name, "match-cannot-see-local", "RTK_LOCAL_FIELDS"));
    }
}

Test(refusals, local_cannot_change_match_by_declaring_a_write) {
    const char *rule = "local-cannot-change-match";
    refuse_local_code(NULL, TERMS(RTK_WRITE(Mark)), WORDS("onlooker", "Mark", rule));
    refuse_local_code(NULL, TERMS(RTK_WRITE(Score)), WORDS("onlooker", "Score", rule));
    refuse_local_code(RTK_TYPE(Hit), TERMS(RTK_WRITE(Mark)), WORDS("onlooker", "Mark", rule));
}

typedef struct {
    int32_t value;
} Part, Order, OnInput, OnEvent, OnCommand, OnStruct, OnFields, OnLocalSingleton, OnLocalEvent,
    Dust, OnLocalComponent;
RTK_STRUCT(Part, RTK_FIELD(value));
RTK_COMMAND(Order, RTK_FIELD(value));
RTK_COMPONENT(Dust, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnInput, Controls, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnEvent, Hit, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnCommand, Order, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnStruct, Part, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnFields, Glow, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnLocalSingleton, Settings, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnLocalEvent, Ping, RTK_FIELD(value));
RTK_LOCAL_FIELDS(OnLocalComponent, Dust, RTK_FIELD(value));

static void declare_fields_on_local_component(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_local_type(game, RTK_TYPE(Dust));
    rtk_add_type(game, RTK_TYPE(OnLocalComponent));
}

Test(refusals, local_field_placement_is_on_match_components_and_singletons_alone) {
    const char *rule = "local-field-placement";
    const rtk_type *types[] = {
        RTK_TYPE(OnInput),  RTK_TYPE(OnEvent),          RTK_TYPE(OnCommand),   RTK_TYPE(OnStruct),
        RTK_TYPE(OnFields), RTK_TYPE(OnLocalSingleton), RTK_TYPE(OnLocalEvent)};
    for (size_t i = 0; i < COUNT(types); i++) {
        refuse_type(types[i], WORDS(types[i]->name, types[i]->host->name, rule, "component"));
    }
    expect_refused(declare_fields_on_local_component, "OnLocalComponent", "Dust", rule);
    refuse_local_code(NULL, TERMS(RTK_WRITE(Glow, RTK_LOCAL)), WORDS("onlooker", "Glow"));
}

RTK_QUERY(marks, RTK_READ(Mark));

Test(refusals, local_deferred_handlers_of_local_events_take_only_local_state) {
    const char *const *words = WORDS("onlooker", "local-deferred", "RTK_LOCAL");
    refuse_local_code(RTK_TYPE(Ping), TERMS(RTK_READ(Mark)), words);
    refuse_local_code(RTK_TYPE(Ping), TERMS(RTK_READ(Score)), words);
    refuse_local_code(RTK_TYPE(Ping), TERMS(RTK_WRITE(Glow)), words);
    refuse_local_code(RTK_TYPE(Ping), TERMS(RTK_USES(marks)), WORDS("onlooker", "marks"));
}

Test(refusals, view_runs_when_present_refuses_selecting_by_local_and_match_components) {
    const char *const *words = WORDS("onlooker", "view-runs-when-present", "query");
    refuse_local_code(NULL, TERMS(RTK_READ(Mark), RTK_READ(Health, RTK_LOCAL)), words);
    refuse_local_code(NULL, TERMS(RTK_READ(Mark, RTK_LOCAL), RTK_WITHOUT(Red)), words);
}

RTK_QUERY(mixed, RTK_READ(Mark), RTK_WITH(Red, RTK_LOCAL));
RTK_QUERY(writing, RTK_WRITE(Mark));
RTK_QUERY(writing_local, RTK_WRITE(Mark, RTK_LOCAL));

Test(refusals, view_queries_refuse_mixing_writing_and_local_fields) {
    refuse_local_code(NULL, TERMS(RTK_USES(mixed)), WORDS("mixed", "view-queries"));
    refuse_local_code(NULL, TERMS(RTK_USES(writing)),
                      WORDS("writing", "view-queries", "Take Mark"));
    refuse_local_code(NULL, TERMS(RTK_USES(writing_local)), WORDS("writing_local", "view-queries"));
    refuse_local_code(NULL, TERMS(RTK_USES(glowing)), WORDS("glowing", "Glow", "view-queries"));
}

RTK_QUERY(mine, RTK_READ(Mark), RTK_WITH_OWNERSHIP);

Test(refusals, ownership_filter_is_refused_anywhere_but_in_a_view) {
    const char *rule = "ownership-filter";
    const rtk_term *filters[] = {TERMS(RTK_READ(Mark), RTK_WITH_OWNERSHIP),
                                 TERMS(RTK_READ(Mark), RTK_WITHOUT_OWNERSHIP)};
    for (size_t i = 0; i < COUNT(filters); i++) {
        refuse_match_code(NULL, filters[i], WORDS("culprit", rule, "rtk_owner"));
        refuse_match_code(RTK_TYPE(Hit), filters[i], WORDS("culprit", rule, "rtk_owner"));
        refuse_local_code(RTK_TYPE(Hit), filters[i], WORDS("onlooker", rule, "rtk_owner"));
        refuse_local_code(RTK_TYPE(rtk_shown), filters[i], WORDS("onlooker", rule, "rtk_owner"));
    }
    refuse_match_code(NULL, TERMS(RTK_USES(mine)), WORDS("mine", rule));
    refuse_local_code(NULL, TERMS(RTK_READ(Mark, RTK_LOCAL), RTK_WITH_OWNERSHIP),
                      WORDS("onlooker"));
}

RTK_QUERY(verified_marks, RTK_READ(Mark, RTK_VERIFIED));

Test(refusals, verified_is_local_and_never_by_handle) {
    const char *rule = "verified-is-local";
    const char *const *words = WORDS("culprit", rule, "RTK_VERIFIED");
    refuse_match_code(NULL, TERMS(RTK_READ(Mark, RTK_VERIFIED)), words);
    refuse_match_code(NULL, TERMS(RTK_READ(Score, RTK_VERIFIED)), words);
    refuse_match_code(RTK_TYPE(Hit), TERMS(RTK_WITHOUT(Red, RTK_VERIFIED)), words);
    refuse_match_code(NULL, TERMS(RTK_USES(verified_marks)), WORDS("verified_marks", rule));
    refuse_match_code(RTK_TYPE(Hit), TERMS(RTK_ONCE_VERIFIED), WORDS("culprit", rule));
    refuse_local_code(NULL, TERMS(RTK_READ(Mark, RTK_VERIFIED | RTK_BY_HANDLE)),
                      WORDS("onlooker", rule, "query"));
}

Test(refusals, terms_that_mean_nothing_where_they_stand) {
    refuse_local_code(NULL, TERMS(RTK_ONCE_VERIFIED), WORDS("onlooker", "RTK_ONCE_VERIFIED"));
    refuse_local_code(NULL, TERMS(RTK_WITH_FATE), WORDS("onlooker", "RTK_WITH_FATE"));
    refuse_local_code(RTK_TYPE(Ping), TERMS(RTK_WITH_FATE), WORDS("onlooker", "RTK_WITH_FATE"));
    refuse_local_code(RTK_TYPE(Hit), TERMS(RTK_WITH_FATE, RTK_ONCE_VERIFIED),
                      WORDS("onlooker", "RTK_WITH_FATE"));
    refuse_local_code(NULL, TERMS(RTK_ON_SERVER), WORDS("onlooker", "RTK_ON_SERVER"));
    refuse_local_code(NULL, TERMS(RTK_FLUSH), WORDS("onlooker", "RTK_FLUSH"));
    refuse_local_code(NULL, TERMS(RTK_READ(Mark, RTK_LOCAL | RTK_VERIFIED)), WORDS("onlooker"));
    refuse_match_code(RTK_TYPE(Hit), TERMS(RTK_WITH_FATE), WORDS("culprit", "RTK_WITH_FATE"));
    refuse_match_code(RTK_TYPE(Mark), NO_TERMS, WORDS("culprit", "Mark", "event"));
    refuse_match_code(NULL, TERMS(RTK_READ(Part)), WORDS("culprit", "Part"));
}

Test(refusals, a_forgotten_handler_takes_nothing_of_the_match) {
    refuse_local_code(RTK_TYPE(rtk_forgotten), TERMS(RTK_READ(Glow), RTK_READ(Health)),
                      WORDS("onlooker", "forgotten-once"));
    refuse_local_code(RTK_TYPE(rtk_forgotten), NO_TERMS, WORDS("onlooker", "local fields"));
}

static void declare_two_mistakes(rtk_game *game) {
    RTK_SYSTEM(game, culprit, RTK_READ(Settings));
    RTK_VIEW(game, onlooker, RTK_WRITE(Mark));
}

Test(refusals, the_first_is_the_one_that_is_kept) {
    expect_refused(declare_two_mistakes, "culprit");
}

RTK_QUERY(with_a_singleton, RTK_READ(Mark), RTK_READ(Score));

Test(refusals, local_code_cannot_handle_a_command_or_the_start_of_the_match) {
    refuse_local_code(RTK_TYPE(Order), NO_TERMS,
                      WORDS("onlooker", "Order", "local-cannot-change-match", "RTK_ON"));
    refuse_local_code(RTK_TYPE(rtk_started), NO_TERMS, WORDS("spawned-is-genuine", "rtk_shown"));
}

Test(refusals, query_filters_that_could_select_nothing) {
    const char *rule = "query-filters";
    refuse_match_code(RTK_TYPE(Order), TERMS(RTK_READ(Mark)), WORDS("Mark", rule, "RTK_BY_HANDLE"));
    refuse_match_code(NULL, TERMS(RTK_WITH(Score)), WORDS("Score", rule, "RTK_READ"));
    refuse_match_code(NULL, TERMS(RTK_USES(with_a_singleton)), WORDS("with_a_singleton", rule));
    refuse_match_code(NULL, TERMS(RTK_WITH(Mark, RTK_BY_HANDLE)), WORDS("Mark", rule, "RTK_READ"));
    refuse_match_code(NULL, TERMS({.op = RTK_OP_QUERY}), WORDS(rule, "RTK_QUERY"));
    refuse_match_code(NULL, TERMS({.op = (rtk_op)(RTK_OP_IN_PIPELINE + 1)}), WORDS("unknown"));
}

Test(refusals, a_handler_takes_only_what_its_event_can_give) {
    refuse_match_code(RTK_TYPE(rtk_destroyed), TERMS(RTK_ON_SERVER, RTK_WRITE(Health)),
                      WORDS("Health", "audiences", "RTK_READ"));
    refuse_local_code(RTK_TYPE(Hit), TERMS(RTK_READ(Health, RTK_VERIFIED)),
                      WORDS("Health", "verified-events", "RTK_ONCE_VERIFIED"));
    refuse_local_code(RTK_TYPE(Hit), TERMS(RTK_READ(Mark, RTK_LOCAL)),
                      WORDS("Mark", "rtk_local_get"));
    refuse_match_code(RTK_TYPE(Hit), TERMS(RTK_IN_PIPELINE("late")),
                      WORDS("system-sides", "RTK_IN_PIPELINE"));
}

Test(refusals, local_fields_lazy_so_nothing_can_filter_on_them) {
    refuse_local_code(NULL, TERMS(RTK_WITH(Glow)), WORDS("Glow", "local-fields-lazy", "Health"));
}

typedef struct {
    float number;
} NamedFloat, PackedFloat, Unbounded, Backwards;
RTK_COMPONENT(NamedFloat, RTK_FIELD(number, .names = "low high"));
RTK_COMPONENT(PackedFloat, RTK_FIELD(number, .flags = RTK_VARINT));
RTK_COMPONENT(Unbounded, RTK_FIELD(number, .bits = 8));
RTK_COMPONENT(Backwards, RTK_FIELD(number, .min = 1, .max = -1));

typedef struct {
    int32_t number;
} WholeTurn, WholePlace;
RTK_COMPONENT(WholeTurn, RTK_FIELD(number, .flags = RTK_ROTATION));
RTK_COMPONENT(WholePlace, RTK_FIELD(number, .flags = RTK_POSITION));

Test(refusals, field_types_take_only_the_options_that_suit_them) {
    refuse_type(RTK_TYPE(NamedFloat), WORDS("NamedFloat.number", "field-types", ".names"));
    refuse_type(RTK_TYPE(PackedFloat), WORDS("PackedFloat.number", "RTK_VARINT"));
    refuse_type(RTK_TYPE(Unbounded), WORDS("Unbounded.number", ".bits", ".min"));
    refuse_type(RTK_TYPE(Backwards), WORDS("Backwards.number", ".min is above .max"));
    refuse_type(RTK_TYPE(WholeTurn), WORDS("WholeTurn.number", "RTK_ROTATION"));
    refuse_type(RTK_TYPE(WholePlace), WORDS("WholePlace.number", "RTK_POSITION"));
}

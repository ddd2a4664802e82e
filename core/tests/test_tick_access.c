// What match code is given when it asks for rows, and what it is told when it may not have them.
#include "rig/network.h"
#include "rig/replicas.h"

TestSuite(tick_access, .fini = close_rig);

typedef struct {
    float x;
} Dial;
RTK_COMPONENT(Dial, RTK_FIELD(x, .min = 0, .max = 3, .bits = 2));
RTK_EMPTY_EVENT(Bell);

RTK_QUERY(marks, RTK_READ(Mark), RTK_WITHOUT(Red));
RTK_QUERY(dials, RTK_WRITE(Dial));
RTK_QUERY(local_marks, RTK_READ(Mark, RTK_LOCAL));

static rtk_entity things[6];
static tick_fn *in_handler;

static void on_bell(rtk_tick *tick) {
    in_handler(tick);
}

// The first five share a page. Only the Red one and the last two have a player.
static void spawn_things(rtk_tick *tick) {
    for (int32_t i = 0; i < 5; i++) {
        things[i] = rtk_spawn(tick, MARK(i), RTK_DEFAULT(Dial));
    }
    things[5] = rtk_spawn(tick, MARK(5), RTK_VALUE(rtk_owner, {2}));
    rtk_add(tick, things[1], RTK_DEFAULT(rtk_owner));
    rtk_add(tick, things[2], RTK_DEFAULT(Red));
    rtk_add(tick, things[2], RTK_VALUE(rtk_owner, {1}));
    rtk_add(tick, things[4], RTK_VALUE(rtk_owner, {1}));
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "access", .tick_rate = TICK_RATE);
    rtk_add_type(game, RTK_TYPE(Hit));
    rtk_add_type(game, RTK_TYPE(Glow));
    RTK_ON(game, rtk_started, spawn_things);
    RTK_ON(game, Bell, on_bell, RTK_READ(Health, RTK_BY_HANDLE), RTK_READ(Score, RTK_BY_HANDLE),
           RTK_USES(marks));
    RTK_SYSTEM(game, run_hooks, RTK_USES(marks), RTK_USES(dials));
    RTK_VIEW(game, run_frame_hook, RTK_USES(marks), RTK_USES(local_marks));
}

static void ring(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Bell));
}

// ---- Mistakes

typedef enum Way {
    READ,
    WRITE,
    GET,
    EDIT,
    ROWS_READ,
    ROWS_WRITE,
    ROWS_VERIFIED
} Way;

typedef struct Attempt {
    Way way;
    const rtk_type *type;
    const char *message;
} Attempt;

static Attempt attempt;

static const void *ask(rtk_tick *tick) {
    rtk_rows rows = rtk_each(tick, &marks);
    rtk_next(&rows);
    switch (attempt.way) {
    case READ: return rtk_tick_read(tick, attempt.type);
    case WRITE: return rtk_tick_write(tick, attempt.type);
    case GET: return rtk_tick_get(tick, things[0], attempt.type);
    case EDIT: return rtk_tick_edit(tick, things[0], attempt.type);
    case ROWS_READ: return rtk_rows_read(&rows, attempt.type);
    case ROWS_WRITE: return rtk_rows_write(&rows, attempt.type);
    default: return rtk_rows_verified(&rows, attempt.type);
    }
}

static void make_attempt(rtk_tick *tick) {
    cr_expect_eq(ask(tick) == NULL, attempt.message != NULL, "%s", attempt.message);
}

Test(tick_access, a_forbidden_access_gives_null_and_says_what_to_declare) {
    const Attempt attempts[] = {
        {READ, RTK_TYPE(Bell), NULL},
        {READ, RTK_TYPE(Score), NULL},
        {GET, RTK_TYPE(Dial), NULL},
        {READ, NULL, "Add RTK_READ(T) to its terms"},
        {READ, RTK_TYPE(Health), "Add RTK_READ(Health) to its terms"},
        {WRITE, RTK_TYPE(Score), "Add RTK_WRITE(Score) to its terms"},
        {READ, RTK_TYPE(Hit), "Hit is an event of the match. Inputs are read with rtk_input"},
        {READ, RTK_TYPE(Glow), "match-cannot-see-local"},
        {GET, RTK_TYPE(Glow), "match-cannot-see-local"},
        {GET, RTK_TYPE(Settings), "match-cannot-see-local"},
        {GET, NULL, "a type is missing"},
        {EDIT, RTK_TYPE(Score), "Score is a singleton"},
        {EDIT, RTK_TYPE(Mark), "Add RTK_WRITE(Mark, RTK_BY_HANDLE) to its terms"},
        {ROWS_READ, RTK_TYPE(Dial), "Add RTK_READ(Dial) to its query marks"},
        {ROWS_WRITE, RTK_TYPE(Mark), "Add RTK_WRITE(Mark) to its query marks"},
        {ROWS_VERIFIED, RTK_TYPE(Mark), "verified-is-local"},
    };
    rtk_match *match = start_match(declare);
    in_handler = make_attempt;
    for (size_t i = 0; i < COUNT(attempts); i++) {
        attempt = attempts[i];
        cr_expect_eq(try_in_tick(match, ring), attempt.message ? RTK_MISUSE : RTK_OK, "case %zu",
                     i);
        expect_words(rtk_match_error(match), WORDS(attempt.message));
    }
}

static void say_note(void *context, const rtk_note *note) {
    (void)context;
    say("%s@%s", note->text, note->code ? note->code->name : "");
}

static void mark_states(rtk_tick *tick) {
    rtk_reach(tick, "here");
    rtk_require(tick, true, "held");
    rtk_require(tick, false, "broke%d", 7);
}

Test(tick_access, reached_states_and_broken_invariants_are_noted) {
    rtk_match *match = start_match(declare);
    in_tick(match, mark_states);
    observe_match(match, say_note,
                  RTK_NOTE_BIT(RTK_NOTE_REACHED) | RTK_NOTE_BIT(RTK_NOTE_INVARIANT));
    in_tick(match, mark_states);
    expect_said("here@ broke7@run_hooks");
}

// ---- Queries

static void walk_queries(rtk_tick *tick) {
    rtk_rows rows = rtk_each(tick, &marks);
    cr_expect_null(rtk_read(&rows, Mark));
    while (rtk_next(&rows)) {
        say("%d+%u", rtk_read(&rows, Mark)->id, rows.count);
    }
    cr_expect(!rows.count && !rows.entities && !rtk_read(&rows, Mark) && !rtk_next(&rows));
    for (rows = rtk_each(tick, &marks); rtk_next_one(&rows);) {
        cr_expect(rtk_same_entity(*rows.entities, things[rtk_read(&rows, Mark)->id]));
        say("%d+%u", rtk_read(&rows, Mark)->id, rows.count);
    }
    const rtk_entity owned[] = {NO_ENTITY, things[4], things[5], NO_ENTITY};
    for (uint32_t i = 0; i < COUNT(owned); i++) {
        cr_expect(rtk_same_entity(rtk_owned_by(tick, (rtk_player){i}, &marks), owned[i]), "%u", i);
    }
}

Test(tick_access, query_filters_give_runs_single_rows_or_a_players_first_entity) {
    in_tick(start_match(declare), walk_queries);
    expect_said("0+2 3+2 5+1 0+1 1+1 3+1 4+1 5+1");
}

static rtk_local_entity sparks[3];

static void spawn_sparks(rtk_frame *frame) {
    for (int32_t i = 0; i < 3; i++) {
        sparks[i] = rtk_local_spawn(frame, MARK(i));
    }
}

static void find_sparks(rtk_frame *frame) {
    rtk_rows rows = rtk_each(frame, &local_marks);
    cr_assert(rtk_next_one(&rows) && !rows.entities);
    cr_expect_eq(rtk_local_row(&rows, 1).generation, 0);
    cr_assert(rtk_next(&rows) && rows.count == 2);
    rtk_local_entity last = rtk_local_row(&rows, 1);
    cr_expect(last.slot == sparks[2].slot && last.generation == sparks[2].generation);
    rows = rtk_each(frame, &marks);
    cr_assert(rtk_next(&rows));
    cr_expect_eq(rtk_local_row(&rows, 0).generation, 0);
}

Test(tick_access, a_row_has_a_local_entity_only_within_the_run_of_a_local_query) {
    Node *node = play_alone(declare);
    in_frame(node, spawn_sparks);
    in_frame(node, find_sparks);
}

// ---- Quantized fields

static void turn_all(rtk_tick *tick) {
    for (rtk_rows rows = rtk_each(tick, &dials); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            rtk_write(&rows, Dial)[i].x = 1.25f;
        }
    }
}

static void turn_one_and_destroy_another(rtk_tick *tick) {
    rtk_edit(tick, things[1], Dial)->x = 1.75f;
    cr_expect_null(rtk_edit(tick, things[5], Dial));
    cr_expect_null(rtk_edit(tick, ((rtk_entity){.slot = things[1].slot, .generation = 9}), Dial));
    rtk_destroy(tick, things[0]);
}

Test(tick_access, quantized_rows_are_rounded_after_a_write_and_stay_shared_after_a_read) {
    rtk_match *match = start_match(declare);
    in_tick(match, turn_all);
    in_tick(match, turn_one_and_destroy_another);
    const rtk_world *world = world_of(match);
    for (size_t i = 1; i < 5; i++) {
        say("%g", get(world, things[i], Dial)->x);
    }
    expect_said("2 1 1 1");
    things[0] = things[1];
    attempt = (Attempt){GET, RTK_TYPE(Dial), NULL};
    in_handler = make_attempt;
    in_tick(match, ring);
    cr_expect_eq(get(live_world(match), things[1], Dial), get(world, things[1], Dial));
}

// ---- Whole pages

typedef struct {
    int32_t n;
} C1, C2, C3, C4, C5, C6, C7, C8;
RTK_COMPONENT(C1, RTK_FIELD(n));
RTK_COMPONENT(C2, RTK_FIELD(n));
RTK_COMPONENT(C3, RTK_FIELD(n));
RTK_COMPONENT(C4, RTK_FIELD(n));
RTK_COMPONENT(C5, RTK_FIELD(n));
RTK_COMPONENT(C6, RTK_FIELD(n));
RTK_COMPONENT(C7, RTK_FIELD(n));
RTK_COMPONENT(C8, RTK_FIELD(n));

static const rtk_type *const COUNTERS[] = {RTK_TYPE(C1), RTK_TYPE(C2), RTK_TYPE(C3), RTK_TYPE(C4),
                                           RTK_TYPE(C5), RTK_TYPE(C6), RTK_TYPE(C7), RTK_TYPE(C8)};

enum {
    CROWD = 4 * RT_PAGE_ROWS + 1
};

static void spawn_crowd(rtk_tick *tick) {
    for (int32_t i = 0; i < CROWD; i++) {
        rtk_entity entity = rtk_spawn(tick, MARK(i), RTK_DEFAULT(Dial));
        for (size_t c = 0; c < COUNT(COUNTERS); c++) {
            rtk_add(tick, entity, (rtk_value){COUNTERS[c], NULL});
        }
    }
}

static uint32_t shortcut_count(const rtk_tick *tick) {
    const rt_shortcuts *shortcuts = ((const rt_call *)tick)->shortcuts;
    cr_expect(!shortcuts || tick->entities->slot < 2 * RT_PAGE_ROWS || shortcuts->items[0].branch,
              "the second whole page finds the branch");
    return shortcuts ? shortcuts->count : 0;
}

static void use_everything(rtk_tick *tick) {
    rtk_write(tick, Score)->points++;
    Dial *dial = rtk_write(tick, Dial);
    const Mark *ids = rtk_read(tick, Mark);
    cr_expect(!rtk_write(tick, Mark) && !rtk_read(tick, Health));
    rtk_tick_read(tick, COUNTERS[0]);
    rtk_tick_write(tick, COUNTERS[0]);
    say("%u", shortcut_count(tick));
    for (size_t c = 0; c < COUNT(COUNTERS); c++) {
        C1 *counters = rtk_tick_write(tick, COUNTERS[c]);
        for (uint32_t i = 0; i < tick->count; i++) {
            counters[i].n += ids[i].id + (int32_t)c;
            dial[i].x = 1.25f;
        }
    }
}

static void declare_crowd(rtk_game *game) {
    RTK_ON(game, rtk_started, spawn_crowd);
    RTK_SYSTEM(game, use_everything, RTK_WRITE(Score), RTK_WRITE(Dial), RTK_READ(Mark),
               RTK_WRITE(C1), RTK_WRITE(C2), RTK_WRITE(C3), RTK_WRITE(C4), RTK_WRITE(C5),
               RTK_WRITE(C6), RTK_WRITE(C7), RTK_WRITE(C8));
}

Test(tick_access, the_shortcuts_through_whole_pages_keep_every_rule_of_access) {
    rtk_match *match = start_match(declare_crowd);
    const rtk_world *before = world_of(match);
    cr_expect_eq(try_step(match), RTK_MISUSE);
    expect_said("0 2 8 8 0");
    const rtk_world *after = world_of(match);
    cr_expect_eq(get(after, NO_ENTITY, Score)->points, 5);
    for (rtk_entity entity = {0}; rtk_world_next(after, NULL, &entity);) {
        const Mark *mark = get(after, entity, Mark);
        bool is_right = mark == get(before, entity, Mark) && get(after, entity, Dial)->x == 1;
        for (size_t c = 0; c < COUNT(COUNTERS); c++) {
            const C1 *was = rtk_world_get(before, entity, COUNTERS[c]);
            const C1 *is = rtk_world_get(after, entity, COUNTERS[c]);
            is_right &= was->n == 0 && is->n == mark->id + (int32_t)c;
        }
        cr_assert(is_right, "entity %d", mark->id);
    }
}

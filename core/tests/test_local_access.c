// What each kind of local code can't reach, and what it is told when it tries.
#include "rig/local_side.h"

#include <string.h>

TestSuite(local_access, .fini = close_rig);

typedef Settings Unlisted;
RTK_LOCAL_SINGLETON(Unlisted, RTK_FIELD(volume));
typedef Mark Spark;
RTK_COMPONENT(Spark, RTK_FIELD(id));

RTK_QUERY(healths, RTK_READ(Health));

typedef enum {
    READ,
    WRITE,
    VERIFIED,
    GET
} Verb;

typedef struct {
    Verb verb;
    const rtk_type *type;
    const char *message;
} Attempt;

static rtk_entity subject;
static const Attempt *attempt;

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1), HEALTH(10), RTK_DEFAULT(Red));
}

static void make_attempt(rtk_frame *frame) {
    const rtk_type *type = attempt->type;
    const void *value = attempt->verb == READ       ? rtk_frame_read(frame, type)
                        : attempt->verb == WRITE    ? rtk_frame_write(frame, type)
                        : attempt->verb == VERIFIED ? rtk_frame_verified(frame, type)
                                                    : rtk_frame_get(frame, subject, type);
    cr_expect_null(value, "%s", attempt->message);
}

static void declare_types(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, RTK_TYPE(Settings));
    rtk_add_type(game, RTK_TYPE(Glow));
    rtk_add_local_type(game, RTK_TYPE(Spark));
    RTK_ON(game, rtk_started, spawn_subject);
}

static void expect_each_refused(const Attempt *attempts, size_t count, frame_fn *function) {
    for (attempt = attempts; attempt < attempts + count; attempt++) {
        cr_expect_eq(try_side_frame(function), RTK_MISUSE, "%s", attempt->message);
        expect_words(side_error(), WORDS(attempt->message));
    }
}

static void declare_view(rtk_game *game) {
    declare_types(game);
    RTK_VIEW(game, run_frame_hook, RTK_READ(Health), RTK_READ(Glow), RTK_READ(Score),
             RTK_READ(Mark, RTK_BY_HANDLE), RTK_USES(healths));
}

Test(local_access, a_view_is_told_which_term_it_lacks_or_that_none_would_help) {
    static const Attempt attempts[] = {
        {WRITE, RTK_TYPE(Health), "can't write Health (rule local-cannot-change-match)"},
        {WRITE, RTK_TYPE(Score), "can't write Score"},
        {WRITE, RTK_TYPE(Controls), "can't write Controls"},
        {WRITE, RTK_TYPE(Spark), "Add RTK_WRITE(Spark) to its terms"},
        {WRITE, RTK_TYPE(Glow), "Add RTK_WRITE(Glow) to"},
        {WRITE, NULL, "Add RTK_WRITE(T) to"},
        {READ, RTK_TYPE(Red), "Add RTK_READ(Red) to"},
        {READ, RTK_TYPE(Mark), "Add RTK_READ(Mark) to"},
        {READ, RTK_TYPE(Unlisted), "no declaration names Unlisted"},
        {VERIFIED, RTK_TYPE(Health), "Add RTK_READ(Health, RTK_VERIFIED) to"},
        {VERIFIED, RTK_TYPE(Settings), "didn't declare this access"},
        {GET, RTK_TYPE(Score), "this call takes a component"},
        {GET, NULL, "a type is missing"},
    };
    start_side(declare_view);
    expect_each_refused(attempts, COUNT(attempts), make_attempt);
}

static void get_local_component(rtk_frame *frame) {
    cr_expect_null(rtk_get(frame, subject, Spark));
    cr_expect_eq(rtk_get(frame, subject, Mark)->id, 1);
}

Test(local_access, view_world_get_finds_no_component_that_only_local_entities_have) {
    start_side(declare_view);
    side_frame(get_local_component);
}

static void make_attempt_on_rows(rtk_frame *frame) {
    rtk_rows rows = rtk_each(frame, &healths);
    cr_assert(rtk_next(&rows));
    const void *value = attempt->verb == READ    ? rtk_rows_read(&rows, attempt->type)
                        : attempt->verb == WRITE ? rtk_rows_write(&rows, attempt->type)
                                                 : rtk_rows_verified(&rows, attempt->type);
    cr_expect_null(value, "%s", attempt->message);
}

Test(local_access, view_queries_name_the_term_and_the_query_that_lacks_it) {
    static const Attempt attempts[] = {
        {WRITE, RTK_TYPE(Health), "read-only rows without local fields (rule view-queries)"},
        {READ, RTK_TYPE(Glow), "read-only rows without local fields"},
        {READ, RTK_TYPE(Mark), "Add RTK_READ(Mark) to its query healths"},
        {READ, NULL, "Add RTK_READ(T) to its query healths"},
        {VERIFIED, RTK_TYPE(Health), "Add RTK_READ(Health, RTK_VERIFIED) to its query healths"},
    };
    start_side(declare_view);
    expect_each_refused(attempts, COUNT(attempts), make_attempt_on_rows);
}

static uint32_t attempt_in_task(rtk_frame *frame, void *state) {
    (void)state;
    make_attempt(frame);
    return 1;
}

static void start_attempts(rtk_frame *frame) {
    rtk_start_task(frame, 1, attempt_in_task, NULL, 0);
}

static void expect_no_code_blamed(const rtk_note *note) {
    if (note->kind == RTK_NOTE_ERROR) {
        cr_expect(!note->code && !strstr(note->text, "run_frame_hook"), "%s", note->text);
    }
}

Test(local_access, local_tasks_reach_only_local_state_and_no_view_is_blamed_for_them) {
    static const Attempt attempts[] = {
        {READ, RTK_TYPE(Health), "a task can't reach Health"},
        {WRITE, RTK_TYPE(Glow), "a task can't reach Glow"},
        {WRITE, RTK_TYPE(Spark), "a task can't reach Spark"},
        {WRITE, RTK_TYPE(Score), "can't write Score"},
        {GET, RTK_TYPE(Health), "tasks have nothing of the match"},
    };
    side.watch = expect_no_code_blamed;
    start_side(declare_view);
    side_frame(start_attempts);
    expect_each_refused(attempts, COUNT(attempts), NULL);
}

static void ping_a_spark(rtk_frame *frame) {
    rtk_local_emit(frame, rtk_local_spawn(frame, RTK_DEFAULT(Spark)), RTK_DEFAULT(Ping));
}

static void declare_local_handler(rtk_game *game) {
    declare_types(game);
    RTK_VIEW(game, run_frame_hook);
    RTK_LOCAL_ON(game, Ping, make_attempt, RTK_READ(Spark, RTK_LOCAL));
}

Test(local_access, a_handler_only_reads_its_event_and_no_other) {
    static const Attempt attempts[] = {
        {WRITE, RTK_TYPE(Ping), "didn't declare this access"},
        {READ, RTK_TYPE(rtk_gap), "didn't declare this access"},
        {READ, NULL, "didn't declare this access"},
        {WRITE, RTK_TYPE(Spark), "Add RTK_WRITE(Spark) to"},
    };
    start_side(declare_local_handler);
    expect_each_refused(attempts, COUNT(attempts), ping_a_spark);
}

// ---- Writes through read-only pointers. Each of these types starts with an int32_t.

static void scribble(const void *value) {
    ++*(int32_t *)value;
}

static void scribble_on_health(rtk_frame *frame) {
    scribble(rtk_read(frame, Health));
}

static void scribble_on_event(rtk_frame *frame) {
    scribble(rtk_read(frame, Hit));
}

static void scribble_by_handle(rtk_frame *frame) {
    cr_expect_null(rtk_get(frame, subject, rtk_owner));
    scribble(rtk_get(frame, subject, Health));
}

static void scribble_on_rows(rtk_frame *frame) {
    for (rtk_rows rows = rtk_each(frame, &healths); rtk_next(&rows);) {
        scribble(rtk_read(&rows, Health));
    }
}

static const rtk_view_desc *scribbler;

static void declare_scribbler(rtk_game *game) {
    declare_types(game);
    rtk_add_view(game, scribbler);
}

static void say_errors(const rtk_note *note) {
    if (note->kind == RTK_NOTE_ERROR) {
        say("%s", note->text);
    }
}

Test(local_access, pointer_access_reports_a_write_to_anything_of_the_match) {
    static const rtk_term reads[] = {RTK_READ(Health), RTK_END_};
    static const rtk_term queries[] = {RTK_USES(healths), RTK_END_};
    static const rtk_view_desc scribblers[] = {
        {sizeof(rtk_view_desc), "view", scribble_on_health, NULL, reads, NULL},
        {sizeof(rtk_view_desc), "shown", scribble_on_health, RTK_TYPE(rtk_shown), reads, NULL},
        {sizeof(rtk_view_desc), "copy", scribble_on_health, RTK_TYPE(Hit), reads, NULL},
        {sizeof(rtk_view_desc), "event", scribble_on_event, RTK_TYPE(Hit), reads, NULL},
        {sizeof(rtk_view_desc), "handle", scribble_by_handle, NULL, reads, NULL},
        {sizeof(rtk_view_desc), "rows", scribble_on_rows, NULL, queries, NULL},
    };
    side.watch = say_errors;
    side.checks_writes = true;
    for (scribbler = scribblers; scribbler < scribblers + COUNT(scribblers); scribbler++) {
        start_side(declare_scribbler);
        note_hit(1, subject, 1);
        take_said();
        side_frame(NULL);
        expect_words(take_said(), WORDS(scribbler->name, "through a read-only pointer",
                                        "(rule pointer-access)"));
        close_rig();
    }
}

static const Health *kept;

static void keep_pointer(rtk_frame *frame) {
    kept = rtk_read(frame, Health);
}

Test(local_access, pointer_access_reports_a_write_through_a_pointer_that_a_view_kept) {
    side.watch = say_errors;
    side.checks_writes = true;
    start_side(declare_view);
    side_frame(keep_pointer);
    scribble(kept);
    predict_tick(NULL);
    expect_words(take_said(), WORDS("Health was written through a stale pointer"));
}

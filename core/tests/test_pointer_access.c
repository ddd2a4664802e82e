// Games that write to the match through a read-only or stale pointer, and how each is reported.
#include "rig/network.h"
#include "rig/replicas.h"

TestSuite(pointer_access, .fini = close_rig);

typedef struct {
    int32_t amount;
} Order;
RTK_COMMAND(Order, RTK_FIELD(amount));

typedef struct {
    int32_t cells[5000];
} Terrain;
RTK_SINGLETON(Terrain, RTK_ARRAY_FIELD(cells));

RTK_QUERY(marks, RTK_READ(Mark));

static rtk_entity subject;
static const rtk_type *abused; // the type that the game writes through a read-only pointer
static void *kept;
static char message[512];

static void scribble(const void *value) {
    *(uint8_t *)value ^= 1;
}

static void abuse(const rtk_type *type, const void *value) {
    if (type == abused) {
        scribble(value);
    }
}

static void set_up(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1), HEALTH(10), RTK_DEFAULT(rtk_owner));
    kept = rtk_write(tick, Terrain);
}

static void on_hit(rtk_tick *tick) {
    abuse(RTK_TYPE(Hit), rtk_read(tick, Hit));
}

static void on_order(rtk_tick *tick) {
    abuse(RTK_TYPE(Order), rtk_read(tick, Order));
}

static void mourn(rtk_tick *tick) {
    abuse(RTK_TYPE(rtk_owner), rtk_read(tick, rtk_owner));
}

static void read_everything(rtk_tick *tick) {
    abuse(RTK_TYPE(Health), rtk_get(tick, subject, Health));
    abuse(RTK_TYPE(Score), rtk_read(tick, Score));
    abuse(RTK_TYPE(Controls), rtk_input(tick, (rtk_player){1}, Controls));
    for (rtk_rows rows = rtk_each(tick, &marks); rtk_next(&rows);) {
        abuse(RTK_TYPE(Mark), rtk_read(&rows, Mark));
    }
    rtk_announce(tick, RTK_DEFAULT(Hit));
    rtk_destroy(tick, subject);
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "pointers", .tick_rate = TICK_RATE, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_started, set_up, RTK_WRITE(Terrain));
    RTK_SYSTEM(game, run_hooks, RTK_READ(Score), RTK_USES(marks));
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Health, RTK_BY_HANDLE),
               RTK_WRITE(Terrain));
    RTK_ON(game, Hit, on_hit);
    RTK_ON(game, Order, on_order);
    RTK_ON(game, rtk_destroyed, mourn, RTK_ON_SERVER, RTK_READ(rtk_owner));
    RTK_VIEW(game, run_frame_hook, RTK_WRITE(Health, RTK_LOCAL | RTK_BY_HANDLE));
}

static void say_error(void *context, const rtk_note *note) {
    (void)context;
    if (note->kind == RTK_NOTE_ERROR) {
        cr_expect_not(note->predicted);
        say("%s/%s", note->code ? note->code->name : "unknown", note->type->name);
        rtk_text_set(message, "%s", note->text);
    }
}

static rtk_match_desc checked(declare_fn *with) {
    uint64_t kinds = RTK_NOTE_BIT(RTK_NOTE_ERROR) | RTK_NOTE_BIT(RTK_NOTE_CHECK_WRITES);
    return (rtk_match_desc){sizeof(rtk_match_desc), build_game(with),
                            .observer = {say_error, NULL, kinds}};
}

static void read_and_send_an_order(rtk_match *match) {
    rtk_command order = command_from(match, 1, RTK_DEFAULT(Order));
    rtk_record record = with_command(plan_tick(match, read_everything, NULL), &order);
    step_with(match, &record);
}

Test(pointer_access, a_write_through_a_read_only_pointer_names_the_code_and_the_type) {
    const char *declare_it = "Declare it with RTK_WRITE", *copy_it = "Change a copy of it";
    const struct {
        const rtk_type *type;
        const char *said, *advice;
    } cases[] = {
        {RTK_TYPE(Health), "run_hooks/Health", declare_it},
        {RTK_TYPE(Score), "run_hooks/Score", declare_it},
        {RTK_TYPE(Mark), "run_hooks/Mark", declare_it},
        {RTK_TYPE(rtk_owner), "mourn/Owner", declare_it},
        {RTK_TYPE(Controls), "run_hooks/Controls", copy_it},
        {RTK_TYPE(Hit), "on_hit/Hit", copy_it},
        {RTK_TYPE(Order), "on_order/Order", copy_it},
    };
    rtk_match_desc desc = checked(declare);
    read_and_send_an_order(create_match(desc));
    expect_said("");
    for (size_t i = 0; i < COUNT(cases); i++) {
        abused = cases[i].type;
        read_and_send_an_order(create_match(desc));
        expect_said(cases[i].said);
        expect_words(message, WORDS(abused->name,
                                    "through a read-only pointer (rule "
                                    "pointer-access)",
                                    cases[i].advice));
    }
    desc.observer.kinds = RTK_NOTE_BIT(RTK_NOTE_ERROR);
    read_and_send_an_order(create_match(desc));
    expect_said("");
}

Test(pointer_access, a_write_in_a_predicted_tick_is_no_prediction) {
    rtk_match *match = create_match(checked(declare));
    abused = RTK_TYPE(Score);
    predict_tick(match, plan_tick(match, read_everything, NULL));
    expect_said("run_hooks/Score");
}

static void keep_health(rtk_tick *tick) {
    kept = rtk_edit(tick, subject, Health);
}

static void keep_generator(rtk_tick *tick) {
    kept = rtk_match_random(tick);
}

static void keep_terrain(rtk_tick *tick) {
    kept = rtk_write(tick, Terrain);
}

static void use_kept(rtk_tick *tick) {
    (void)tick;
    scribble(kept);
}

Test(pointer_access, a_write_through_a_stale_pointer_names_the_call_that_made_it) {
    rtk_match_desc desc = checked(declare);
    rtk_match *match = create_match(desc);
    serve_tick(match, NULL, keep_health);
    serve_tick(match, use_kept, NULL);
    expect_said("run_hooks/Health");
    cr_expect_str_eq(message, "run_hooks: it wrote to Health through a stale pointer, kept from an "
                              "earlier call (rule pointer-access). Get the pointer again in each "
                              "call");

    serve_tick(create_match(desc), keep_generator, use_kept);
    take_said();
    expect_words(message, WORDS("run_server_hooks: it wrote to the match's random generator"));

    // A large value is watched from the end of its tick, or of the setup.
    serve_tick(create_match(desc), use_kept, NULL);
    expect_said("run_hooks/Terrain");
    match = create_match(desc);
    serve_tick(match, NULL, keep_terrain);
    serve_tick(match, use_kept, NULL);
    expect_said("run_hooks/Terrain");
}

static void keep_score(rtk_tick *tick) {
    kept = (void *)rtk_read(tick, Score);
}

Test(pointer_access, a_write_between_calls_names_the_code_that_declares_a_write) {
    const struct {
        tick_fn *shared, *on_server;
        const char *said, *ending;
    } cases[] = {
        {keep_score, NULL, "unknown/Score", "again in each call"},
        {NULL, keep_health, "run_server_hooks/Health",
         "call. The code that declares a write to it: run_server_hooks"},
        {NULL, keep_terrain, "unknown/Terrain", "a write to it: run_server_hooks, set_up"},
    };
    rtk_match_desc desc = checked(declare);
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        rtk_match *match;
        cr_assert_eq(rtk_match_create(&desc, &match), RTK_OK);
        serve_tick(match, cases[i / 2].shared, cases[i / 2].on_server);
        scribble(kept);
        if (i % 2) {
            serve_tick(match, NULL, NULL);
        }
        rtk_match_destroy(match);
        expect_said(cases[i / 2].said);
        expect_words(message, WORDS(" was written through ", "pointer-access"));
        const char *ending = cases[i / 2].ending;
        cr_expect_str_eq(message + strlen(message) - strlen(ending), ending, "%s", message);
    }
}

static void spawn_pages(rtk_tick *tick) {
    for (int i = 0; i < 3 * RT_PAGE_ROWS; i++) {
        rtk_spawn(tick, MARK(i));
    }
}

static void abuse_the_last_page(rtk_tick *tick) {
    const Mark *rows = rtk_read(tick, Mark);
    if (rows->id == 2 * RT_PAGE_ROWS) {
        scribble(&rows[tick->count - 1]);
    }
}

static void declare_crowd(rtk_game *game) {
    RTK_ON(game, rtk_started, spawn_pages);
    RTK_SYSTEM(game, abuse_the_last_page, RTK_READ(Mark));
}

Test(pointer_access, whole_pages_are_checked_too) {
    step(create_match(checked(declare_crowd)));
    expect_said("abuse_the_last_page/Mark");
}

static void watch_errors(Node *node, const rtk_note *note) {
    say_error(node, note);
}

static void abuse_in_a_frame(rtk_frame *frame) {
    scribble(rtk_get(frame, subject, Mark));
}

Test(pointer_access, local_code_that_writes_to_the_match_is_told_what_it_may_do_instead) {
    Node *node = play_alone(declare);
    node->watch = watch_errors;
    in_frame(node, abuse_in_a_frame);
    node->watch = NULL;
    expect_said("run_frame_hook/Mark");
    expect_words(message, WORDS("run_frame_hook: it wrote to Mark", "send a command"));
}

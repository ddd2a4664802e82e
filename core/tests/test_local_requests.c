// What local code asks of its machine: commands, owned writes, and entering or leaving a match.
#include "rig/local_side.h"
#include "rig/network.h"

#include <string.h>

TestSuite(local_requests, .fini = close_rig);

typedef struct {
    int32_t power;
} Order;
RTK_COMMAND(Order, RTK_FIELD(power, .min = 0, .max = 9));

static void send_order(rtk_frame *frame) {
    say("%s", rtk_status_name(rtk_send(frame, RTK_VALUE(Order, 1))));
}

static void spawn_lamp(rtk_tick *tick) {
    rtk_spawn(tick, HEALTH(1));
}

static void light_lamp(rtk_frame *frame) {
    rtk_write(frame, Glow)->level++;
    rtk_local_spawn(frame, MARK(1));
}

static void declare_farewells(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Order));
    RTK_ON(game, rtk_started, spawn_lamp);
    RTK_LOCAL_ON(game, rtk_shown, light_lamp, RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_hidden, send_order, RTK_WITH(Health));
    RTK_LOCAL_ON(game, rtk_forgotten, send_order, RTK_READ(Glow));
    RTK_LOCAL_ON(game, rtk_destroyed, send_order, RTK_WITH(Mark, RTK_LOCAL));
    RTK_VIEW(game, send_order, RTK_IN_PIPELINE("order"));
}

static void say_errors(Node *node, const rtk_note *note) {
    (void)node;
    if (note->kind == RTK_NOTE_ERROR) {
        say("error(%s)", note->text);
    }
}

static Node *play_until_farewells(void) {
    Node *node = play_alone(declare_farewells);
    node->watch = say_errors;
    in_frame(node, send_order);
    expect_said("ok");
    return node;
}

Test(local_requests, sending_after_the_match_has_ended_returns_misuse_and_reports_no_error) {
    // From Hidden and Forgotten, in the frame after leaving, and from a pipeline before that frame.
    Node *node = play_until_farewells();
    rtk_machine_leave(node->machine);
    cr_expect_eq(rtk_machine_run_pipeline(node->machine, "order"), RTK_OK);
    run_frame(node);
    expect_said("misuse misuse misuse");

    // From those two, as the machine goes straight to another match.
    node = play_until_farewells();
    cr_expect_eq(rtk_machine_host(node->machine, NULL), RTK_OK);
    expect_said("misuse misuse");
}

Test(local_requests, sending_as_the_machine_is_destroyed_returns_misuse_and_reports_no_error) {
    play_until_farewells();
    reset_network();
    expect_said("misuse misuse misuse"); // Hidden, Forgotten, and the local entity's Destroyed
}

static rtk_status answer;

static rtk_status give_answer(rtk_value command, rt_errors *errors) {
    return answer == RTK_OK ? RTK_OK : rt_fail(errors, answer, "no %s", command.type->name);
}

Test(local_requests, a_refused_command_is_an_error_unless_the_machine_just_is_not_playing) {
    static const struct {
        uint32_t player;
        rtk_state state;
        rtk_status answer, of_frame;
    } cases[] = {
        {1, RTK_PLAYING, RTK_OK, RTK_OK},       {1, RTK_PLAYING, RTK_MISUSE, RTK_MISUSE},
        {1, RTK_PLAYING, RTK_LIMIT, RTK_LIMIT}, {0, RTK_PLAYING, RTK_MISUSE, RTK_OK},
        {1, RTK_LOADING, RTK_MISUSE, RTK_OK},   {0, RTK_LOADING, RTK_BAD_DATA, RTK_BAD_DATA},
    };
    side.send = give_answer;
    start_side(declare_blank_game);
    for (size_t i = 0; i < COUNT(cases); i++) {
        side.next.player.number = cases[i].player;
        side.next.state = cases[i].state;
        answer = cases[i].answer;
        cr_expect_eq(try_side_frame(send_order), cases[i].of_frame, "case %zu", i);
        cr_expect_str_eq(side_error(), cases[i].of_frame ? "run_frame_hook: no Order" : "");
        expect_said(rtk_status_name(answer));
    }
}

// ---- Owned writes

typedef struct {
    int32_t points[500];
} Route;
RTK_COMPONENT(Route, RTK_ARRAY_FIELD(points, .initial = 4));

static rtk_entity owned[3], ownerless; // by nobody, and by players 1 and 2

static void spawn_owned(rtk_tick *tick) {
    for (uint32_t i = 0; i < COUNT(owned); i++) {
        owned[i] = rtk_spawn(tick, RTK_DEFAULT(Route), RTK_VALUE(rtk_owner, {i}));
    }
    ownerless = rtk_spawn(tick, RTK_DEFAULT(Route));
}

static void declare_owned(rtk_game *game) {
    declare_blank_game(game);
    rtk_allow_owner_writes(game, RTK_TYPE(Route));
    RTK_ON(game, rtk_started, spawn_owned);
}

static rtk_status say_write(rtk_value command, rt_errors *errors) {
    (void)errors;
    const struct {
        rtk_entity entity;
        Route route;
    } *write = command.data;
    cr_expect(rtk_same_entity(write->entity, owned[1]));
    say("%s:%d", command.type->name, write->route.points[499]);
    return RTK_OK;
}

static void say_warnings(const rtk_note *note) {
    if (note->kind == RTK_NOTE_WARNING) {
        cr_expect(rtk_same_entity(note->entity, owned[2]) && strstr(note->text, "doesn't own"));
        say("warning:%s:%u", note->type->name, note->player.number);
    }
}

static void write_to_each(rtk_frame *frame) {
    const rtk_entity targets[] = {owned[2], owned[0], ownerless, NO_ENTITY};
    for (size_t i = 0; i < COUNT(targets); i++) {
        cr_expect_eq(rtk_write_owned(frame, targets[i], RTK_DEFAULT(Route)), RTK_NOT_FOUND);
    }
    rtk_status expected = frame->player.number ? RTK_OK : RTK_NOT_FOUND;
    cr_expect_eq(rtk_write_owned(frame, owned[1], RTK_VALUE(Route, {[499] = 8})), expected);
    cr_expect_eq(rtk_write_owned(frame, owned[1], RTK_DEFAULT(Route)), expected);
}

Test(local_requests, owned_writes_are_sent_only_for_this_players_entities_with_one_warning) {
    side.send = say_write;
    side.watch = say_warnings;
    start_side(declare_owned);
    side_frame(write_to_each);
    expect_said("warning:Route:1 WriteRoute:8 WriteRoute:4");
    side.next.player.number = 0;
    side_frame(write_to_each);
    expect_said("");
}

static void write_undeclared(rtk_frame *frame) {
    cr_expect_eq(rtk_write_owned(frame, owned[1], HEALTH(1)), RTK_MISUSE);
}

static void write_singleton(rtk_frame *frame) {
    cr_expect_eq(rtk_write_owned(frame, owned[1], RTK_DEFAULT(Score)), RTK_MISUSE);
}

Test(local_requests, owned_writes_need_a_component_that_allows_them) {
    start_side(declare_owned);
    cr_expect_eq(try_side_frame(write_undeclared), RTK_MISUSE);
    expect_words(side_error(), WORDS("can't write Health (rule owned-writes)"));
    cr_expect_eq(try_side_frame(write_singleton), RTK_MISUSE);
    expect_words(side_error(), WORDS("Score", "takes a component"));
}

// ---- Entering a match

static rtk_hosting_desc hosting;
static rtk_join_desc joining;

static void ask_to_host(rtk_frame *frame) {
    say("%s", rtk_status_name(rtk_host_match(frame, &hosting)));
}

static void ask_to_join(rtk_frame *frame) {
    say("%s", rtk_status_name(rtk_join_match(frame, &joining)));
}

Test(local_requests, a_descriptor_is_checked_at_once_and_used_after_the_frame) {
    Node *node = launch(declare_blank_game);
    frame_fn *const requests[] = {ask_to_host, ask_to_join};
    for (size_t i = 0; i < COUNT(requests); i++) {
        cr_expect_eq(try_in_frame(node, requests[i]), RTK_MISUSE);
        expect_words(rtk_machine_error(node->machine), WORDS("run_frame_hook", "no struct_size"));
    }
    joining = (rtk_join_desc){sizeof joining, {{9}}, .window_ticks = RTK_MAX_WINDOW_TICKS + 1};
    cr_expect_eq(try_in_frame(node, ask_to_join), RTK_LIMIT);
    expect_words(rtk_machine_error(node->machine), WORDS("at most 240 ticks"));
    cr_expect_eq(info(node)->state, RTK_IDLE);
    expect_said("misuse misuse past a limit");

    joining.window_ticks--;
    in_frame(node, ask_to_join);
    cr_expect(info(node)->state == RTK_CONNECTING && info(node)->window_ticks == 240);
    hosting = (rtk_hosting_desc){sizeof hosting, .dedicated = true, .first_tick = 77};
    in_frame(node, ask_to_host);
    cr_expect(info(node)->hosting && info(node)->confirmed_tick == 77);
    expect_said("ok ok");
}

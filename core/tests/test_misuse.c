// Calls that the API forbids: each gives a status and a message, and the match goes on.
#include "rig/network.h"

#include <math.h>
#include <string.h>

TestSuite(misuse, .fini = close_rig);

typedef struct {
    float power;
    char text[8];
    RTK_LIST(uint8_t, 2) cards;
} Order;
RTK_COMMAND(Order, RTK_FIELD(power, .min = 0, .max = 1), RTK_FIELD(text), RTK_LIST_FIELD(cards));

RTK_TAG(Stranger);
RTK_QUERY(undeclared, RTK_READ(Mark));

static rtk_entity subject;
static int attempt;

static void on_order(rtk_tick *tick) {
    say("order:%s", rtk_read(tick, Order)->text);
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, Order, on_order);
}

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1), HEALTH(10), RTK_DEFAULT(Red));
}

static bool is_none(rtk_entity entity) {
    return rtk_same_entity(entity, NO_ENTITY);
}

// Makes one of the attempts, and says the name that its message must have.
#define ATTEMPT(number, name, failed)                                                              \
    if (attempt == (number)) {                                                                     \
        cr_expect(failed, "attempt %d", number);                                                   \
        say(name);                                                                                 \
    }

static void expect_each_fails_in_a_tick(tick_fn *attempts, int count) {
    rtk_match *match = start_match(declare);
    rtk_match *innocent = start_match(declare);
    in_tick(match, spawn_subject);
    in_tick(innocent, spawn_subject);
    for (attempt = 0; attempt < count; attempt++) {
        cr_expect_eq(try_in_tick(match, attempts), RTK_MISUSE, "attempt %d", attempt);
        expect_words(rtk_match_error(match), WORDS("run_hooks", take_said()));
        step(innocent);
        cr_expect_eq(hash_of(match), hash_of(innocent), "attempt %d", attempt);
    }
    step(match);
    cr_expect_str_empty(rtk_match_error(match));
}

static void misuse_tick(rtk_tick *tick) {
    ATTEMPT(0, "Red", !rtk_tick_edit(tick, subject, RTK_TYPE(Red)))
    ATTEMPT(1, "Red", !rtk_tick_read(tick, RTK_TYPE(Red)))
    ATTEMPT(2, "Health", !rtk_write(tick, Health))
    ATTEMPT(3, "Hit", !rtk_read(tick, Hit))
    ATTEMPT(4, "Stranger", is_none(rtk_spawn(tick, MARK(2), RTK_DEFAULT(Stranger))))
    ATTEMPT(5, "Score", rtk_add(tick, subject, RTK_DEFAULT(Score)) == RTK_MISUSE)
    ATTEMPT(6, "Mark", rtk_emit(tick, subject, MARK(1)) == RTK_MISUSE)
    ATTEMPT(7, "Destroyed", rtk_emit(tick, subject, RTK_DEFAULT(rtk_destroyed)) == RTK_MISUSE)
    ATTEMPT(8, "Mark", !rtk_input(tick, (rtk_player){1}, Mark))
    ATTEMPT(9, "Mark", is_none(rtk_spawn(tick, MARK(2), MARK(3))))
    if (attempt == 10) {
        rtk_rows rows = rtk_each(tick, &undeclared);
        ATTEMPT(10, "undeclared", !rtk_next(&rows))
    }
}

Test(misuse, in_a_tick_names_the_code_and_changes_nothing) {
    expect_each_fails_in_a_tick(misuse_tick, 11);
}

static void reach_for_local(rtk_tick *tick){
    ATTEMPT(0, "Settings", !rtk_read(tick, Settings))
        ATTEMPT(1, "Settings", !rtk_write(tick, Settings))
            ATTEMPT(2, "Glow", !rtk_get(tick, subject, Glow))
                ATTEMPT(3, "Glow", !rtk_edit(tick, subject, Glow))
                    ATTEMPT(4, "Glow", is_none(rtk_spawn(tick, HEALTH(1), RTK_VALUE(Glow, 1))))
                        ATTEMPT(5, "Glow", rtk_add(tick, subject, RTK_VALUE(Glow, 1)) == RTK_MISUSE)
                            ATTEMPT(6, "Ping", rtk_announce(tick, RTK_DEFAULT(Ping)) == RTK_MISUSE)}

Test(misuse, match_cannot_see_local_state_by_asking_for_it) {
    expect_each_fails_in_a_tick(reach_for_local, 7);
}

static void expect_each_fails_in_a_frame(frame_fn *attempts, int count) {
    Node *node = play_alone(declare);
    predict(spawn_subject);
    settle();
    uint64_t hash = rtk_world_hash(world_on(node, RTK_WORLD_PREDICTED));
    for (attempt = 0; attempt < count; attempt++) {
        cr_expect_eq(try_in_frame(node, attempts), RTK_MISUSE, "attempt %d", attempt);
        expect_words(rtk_machine_error(node->machine), WORDS("run_frame_hook", take_said()));
    }
    run_frame(node);
    cr_expect_eq(rtk_world_hash(world_on(node, RTK_WORLD_PREDICTED)), hash);
    cr_expect_eq(info(node)->pending_commands, 0);
}

static void reach_for_match(rtk_frame *frame){
    ATTEMPT(0, "Score", !rtk_write(frame, Score)) ATTEMPT(1, "Health", !rtk_write(frame, Health))
        ATTEMPT(2, "Hit", rtk_local_announce(frame, RTK_DEFAULT(Hit)) == RTK_MISUSE)
            ATTEMPT(3, "Hit", rtk_send(frame, RTK_DEFAULT(Hit)) == RTK_MISUSE)
                ATTEMPT(4, "Mark", rtk_send(frame, MARK(1)) == RTK_MISUSE)
                    ATTEMPT(5, "Controls", !rtk_write(frame, Controls))}

Test(misuse, local_cannot_change_match_by_asking_to) {
    expect_each_fails_in_a_frame(reach_for_match, 6);
}

static void peek_at_match(rtk_frame *frame) {
    say("%d", rtk_get(frame, subject, Health) != NULL);
}

static void announce_ping(rtk_frame *frame) {
    peek_at_match(frame);
    rtk_local_announce(frame, RTK_DEFAULT(Ping));
}

static void declare_peeking(rtk_game *game) {
    declare(game);
    RTK_LOCAL_ON(game, Ping, peek_at_match);
}

Test(misuse, local_deferred_handlers_cannot_read_the_match_by_handle) {
    Node *node = play_alone(declare_peeking);
    predict(spawn_subject);
    cr_expect_eq(try_in_frame(node, announce_ping), RTK_MISUSE);
    expect_said("1 0");
    expect_words(rtk_machine_error(node->machine), WORDS("peek_at_match", "local-deferred"));
}

static void misuse_frame(rtk_frame *frame) {
    ATTEMPT(0, "Mark", !rtk_read(frame, Mark))
    ATTEMPT(1, "Mark", !rtk_verified(frame, Mark))
    ATTEMPT(2, "Glow", !rtk_write(frame, Glow))
    ATTEMPT(3, "Stranger", rtk_local_spawn(frame, RTK_DEFAULT(Stranger)).generation == 0)
    ATTEMPT(4, "Shown", rtk_local_announce(frame, RTK_DEFAULT(rtk_shown)) == RTK_MISUSE)
    if (attempt == 5) {
        rtk_rows rows = rtk_each(frame, &undeclared);
        ATTEMPT(5, "undeclared", !rtk_next(&rows))
    }
}

Test(misuse, in_a_frame_names_the_code_and_changes_nothing) {
    expect_each_fails_in_a_frame(misuse_frame, 6);
}

Test(misuse, invalid_commands_and_inputs_are_refused_by_field) {
    Node *node = play_alone(declare);
    const struct {
        Order order;
        const char *field;
    } cases[] = {
        {{.power = 1.5f}, "power"},         {{.power = NAN}, "power"},
        {{.text = "\xC3("}, "text"},        {{.text = "12345678"}, "text"},
        {{.cards = {.count = 3}}, "cards"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_status status = rtk_machine_send(node->machine, RTK_COPY(Order, &cases[i].order));
        cr_expect_eq(status, RTK_BAD_DATA, "case %zu", i);
        expect_words(rtk_machine_error(node->machine), WORDS("Order", cases[i].field));
    }
    cr_expect_eq(rtk_machine_set_input(node->machine, &(Controls){.move = 10}), RTK_BAD_DATA);
    expect_words(rtk_machine_error(node->machine), WORDS("Controls.move"));
    settle();
    expect_said("");
    cr_expect_eq(rtk_machine_send(node->machine, RTK_VALUE(Order, .text = "go")), RTK_OK);
    settle();
    expect_words(take_said(), WORDS("order:go"));
}

Test(misuse, of_a_machine_gives_a_status_and_a_message) {
    rtk_machine *machine = launch(declare)->machine;
    cr_expect_neq(rtk_machine_send(machine, RTK_DEFAULT(Order)), RTK_OK);
    expect_words(rtk_machine_error(machine), WORDS("match"));
    cr_expect_neq(rtk_machine_set_key(machine, RTK_KEY_COUNT, true), RTK_OK);
    expect_words(rtk_machine_error(machine), WORDS("key"));
    cr_expect_neq(rtk_machine_set_axis(machine, RTK_AXIS_COUNT, 0), RTK_OK);
    cr_expect_neq(rtk_machine_type_text(machine, "\xFF"), RTK_OK);
    expect_words(rtk_machine_error(machine), WORDS("UTF-8"));
    rtk_join_desc wide = {sizeof wide, .window_ticks = RTK_MAX_WINDOW_TICKS + 1};
    cr_expect_neq(rtk_machine_join(machine, &wide), RTK_OK);
    expect_words(rtk_machine_error(machine), WORDS("240"));
    cr_expect_null(rtk_machine_world(machine, RTK_WORLD_PREDICTED));
}

Test(misuse, of_a_match_leaves_it_as_it_was) {
    rtk_match *match = start_match(declare);
    uint64_t hash = hash_of(match);
    rtk_record skipping = next_record(match);
    skipping.tick++;
    cr_expect_eq(rtk_match_step(match, &skipping), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("tick"));
    cr_expect_eq(rtk_match_restore(match, world_of(start_match(declare_blank_game))), RTK_MISUSE);
    cr_expect_eq(hash_of(match), hash);
}

static void declare_refused(rtk_game *game) {
    RTK_GAME(game, .name = "refused");
    RTK_SYSTEM(game, on_order, RTK_READ(Settings));
}

Test(misuse, a_refused_game_cannot_be_played) {
    rtk_game *game;
    rtk_build_desc build = {sizeof build, declare_refused, .allocator = counted_allocator()};
    cr_assert_eq(rtk_game_build(&build, &game), RTK_REFUSED);
    rtk_match *match;
    rtk_machine *machine;
    cr_expect_neq(rtk_match_create(&(rtk_match_desc){sizeof(rtk_match_desc), .game = game}, &match),
                  RTK_OK);
    cr_expect_neq(
        rtk_machine_create(&(rtk_machine_desc){sizeof(rtk_machine_desc), .game = game}, &machine),
        RTK_OK);
    rtk_game_destroy(game);
}

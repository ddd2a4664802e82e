// Which code runs in each phase of a tick, on a server and in a prediction, and what is noted.
#include "rig/replicas.h"

TestSuite(tick_phases, .fini = close_rig);

typedef struct {
    int32_t code;
} Plot, Public, Private;
RTK_SINGLETON(Plot, RTK_FIELD(code));
RTK_COMMAND(Public, RTK_FIELD(code));
RTK_COMMAND(Private, RTK_FIELD(code));
RTK_EMPTY_EVENT(Bell);
RTK_EMPTY_EVENT(Hush);
RTK_QUERY(living, RTK_READ(Health));

static rtk_entity first, second;
static bool writes_the_dead;

static void spawn_two(rtk_tick *tick) {
    first = rtk_spawn(tick, HEALTH(10));
    second = rtk_spawn(tick, HEALTH(20));
}

static void shared_hit(rtk_tick *tick) {
    say("shared:%u", tick->count);
}

static void server_hit(rtk_tick *tick) {
    say("server:%d", rtk_read(tick, Hit)->amount);
}

static void wound(rtk_tick *tick) {
    cr_expect(rtk_same_entity(tick->entities[0], second));
    say("wound:%d", rtk_write(tick, Health)->points -= rtk_read(tick, Hit)->amount);
}

static void mourn(rtk_tick *tick) {
    say("mourn:%d", rtk_read(tick, Health)->points);
    rtk_write(tick, Score)->points++;
    for (rtk_rows rows = rtk_each(tick, &living); rtk_next_one(&rows);) {
        say("living:%d", rtk_read(&rows, Health)->points);
    }
    cr_expect(!writes_the_dead || !rtk_write(tick, Health));
}

static void nothing(rtk_tick *tick) {
    (void)tick;
}

static void declare(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, rtk_started, spawn_two);
    RTK_ON(game, Hit, shared_hit);
    RTK_ON(game, Hit, server_hit, RTK_ON_SERVER, RTK_PREDICTED);
    RTK_ON(game, Hit, wound, RTK_ON_SERVER, RTK_WRITE(Health));
    RTK_ON(game, rtk_destroyed, mourn, RTK_ON_SERVER, RTK_READ(Health),
           RTK_WRITE(Health, RTK_BY_HANDLE), RTK_WRITE(Score), RTK_USES(living));
    RTK_ON(game, Bell, nothing);
    RTK_ON(game, Hush, nothing, RTK_ON_SERVER);
}

// ---- Events that wait for the server phase

static void hit_both_and_destroy_one(rtk_tick *tick) {
    rtk_emit(tick, first, RTK_VALUE(Hit, 1));
    rtk_emit(tick, second, RTK_VALUE(Hit, 2));
    rtk_announce(tick, RTK_VALUE(Hit, 3));
    rtk_add(tick, second, HEALTH(30));
    rtk_destroy(tick, first);
}

static void hit_second(rtk_tick *tick) {
    rtk_emit(tick, second, RTK_VALUE(Hit, 4));
}

static void destroy_second(rtk_tick *tick) {
    rtk_destroy(tick, second);
}

Test(tick_phases, server_handlers_get_the_shared_phases_events_later_unless_the_target_is_gone) {
    rtk_match *server = start_match(declare);
    serve_tick(server, hit_both_and_destroy_one, NULL);
    expect_said("shared:1 shared:1 shared:0 server:2 wound:28 server:3 mourn:10 living:28");
    cr_expect_eq(get(live_world(server), NO_ENTITY, Score)->points, 1);
    serve_tick(server, NULL, hit_second);
    expect_said("shared:1 server:4 wound:24");
    serve_tick(server, NULL, NULL);
    expect_said("");

    writes_the_dead = true;
    cr_expect_eq(try_in_tick(server, destroy_second), RTK_MISUSE);
    expect_words(rtk_match_error(server), WORDS("mourn", "Health"));
}

Test(tick_phases, a_replica_runs_only_predicted_server_handlers_and_only_in_a_prediction) {
    rtk_match *replica = create_replica(start_match(declare));
    in_tick(replica, hit_second);
    expect_said("shared:1");
    predict_tick(replica, plan_tick(replica, hit_both_and_destroy_one, NULL));
    expect_said("shared:1 shared:1 shared:0 server:2 server:3");
    cr_expect(replica->speculated);
    predict_tick(replica, plan_tick(replica, NULL, NULL));
    cr_expect_not(replica->speculated);
}

static void ring(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Bell));
}

static void hush(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Hush));
}

Test(tick_phases, memory_is_kept_only_for_events_that_a_handler_awaits_and_only_for_one_tick) {
    rtk_match *server = start_match(declare);
    rtk_match *replica = create_replica(server);
    cr_expect_eq(((rt_ecs *)server)->changes.queue.capacity, 0, "the setup's queue is released");
    serve_tick(server, ring, NULL);
    predict_tick(replica, plan_tick(replica, hush, NULL));
    cr_expect_eq(((rt_ecs *)server)->postponed.capacity + ((rt_ecs *)replica)->postponed.capacity,
                 0);

    size_t allocations = 0;
    for (int i = 0; i < 400; i++) {
        allocations = i == 10 ? heap.allocations : allocations;
        serve_tick(server, hit_second, NULL);
    }
    cr_expect(RT_SEPARATE_BLOCKS || heap.allocations == allocations);
}

// The same schema, with its types added in another order.
static void declare_second_version(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Hush));
    rtk_add_type(game, RTK_TYPE(Bell));
    RTK_GAME(game, .version = 2);
    declare(game);
}

Test(tick_phases, hot_reload_gives_events_to_the_new_versions_handlers) {
    rtk_game *rebuilt = build_game(declare_second_version);
    rtk_match *server = start_match(declare);
    cr_assert_eq(rtk_match_add_version(server, rebuilt), RTK_OK);
    rtk_record record = plan_tick(server, hit_both_and_destroy_one, NULL);
    record.version = 2;
    step_with(server, &record);
    expect_said("shared:1 shared:1 shared:0 server:2 wound:28 server:3 mourn:10 living:28");
    cr_expect_eq(((rt_ecs *)server)->storage.columns, &rebuilt->schema.columns[RT_MATCH]);
    cr_expect_eq(((rt_ecs *)server)->changes.spawned, rebuilt->builtins.spawned);
}

// ---- Systems and commands

static void add_system(rtk_game *game, const char *name, const rtk_type *on,
                       const rtk_term *terms) {
    rtk_add_system(game,
                   &(rtk_system_desc){sizeof(rtk_system_desc), name, nothing, on, terms, NULL});
}

#define NAMED(name, on, ...)                                                                       \
    do {                                                                                           \
        static const rtk_term terms[] = {__VA_ARGS__, RTK_END_};                                   \
        add_system(game, name, on, terms);                                                         \
    } while (0)

static void declare_systems(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Plot), RTK_AUDIENCE_SERVER);
    RTK_ON(game, rtk_started, spawn_two);
    NAMED("shared", NULL, RTK_WITH(Red));
    NAMED("deal", NULL, RTK_IN_PIPELINE("deal"));
    NAMED("round", NULL, RTK_IN_PIPELINE("round"));
    NAMED("server", NULL, RTK_ON_SERVER);
    NAMED("once", NULL, RTK_ON_SERVER, RTK_PREDICTED, RTK_READ(Score));
    NAMED("some", NULL, RTK_ON_SERVER, RTK_PREDICTED, RTK_WITH(Health));
    NAMED("none", NULL, RTK_ON_SERVER, RTK_PREDICTED, RTK_WITH(Red));
    NAMED("secret", NULL, RTK_ON_SERVER, RTK_PREDICTED, RTK_READ(Plot));
    NAMED("public", RTK_TYPE(Public), RTK_READ(Score));
    NAMED("private", RTK_TYPE(Private), RTK_ON_SERVER);
}

static void say_note(void *context, const rtk_note *note) {
    (void)context;
    if (note->kind == RTK_NOTE_COMMAND_RUN) {
        say("%s:%d:%u%s", note->type->name, ((const Public *)note->data)->code, note->player.number,
            note->restricted ? ":restricted" : "");
    } else if (note->kind == RTK_NOTE_ERROR) {
        say("error:%s", note->code ? note->code->name : "none");
    } else {
        cr_expect(note->type == note->code->on && rtk_world_tick(note->world) == note->tick);
        say(note->kind == RTK_NOTE_CALL_BEGIN ? "%s" : "/%s", note->code->name);
    }
}

Test(tick_phases, predicted_server_system_is_skipped_without_its_rows_or_its_singletons) {
    rtk_match *server = start_match(declare_systems);
    rtk_match *replica = create_replica(server);
    observe_match(server, say_note, RTK_NOTE_BIT(RTK_NOTE_CALL_BEGIN));
    observe_match(replica, say_note, RTK_NOTE_BIT(RTK_NOTE_CALL_END));
    step(server);
    expect_said("shared server once some none secret");
    cr_expect_not(server->speculated);
    step(replica);
    expect_said("/shared");
    predict_tick(replica, next_record(replica));
    expect_said("/shared /once /some");
}

Test(tick_phases, system_sides_run_a_pipeline_only_in_the_tick_for_which_it_was_called) {
    rtk_match *replica = create_replica(start_match(declare_systems));
    observe_match(replica, say_note, RTK_NOTE_BIT(RTK_NOTE_CALL_BEGIN));
    const rtk_type *call = replica->game->builtins.pipeline_command->info.type;
    const rt_pipeline_command names[] = {{"round"}, {"deal"}, {"other"}};
    for (size_t i = 0; i < COUNT(names); i++) {
        rtk_command command = command_from(replica, 0, (rtk_value){call, &names[i]});
        rtk_record record = with_command(next_record(replica), &command);
        step_with(replica, &record);
    }
    expect_said("run_pipeline shared round run_pipeline shared deal run_pipeline shared");
}

Test(tick_phases, commands_run_in_their_own_phase_and_a_strangers_is_left_out) {
    rtk_match *server = start_match(declare_systems);
    observe_match(server, say_note,
                  RTK_NOTE_BIT(RTK_NOTE_COMMAND_RUN) | RTK_NOTE_BIT(RTK_NOTE_ERROR));
    const rtk_command commands[] = {
        command_from(server, 1, RTK_VALUE(Private, 1)),
        command_from(server, 0, RTK_VALUE(Public, 2)),
        command_from(server, RTK_MAX_PLAYERS + 1, RTK_VALUE(Public, 3)),
        command_from(server, 2, RTK_VALUE(Public, 4)),
        command_from(server, 3, RTK_VALUE(Public, 5)),
    };
    rtk_record record = next_record(server);
    record.players = 5;
    record.commands = commands;
    record.command_count = COUNT(commands);
    cr_expect_eq(rtk_match_step(server, &record), RTK_BAD_DATA);
    expect_said("Public:2:0 error:none Public:5:3 Private:1:1:restricted");
    cr_expect_str_eq(rtk_match_error(server),
                     "player 65's command was left out: its sender is not in the match");
}

static void run_out_of_memory(rtk_tick *tick) {
    heap.fail_at = heap.allocations + 1;
    rtk_announce(tick, RTK_DEFAULT(Hit));
}

Test(tick_phases, no_more_code_runs_once_memory_has_run_out) {
    rtk_match *server = start_match(declare);
    observe_match(server, say_note, RTK_NOTE_BIT(RTK_NOTE_CALL_BEGIN));
    cr_expect_eq(try_in_tick(server, run_out_of_memory), RTK_NO_MEMORY);
    expect_said("run_hooks");
}

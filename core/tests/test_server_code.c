// Server handlers, published events, predicted server code, owned writes and pipelines.
#include "rig/network.h"

TestSuite(server_code, .fini = close_rig);

typedef struct {
    int32_t code;
} Secret, Aim;
RTK_COMPONENT(Secret, RTK_FIELD(code));
RTK_COMPONENT(Aim, RTK_FIELD(code, .min = 0, .max = 100));

RTK_EMPTY_EVENT(Hush);
RTK_EMPTY_COMMAND(Private);
RTK_EMPTY_COMMAND(Public);

static rtk_entity thing;

static void attach(rtk_tick *tick) {
    rtk_add(tick, tick->entities[0], RTK_VALUE(Secret, rtk_read(tick, Mark)->id));
}

static void mourn(rtk_tick *tick) {
    say("mourn%d", rtk_read(tick, Secret)->code);
}

static void take_hit(rtk_tick *tick) {
    rtk_write(tick, Health)->points -= rtk_read(tick, Hit)->amount;
    say("hit");
}

static void on_hit(rtk_frame *frame) {
    say("heard%d", rtk_read(frame, Health)->points);
}

static void on_hush(rtk_frame *frame) {
    (void)frame;
    say("hush");
}

static void on_end(rtk_frame *frame) {
    say("ended%d", rtk_read(frame, Health)->points);
}

static void take_private(rtk_tick *tick) {
    rtk_write(tick, Score)->points = rtk_read(tick, Score)->points * 10 + 1;
}

static void take_public(rtk_tick *tick) {
    rtk_write(tick, Score)->points = rtk_read(tick, Score)->points * 10 + 2;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_audience(game, RTK_TYPE(Secret), RTK_AUDIENCE_SERVER);
    rtk_publish_event(game, RTK_TYPE(Hit));
    rtk_allow_owner_writes(game, RTK_TYPE(Aim));
    RTK_ON(game, rtk_spawned, attach, RTK_ON_SERVER, RTK_READ(Mark));
    RTK_ON(game, rtk_destroyed, mourn, RTK_ON_SERVER, RTK_READ(Secret));
    RTK_ON(game, Hit, take_hit, RTK_WRITE(Health));
    RTK_ON(game, Private, take_private, RTK_ON_SERVER, RTK_WRITE(Score));
    RTK_ON(game, Public, take_public, RTK_WRITE(Score));
    RTK_LOCAL_ON(game, Hit, on_hit, RTK_READ(Health));
    RTK_LOCAL_ON(game, Hush, on_hush);
    RTK_LOCAL_ON(game, rtk_destroyed, on_end, RTK_READ(Health));
}

static void spawn_thing(rtk_tick *tick) {
    thing = rtk_spawn(tick, MARK(4), HEALTH(50), RTK_VALUE(rtk_owner, {1}), RTK_DEFAULT(Aim));
}

static void start(declare_fn *with) {
    serve(with, (rtk_hosting_desc){0});
    client = add_player(with);
    predict(spawn_thing);
    settle();
    take_said();
}

static void destroy_thing(rtk_tick *tick) {
    rtk_destroy(tick, thing);
}

Test(server_code, server_handlers_receive_the_shared_phases_spawns_and_destroys) {
    start(declare);
    cr_expect_eq(get(world_on(host, RTK_WORLD_SERVER), thing, Secret)->code, 4);
    predict(destroy_thing);
    settle();
    expect_said("ended50 mourn4");
    cr_expect_eq(count_with(world_on(host, RTK_WORLD_SERVER), RTK_TYPE(Secret)), 0);
}

static void hit_twice_and_end(rtk_tick *tick) {
    rtk_emit(tick, thing, RTK_VALUE(Hit, 5));
    rtk_announce(tick, RTK_DEFAULT(Hush));
    rtk_emit(tick, thing, RTK_VALUE(Hit, 5));
    rtk_destroy(tick, thing);
}

Test(server_code, server_writes_replicate_with_published_events_as_they_were) {
    start(declare);
    run_on_server_only(hit_twice_and_end);
    settle();
    expect_said("hit hit mourn4 heard45 heard40 ended40");
    cr_expect_eq(count_with(world_on(client, RTK_WORLD_CONFIRMED), NULL), 0);
}

Test(server_code, a_senders_commands_keep_their_order_across_the_two_phases) {
    start(declare);
    rtk_machine_send(client->machine, RTK_DEFAULT(Public));
    rtk_machine_send(client->machine, RTK_DEFAULT(Private));
    rtk_machine_send(client->machine, RTK_DEFAULT(Public));
    rtk_machine_send(client->machine, RTK_DEFAULT(Private));
    settle();
    cr_expect_eq(get(world_on(client, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points, 2121);
}

static void drain(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_write(tick, Health)[i].points--;
    }
}

static void with_misprediction(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, drain, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Health), RTK_WITHOUT(Secret));
}

Test(server_code, predicted_server_system_runs_on_what_it_sees_and_is_always_replaced) {
    start(with_misprediction);
    // The server drained it once, before its Secret was attached. The client never sees that.
    cr_expect_eq(get(world_on(client, RTK_WORLD_CONFIRMED), thing, Health)->points, 49);
    cr_expect_lt(get(world_on(client, RTK_WORLD_PREDICTED), thing, Health)->points, 49);
    cr_expect_eq(info(client)->desyncs, 0);
}

static rtk_status written;

static void aim(rtk_frame *frame) {
    written = rtk_write_owned(frame, thing, RTK_VALUE(Aim, 9));
}

static void count_warnings(Node *node, const rtk_note *note) {
    if (note->kind == RTK_NOTE_WARNING) {
        say("%s-warns", node == host ? "server" : "client");
    }
}

Test(server_code, owned_writes_are_read_at_once_and_replicate) {
    start(declare);
    Node *other = add_player(declare);
    in_frame(client, aim);
    cr_expect_eq(written, RTK_OK);
    run_ticks(2);
    cr_expect_eq(get(world_on(client, RTK_WORLD_PREDICTED), thing, Aim)->code, 9);
    cr_expect_eq(get(world_on(host, RTK_WORLD_SERVER), thing, Aim)->code, 0);
    settle();
    cr_expect_eq(get(world_on(other, RTK_WORLD_CONFIRMED), thing, Aim)->code, 9);
}

Test(server_code, owned_writes_to_anothers_row_are_ignored_with_one_warning_even_if_forged) {
    start(declare);
    Node *other = add_player(declare);
    other->watch = host->watch = count_warnings;
    const rtk_game *game = rtk_world_game(world_on(other, RTK_WORLD_CONFIRMED));
    struct {
        rtk_entity entity;
        Aim value;
    } forged = {thing, {9}};
    for (int i = 0; i < 2; i++) {
        in_frame(other, aim);
        cr_expect_eq(written, RTK_NOT_FOUND);
        rtk_value command = {rtk_game_find_type(game, "WriteAim")->type, &forged};
        cr_expect_eq(rtk_machine_send(other->machine, command), RTK_OK);
        settle();
    }
    expect_said("client-warns server-warns");
    cr_expect_eq(get(world_on(host, RTK_WORLD_SERVER), thing, Aim)->code, 0);
}

static void double_score(rtk_tick *tick) {
    rtk_write(tick, Score)->points *= 2;
}

static void play_sounds(rtk_frame *frame) {
    say("sound%d", rtk_read(frame, Health)->points);
}

static void with_pipelines(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, double_score, RTK_ON_SERVER, RTK_IN_PIPELINE("round"), RTK_WRITE(Score));
    RTK_SYSTEM(game, take_public, RTK_IN_PIPELINE("round"), RTK_WRITE(Score));
    RTK_VIEW(game, play_sounds, RTK_IN_PIPELINE("audio"), RTK_READ(Health));
}

Test(server_code, system_sides_let_a_host_call_a_pipeline_on_its_own_side_alone) {
    start(with_pipelines);
    cr_expect_eq(rtk_machine_run_pipeline(client->machine, "audio"), RTK_OK);
    expect_said("sound50");
    cr_expect_eq(rtk_machine_run_pipeline(client->machine, "round"), RTK_MISUSE);
    expect_words(rtk_machine_error(client->machine), WORDS("double_score", "system-sides"));
    cr_expect_eq(rtk_machine_run_pipeline(host->machine, "rounds"), RTK_MISUSE);
    cr_expect_eq(rtk_machine_run_pipeline(host->machine, "round"), RTK_OK);
    settle();
    cr_expect_eq(get(world_on(client, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points, 4);
    expect_said("");
}

Test(server_code, system_sides_make_asking_a_dedicated_server_for_a_presented_value_an_error) {
    start(declare);
    const void *value;
    cr_expect_eq(rtk_machine_presented(client->machine, thing, RTK_TYPE(Health), &value), RTK_OK);
    cr_expect_eq(((const Health *)value)->points, 50);
    cr_expect_eq(rtk_machine_presented(client->machine, thing, RTK_TYPE(Secret), &value),
                 RTK_NOT_FOUND);
    cr_expect_eq(rtk_machine_presented(host->machine, thing, RTK_TYPE(Health), &value), RTK_MISUSE);
    expect_words(rtk_machine_error(host->machine), WORDS("system-sides"));
    cr_expect_eq(rtk_machine_send_as_server(client->machine, RTK_DEFAULT(Public)), RTK_MISUSE);
}

static void count_marks(rtk_tick *tick) {
    say("sees%u", tick->count);
}

static void flushing(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Health));
    rtk_add_type(game, RTK_TYPE(Aim));
    RTK_SYSTEM(game, spawn_thing, RTK_FLUSH);
    RTK_SYSTEM(game, spawn_thing);
    RTK_SYSTEM(game, count_marks, RTK_READ(Mark));
}

Test(server_code, flush_between_systems_applies_changes_before_the_next_one) {
    step(start_match(flushing));
    expect_said("sees1");
}

static void predicted_shared(rtk_game *game) {
    RTK_SYSTEM(game, drain, RTK_PREDICTED);
}

static void server_view(rtk_game *game) {
    RTK_VIEW(game, play_sounds, RTK_ON_SERVER);
}

static void system_reads_self(rtk_game *game) {
    RTK_SYSTEM(game, drain, RTK_ON_SERVER, RTK_READ(rtk_self));
}

Test(server_code, markers_on_the_wrong_side_are_refused) {
    expect_refused(predicted_shared, "drain", "predicted-server-system", "RTK_ON_SERVER");
    expect_refused(server_view, "play_sounds", "system-sides", "RTK_SYSTEM");
    expect_refused(system_reads_self, "drain", "match-cannot-see-local", "rtk_controlled_by");
}

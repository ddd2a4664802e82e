// Scenarios that test less than they set out to: lost clients, and situations that are gone.
#include "fixture.h"

TestSuite(untested, .init = enter_folder, .fini = leave_folder);

#define BOB_CUT_OFF "local bob = sim:join('bob', { link = 'loss 100%', timeout = '1 s' })\n"
#define BOB_TIMES_OUT                                                                              \
    "local bob = sim:join('bob', { timeout = '1 s' })\n"                                           \
    "sim:wait_for(function() return bob:info().state == 'playing' end)\n"                          \
    "bob.link:partition() sim:wait('3 s')\n"

// "ann" is playing before the body starts. NULL expects the scenario to pass.
static void expect_verdict(const char *options, const char *body, const char *message) {
    char *text = must_format("scenario('test', { game = 'probe', %s }, function(sim)\n"
                             "local ann = sim:join('ann') sim:wait_until_playing()\n%s\nend)",
                             options, body);
    write_file("test.lua", text);
    free(text);
    const report *ran = run_named("test.lua", "test", (run_options){.seed = 1});
    const char *said = ran->error ? ran->error : ran->first ? ran->first->message : NULL;
    cr_expect(message ? said && strstr(said, message) : !said, "%s: %s", body,
              said ? said : "it passed");
}

Test(untested, a_client_that_never_joins_fails_the_scenario) {
    const char *message = "\"bob\" never joined the match";
    expect_verdict("", BOB_CUT_OFF "sim:wait('2 s')", message);
    expect_verdict("", BOB_CUT_OFF "bob:info() sim:wait('2 s') bob:quit()", message);
    expect_verdict("", "sim:join('bob', { link = 'loss 100%' }) sim:wait('3 s')", message);
    expect_verdict("", "for i = 1, 4 do sim:join('p' .. i) end sim:wait_until_playing()",
                   "never joined the match");
    expect_verdict("", "sim:join('bob', { link = 'delay 100ms' })", NULL);
}

Test(untested, a_run_in_which_nobody_plays_says_why) {
    const report *ran = run_body(BOB_CUT_OFF "sim:wait('2 s')", 1);
    cr_assert(ran->first);
    EXPECT_HAS(ran->first->detail, "\"bob\" never joined the match");
}

Test(untested, a_client_that_is_disconnected_fails_the_scenario) {
    expect_verdict("", BOB_TIMES_OUT "ann:info()", "\"bob\" was disconnected");
    expect_verdict("allow_disconnects = { 'ann' }", BOB_TIMES_OUT, "\"bob\" was disconnected");
}

Test(untested, a_script_may_check_for_a_disconnect_or_allow_it) {
    expect_verdict("allow_disconnects = { 'bob' }", BOB_TIMES_OUT, NULL);
    expect_verdict("allow_disconnects = true", BOB_CUT_OFF "sim:wait('2 s')", NULL);
    expect_verdict("", BOB_CUT_OFF "sim:wait('2 s') expect.equal(bob:info().ending, 'timeout')",
                   NULL);
    expect_verdict("", BOB_TIMES_OUT "expect.falsy(bob:confirmed())", NULL);
    expect_verdict("", BOB_TIMES_OUT "expect.contains(sim:world().players, ann)", NULL);
    expect_verdict("", BOB_TIMES_OUT "bob.link:repair() bob:join()", NULL);
    expect_verdict("",
                   "sim:join('bob', { timeout = '1 s' }) sim:wait_until_playing()\n"
                   "sim.server:crash() sim:wait('3 s')",
                   NULL);
}

Test(untested, what_is_required_must_have_happened_by_the_end) {
    const char *all = "requires = { clients = { 'bob' }, commands = { 'Put' },"
                      "states = { 'late-join' } }";
    expect_verdict(all, "ann:command('Put') sim:wait('0.2 s') sim:join('bob')", NULL);
    expect_verdict(all, "ann:command('Put')", "the machine \"bob\" never received");
    expect_verdict(all, "sim:join('bob')", "the command \"Put\" never ran");
    expect_verdict("requires = { states = { 'reconnect' } }", "", "never reached the state");
    expect_verdict("requires = { systems = { 'gone' } }", "", "\"gone\" never ran");
}

Test(untested, entities_are_found_by_their_components_in_order_of_spawning) {
    expect_verdict("",
                   "local bob = sim:join('bob') sim:wait_until_playing()\n"
                   "ann:leave() sim:settle()\n"
                   "local cy = sim:join('cy') sim:wait_until_playing()\n"
                   "local function owner(...) return expect.entity(sim:world(), ...).Owner end\n"
                   "expect.equal(owner({ Owner = {} }).player, bob)\n"
                   "expect.equal(owner({ Owner = {} }, 2).player, cy)\n"
                   "expect.equal(owner({ Owner = { player = cy } }).player, cy)\n"
                   "expect.falsy(sim:world():get(sim:unknown_entity()))",
                   NULL);
    expect_verdict("", "expect.entity(sim:world(), { Owner = {} }, 2)", "but there is 1");
    expect_verdict("", "expect.entity(sim:world(), { Owner = {}, Pawn = false })", "there are 0");
    expect_verdict("", "ann:leave() expect.entity(ann:confirmed(), {})", "there is no world");
}

Test(untested, an_id_in_the_source_must_be_of_an_entity_that_existed) {
    const report *ran = run_body("play() error(sim:world():find('Pawn').id)", 1);
    char *stale = must_format("local ann = play() ann:leave() sim:settle() play('bob'):command("
                              "'Put', { sample = { target = '%s' } })",
                              ran->first->message);
    expect_passes(stale);
    free(stale);
    expect_verdict("", "ann:command('Put', { sample = { target = '1.1@0#0badf00d' } })",
                   "\"1.1@0#0badf00d\", which never existed");
    expect_verdict("",
                   "local none = sim:unknown_entity()\n"
                   "ann:command('Put', { sample = { target = none } }) sim:settle()\n"
                   "expect.reached('command-run')",
                   NULL);
}

Test(untested, a_spectator_can_run_a_sync_test) {
    expect_verdict("",
                   "local eve = sim:start('eve', { dedicated = true })\n"
                   "eve:join { spectator = true, sync_test = 4 } sim:wait('1 s')\n"
                   "expect.at_least(eve:info().ticks_run, 4 * 50)",
                   NULL);
}

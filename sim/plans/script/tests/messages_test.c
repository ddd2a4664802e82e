// The messages for mistakes in a script, and for failures of the game.
#include "fixture.h"

TestSuite(messages, .init = enter_folder, .fini = leave_folder);

typedef struct example {
    const char *body, *message;
} example;

#define EACH(examples) for (const example *each = examples; each->body; each++)

Test(messages, a_misspelt_name_suggests_the_nearest) {
    static const example examples[] = {
        {"local _ = expct", "expect"},
        {"math.flor(1)", "floor"},
        {"expect.equals(1, 1)", "equal"},
        {"sim:setle()", "settle"},
        {"sim:join('a', { lnik = 'lan' })", "link"},
        {"sim:join('a', { up = 'dealy 5ms' })", "delay"},
        {"sim.server.link:set('los 5%')", "loss"},
        {"sim.server.link:partiton()", "partition"},
        {"sim:start('a'):presnted()", "presented"},
        {"sim:start('a'):input { fier = 1 }", "fire"},
        {"sim:start('a'):input { fire = 'roket' }", "rocket"},
        {"sim:start('a'):command('put')", "Put"},
        {"sim:start('a'):command('Put', { sample = { gear = { levle = 1 } } })", "level"},
        {"sim:start('a'):press('entr')", "enter"},
        {"sim:start('a'):bot { evry = '1 s' }", "every"},
        {"sim:start('a'):bot { input = { laen = 0 } }", "lean"},
        {"sim:start('a'):corrupt('Stor')", "Store"},
        {"sim:start('a'):journal('Shwon')", "Shown"},
        {"sim:start('a'):journal { 'Stored', fields = { cuont = 1 } }", "count"},
        {"sim:start('a'):journal { handler = 'gret' }", "greet"},
        {"expect.count(sim:start('a'):journal(), { 'Hiden' }, 0)", "Hidden"},
        {"sim:start('a'):drawn { kind = 'cirlce' }", "circle"},
        {"local _ = sim.server:info().rolbacks", "rollbacks"},
        {"local _ = sim:world().Stoer", "Store"},
        {"local _ = sim:world().Store.sample.palce", "place"},
        {"expect.equal(sim:world().Store.sample.gear, { level = 7, tga = '' })", "tag"},
        {"return sim:world():find('Pwan')", "Pawn"},
        {"sim:world():find('Pawn', { fire = 'bulet' })", "bullet"},
        {"expect.count(sim:world():all(), { Pawn = { laen = 1 } }, 0)", "lean"},
        {"local _ = play():confirmed():find('Pawn').Ownr", "Owner"},
        {"expect.reached('handle-reusd')", "handle-reused"},
        {"expect.finding { kind = 'desinc' }", "desync"},
        {"expect.finding { check = 'leger' }", "ledger"},
        {"expect.finding { check = 'ordres' }", "orders"},
        {0},
    };
    EACH(examples) {
        char *suggestion = must_format("did you mean \"%s\"?", each->message);
        expect_refused(each->body, suggestion);
        free(suggestion);
    }
}

#define PUT(fields) "sim:start('a'):command('Put', { sample = { " fields " } })"

Test(messages, a_value_that_does_not_fit_names_its_field) {
    static const example examples[] = {
        {"sim:start('a'):input { lean = 4 }", "Controls.lean is 4, outside its range of -3 to 3"},
        {"sim:start('a'):input { move = { 0, 1.5 } }", "Controls.move.y is 1.5, outside"},
        {"sim:start('a'):input { move = { z = 0 } }", "Controls.move has no axis \"z\""},
        {"sim:start('a'):input { 1 }", "Controls takes a table of fields by name, not { 1 }"},
        {PUT("small = 128"), "Put.sample.small is 128, which doesn't fit its 8 signed bits"},
        {PUT("trio = { 1, -1 }"), "trio[2] is -1, which doesn't fit its 16 unsigned bits"},
        {PUT("small = 1.5"), "takes a whole number, not 1.5"},
        {PUT("small = '1'"), "takes a whole number, not \"1\""},
        {PUT("flag = 1"), "takes true or false, not 1"},
        {PUT("narrow = 1e39"), "takes a finite number"},
        {PUT("wide = 0 / 0"), "takes a finite number, not nan"},
        {PUT("text = '0123456789'"), "holds at most 9 bytes of text, not 10"},
        {PUT("target = sim"), "takes a match entity or false, not the sim"},
        {PUT("spares = { {}, {}, {}, {} }"), "spares holds at most 3 items"},
        {PUT("seen = { [2] = 1 }"), "takes a list, numbered from 1"},
        {PUT("moods = { 'calm' }"), "a key of Put.sample.moods takes text, not 1"},
        {PUT("moods = { a = 0, b = 0, c = 0, d = 0 }"), "moods holds at most 3 items"},
        {PUT("board = { { 1, 2 }, { 3 } }"), "board[2] has 1 cells, but the rows above it have 2"},
        {PUT("board = { { 1, 2, 3, 4 }, { 1, 2, 3, 4 } }"), "holds at most 6 cells"},
        {"play():command('Put', { sample = { text = '\\xff' } })", "UTF-8"},
        {"sim:world():find('Pawn', { fire = 2 })", "write \"rocket\" for 2"},
        {0},
    };
    EACH(examples) {
        expect_refused(each->body, each->message);
    }
}

Test(messages, misuse_says_what_to_do) {
    static const example examples[] = {
        {"sim.wait('1 s')", "call wait with a colon"},
        {"expect:equal(1, 1)", "with a dot"},
        {"expect.equal(nil)", "takes the actual value, and then"},
        {"expect.equal(1, 1.1, 0.2)", "the note of expect.equal must be text"},
        {"sim:wait(100)", "must be text with a unit"},
        {"sim:wait('1.5 ticks')", "whole ticks"},
        {"sim:wait('3 frames')", "a dedicated server or a stopped machine runs none"},
        {"sim.server:stall('3 frames')", "only wait accepts frames"},
        {"sim:join('a', 'lan')", "machine options must be a table"},
        {"sim:join('a', { drift = 1 })", "drift must be a number from -0.5 to 0.5, not 1"},
        {"sim:join('a', { window = 0 })", "window must be at least 1"},
        {"sim:join('server')", "already a machine called \"server\""},
        {"sim.server:presented()", "a dedicated server has no presented world"},
        {"local a = sim:start('a') a:crash()\na:confirmed()", "\"a\" isn't running"},
        {"local _ = sim:world().Pawn", "world:find(\"Pawn\")"},
        {"local _ = sim:world().Desk", "machine:local_world()"},
        {"sim:world():find('Store')", "read it as world.Store"},
        {"sim:start('a'):journal('Joined')", "no local handler for it"},
        {"local _ = play():journal('Shown')[1].entity.Pawn", "read it with world:get"},
        {"local t, u = {}, {} t[1], u[1] = t, u expect.equal(t, u)", "contain itself"},
        {"scenario('inner', print)", "while another runs"},
        {0},
    };
    EACH(examples) {
        expect_refused(each->body, each->message);
    }
}

Test(messages, each_expectation_can_fail) {
    static const example examples[] = {
        {"expect.equal(1, 2, 'count')", "count: expected 2, but got 1"},
        {"expect.equal({ a = { 1, { b = 2 } } }, { a = { 1, { b = 3 } } })",
         "at a[2].b: expected 3, but got 2"},
        {"expect.equal({ 1, 2 }, { 1 })", "at [2]: expected nil, but got 2"},
        {"expect.equal({ 1 }, { 1, 2 })", "at [2]: expected 2, but got nil"},
        {"expect.not_equal({ 'a' }, { 'a' })", "expected a different value, but got { \"a\" }"},
        {"expect.near({ x = 1.2 }, { x = 1 }, 0.1)",
         "at x: expected 1 give or take 0.1, but got 1.2"},
        {"expect.near(0 / 0, 1)", "but got nan"},
        {"expect.truthy(false)", "expected a truthy value, but got false"},
        {"expect.falsy(0)", "expected nil or false, but got 0"},
        {"expect.at_least(1, 2)", "expected at least 2, but got 1"},
        {"expect.at_least(nil, 2)", "but got nil"},
        {"expect.at_most(0 / 0, 2)", "expected at most 2, but got nan"},
        {"expect.at_most(3, 2)", "expected at most 2, but got 3"},
        {"expect.matches({ a = 1, b = 2 }, { b = 3 })", "at b: expected a match for 3, but got 2"},
        {"expect.contains('a.c', 'abc')", "expected text with \"abc\" in it"},
        {"expect.contains({ 1 }, 2)", "expected an item matching 2, but there is none"},
        {"expect.contains(nil, 2)", "expected a list, but got nil"},
        {"expect.count({ 1, 1 }, 1, 1)", "expected 1 item matching 1, but got 2"},
        {"expect.in_order({ 'a', 'b' }, 'b', 'a')",
         "expected \"a\" after \"b\", but there is none"},
        {"expect.reached('stored')", "to have reached the state \"stored\", but it never did"},
        {"sim:wait_for(function() end, '50 ms', 'luck')", "timed out after 50 ms waiting for luck"},
        {"sim:join('a').link:partition() sim:wait_until_playing('1 s')", "\"a\" is still"},
        {"pcall(expect.equal, 1, 2)", "expected 2, but got 1"},
        {"local _ = sim:world():find('Pawn').Pawn", "attempt to index a nil value"},
        {"assert(false, 'no good')", "no good"},
        {0},
    };
    EACH(examples) {
        cr_expect_eq(expect_fails(each->body, each->message)->kind, FINDING_EXPECTATION);
    }
}

#define MENU "local a = sim:start('a', { frame_rate = 1 }) a:type('!') a:wait('1 frame') "

Test(messages, a_widget_that_cannot_be_used_says_why) {
    EXPECT_HAS(expect_fails(MENU "a:click('Biuld')", "\"Biuld\"; did you mean \"Build\"?")->detail,
               "the slider \"Volume\" in watch_desk, at 30, 0");
    expect_fails(MENU "a:click('Build')", "\"Build\" in watch_desk on \"a\" is still disabled");
    expect_fails(MENU "a:hover('Hidden')", "is still covered by other widgets");
    expect_fails(MENU "a:widget { label = 'Sell', nth = 3 }", "shows no widget {");
    expect_refused(MENU "a:click('Sell')", "shows 2 widgets that match \"Sell\". Choose one");
    expect_refused(MENU "a:drag('Volume', 2)", "goes from 0 to 1");
    expect_refused(MENU "a:drag({ label = 'Sell', nth = 1 }, 0)", "only a slider can be dragged");
    expect_refused("sim.server:click('Sell')", "a dedicated server has no screen");
}

Test(messages, a_failure_shows_its_callers_and_what_was_printed) {
    const report *ran =
        run_body("local function check() expect.in_order(play():journal(), 'Hidden')"
                 " end\n"
                 "print('state', { b = 0.1, a = { true } }, nil)\n"
                 "check()",
                 1);
    cr_assert(ran->first);
    cr_expect(ran->first->has_tick);
    cr_expect_eq(ran->first->line, 2);
    EXPECT_HAS(ran->first->detail, "1: Shown entity ");
    EXPECT_HAS(ran->first->detail, "called from test.lua:4");
    cr_expect_str_eq(ran->first->output, "state\t{ a = { true }, b = 0.1 }\tnil\n");
}

Test(messages, only_the_latest_printing_is_kept) {
    const finding *found = expect_fails("for i = 1, 9999 do print(i) end error('x')", "x");
    cr_expect(strncmp(found->output, "...", 3) == 0 && strlen(found->output) < 17000);
    EXPECT_HAS(found->output, "9998\n9999\n");
}

Test(messages, a_fault_of_the_game_ends_the_script_at_its_line) {
    const finding *found =
        expect_fails("play():command('Crash')\npcall(sim.wait, sim, '1 s') print('went on')", "");
    cr_expect_eq(found->kind, FINDING_CRASH);
    cr_expect(!found->output || !strstr(found->output, "went on"));
}

#define CORRUPT "play():corrupt('Store')\nsim:wait('1 s')"

Test(messages, an_expected_finding_must_occur_and_must_match) {
    cr_expect_eq(expect_fails(CORRUPT, "ann")->kind, FINDING_DESYNC);
    expect_passes("expect.finding { machine = 'ann' } " CORRUPT);
    cr_expect_eq(expect_fails("expect.finding { machine = 'bob' } " CORRUPT, "ann")->kind,
                 FINDING_DESYNC);
    const report *ran = run_body("expect.finding { field = 'Pawn.lean' } " CORRUPT, 1);
    cr_assert(ran->first);
    EXPECT_HAS(ran->first->message, "expected a finding matching");
    cr_expect(run_body("expect.finding { kind = 'crash' }", 1)->first);
}

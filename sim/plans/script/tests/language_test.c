// Lua itself: what is made deterministic, what is removed, and the limits.
#include "fixture.h"

#include "script/interpreter.h"

TestSuite(language, .init = enter_folder, .fini = leave_folder);

Test(language, pairs_and_next_go_in_order_of_key) {
    expect_passes("local t = { z = 1, [2] = 1, ab = 1, [-1.5] = 1, [true] = 1, a = 1, [10] = 1,\n"
                  "  [math.maxinteger] = 1, [math.maxinteger - 1] = 1, [false] = 1 }\n"
                  "local order = { false, true, -1.5, 2, 10, math.maxinteger - 1,\n"
                  "  math.maxinteger, 'a', 'ab', 'z' }\n"
                  "for _, walk in ipairs { pairs, function(map) return next, map end } do\n"
                  "  local keys = {}\n"
                  "  for key in walk(t) do keys[#keys + 1] = key end\n"
                  "  expect.equal(keys, order)\n"
                  "  local copy, seen = { a = 1, b = 2, c = 3 }, ''\n"
                  "  for key in walk(copy) do copy[key], copy.b, seen = nil, nil, seen .. key end\n"
                  "  expect.equal({ seen, next(copy) }, { 'ac' })\n"
                  "end");
    expect_refused("for _ in pairs { [{}] = 1 } do end", "has no deterministic order");
    expect_refused("next { [print] = 1 }", "has no deterministic order");
}

Test(language, sort_is_stable) {
    expect_passes("for _, count in ipairs { 0, 1, 2, 3, 7, 2000 } do\n"
                  "  local items = {}\n"
                  "  for i = 1, count do items[i] = { key = math.random(5), at = i } end\n"
                  "  table.sort(items, function(a, b) return a.key < b.key end)\n"
                  "  expect.equal(#items, count)\n"
                  "  for i = 2, count do\n"
                  "    local a, b = items[i - 1], items[i]\n"
                  "    expect.truthy(a.key < b.key or a.key == b.key and a.at < b.at)\n"
                  "  end\n"
                  "end");
}

// Lua's own length changes with the table's other keys, as these decide when it is rehashed.
Test(language, the_length_of_a_table_with_holes_follows_from_its_items) {
    expect_passes("local function holey(extras)\n"
                  "  local t = {}\n"
                  "  for i = 1, 64 do t[i] = i end\n"
                  "  for i = 4, 60 do t[i] = nil end\n"
                  "  for i = 1, extras do t[{}] = true end\n"
                  "  return t\n"
                  "end\n"
                  "for extras = 0, 3 do\n"
                  "  local t = holey(extras)\n"
                  "  expect.equal({ #t, rawlen(t), select('#', table.unpack(t)) }, { 3, 3, 3 })\n"
                  "  expect.equal(table.concat(t), '123')\n"
                  "  expect.equal(table.remove(holey(extras)), 3)\n"
                  "  table.insert(t, 0)\n"
                  "  table.sort(t)\n"
                  "  expect.equal({ t[1], t[4], t[64] }, { 0, 3, 64 })\n"
                  "end\n"
                  "expect.equal({ #{ 1, nil, 3 }, #{ nil, nil, 3 }, #{ [20] = 1 } }, { 3, 3, 0 })");
}

Test(language, the_length_operator_keeps_its_meaning) {
    expect_passes("local t = { 1, 2 } -- it's # in a comment\n"
                  "expect.equal({ -#t, 2^#t, #t + 1, #t .. '', not#t }, { -2, 4, 3, '2', false })\n"
                  "expect.equal(#setmetatable({}, { __len = function() return 7 end }), 7)\n"
                  "expect.equal('#\\'#' .. \"\\\\\" .. [=[#]]#]=], '\\35\\39\\35\\92\\35]]\\35')\n"
                  "--[==[ ' ]] \n"
                  "]==] local holey = { 1,2,3,4,5,6,7,8,9,10,11,12 }\n"
                  "for i = 1, 11 do holey[i] = nil end\n"
                  "expect.equal({ #holey, #'abc' }, { 0, 3 })");
    expect_fails("local _ = #nil", "attempt to get length of a nil value");
    expect_refused("local # = 1", "near '#'");
}

Test(language, no_address_shows) {
    expect_passes("local t = {}\n"
                  "expect.equal(tostring(t) .. tostring(print), 'table: #1function: #2')\n"
                  "expect.equal(('%s %d%%p'):format(t, 3), 'table: #1 3%p')");
    expect_refused("string.format('%20p', {})", "%p would give an address");
    expect_refused("local _ = ('%p'):format('text')", "%p would give an address");
}

Test(language, the_system_and_the_collector_are_out_of_reach) {
    expect_refused("io.open('x')", "io isn't available");
    expect_refused("os.time()", "sim:now()");
    expect_refused("load('return 1')", "load isn't available");
    expect_refused("string.dump(print)", "unknown name in string \"dump\"");
    expect_refused("collectgarbage('count')", "collectgarbage isn't available");
    expect_refused("setmetatable({}, { __gc = print })", "can't use __gc or __mode");
    expect_refused("setmetatable({}, { __mode = 'v' })", "can't use __gc or __mode");
    expect_refused("math.randomseed()", "must be a whole number");
    const report *ran = run_body("meta = {} setmetatable({}, meta) meta.__mode = 'k'", 1);
    EXPECT_HAS(ran->error, "can't use __gc or __mode");
}

static char *random_numbers(uint64_t seed) {
    const report *ran = run_body("error(math.random(1 << 40) .. ' ' .. sim.seed)", seed);
    cr_assert(ran->first);
    return must_copy(ran->first->message);
}

Test(language, random_numbers_follow_the_seed) {
    char *first = random_numbers(7), *other = random_numbers(8), *again = random_numbers(7);
    cr_expect_str_eq(first, again);
    cr_expect(strncmp(first, other, 8) != 0);
    EXPECT_HAS(other, " 8");
    free(first);
    free(other);
    free(again);
}

Test(language, one_seed_gives_one_digest) {
    const char *body = "for name in pairs { ann = 1, bob = 1, cy = 1 } do\n"
                       "  local link = ('delay %dms 9ms loss 9%%'):format(math.random(10, 60))\n"
                       "  sim:join(name, { link = link }):bot { commands = { 'Put' } }\n"
                       "end\n"
                       "sim:wait('2 s')";
    expect_passes(body);
    uint64_t first = run_body(body, 3)->result.digest;
    cr_expect_neq(run_body(body, 4)->result.digest, first);
    cr_expect_eq(run_body(body, 3)->result.digest, first);
}

Test(language, reading_state_changes_nothing) {
    uint64_t unwatched = run_body("play():bot() sim:wait('1 s')", 3)->result.digest;
    const report *watched = run_body("local ann = play() ann:bot() sim:wait('1 s', function()\n"
                                     "  ann:predicted() ann:presented() ann:local_world()\n"
                                     "  ann:journal() ann:drawn() ann:info() sim:world()\n"
                                     "end)",
                                     3);
    cr_expect(!watched->error && !watched->first);
    cr_expect_eq(watched->result.digest, unwatched);
}

Test(language, a_run_has_limits) {
    expect_refused("while true do pcall(function() while true do end end) end",
                   "limit of 100000000 instructions");
    expect_refused("local _ = ('x'):rep(1 << 30)", "limit of 512 MiB");
    expect_refused("sim:wait('25 hours')", "past 24 hours");
    expect_fails("local function f() return f() + 1 end f()", "stack overflow");
}

static const char *limited_source;

static int run_limited_source(lua_State *L) {
    luaL_loadbufferx(L, limited_source, strlen(limited_source), "@limited.lua", "t");
    lua_call(L, 0, 0);
    return 0;
}

static int reset_limits(lua_State *L) {
    interpreter_reset_limits(L);
    return 0;
}

static int add_reset_limits(lua_State *L) {
    lua_register(L, "reset_limits", reset_limits);
    return 0;
}

// With limits small enough to get to quickly. NULL expects the source to run to its end.
static void expect_limit(const char *source, const char *message) {
    interpreter *lua = interpreter_create(&(interpreter_limits){4 << 20, 1000000, 200}, NULL);
    interpreter_call(lua, add_reset_limits);
    limited_source = source;
    call_result call = interpreter_call(lua, run_limited_source);
    cr_expect_eq(call.kind, message ? CALL_BAD_INPUT : CALL_RETURNED, "%s", source);
    if (message) {
        EXPECT_HAS(call.message, message);
        cr_expect_eq(call.line, 2, "%s", source);
    }
    call_result_clear(&call);
    interpreter_destroy(lua);
}

Test(language, no_handler_swallows_the_instruction_limit) {
    expect_limit("\nwhile true do xpcall(error, function() while true do end end) end",
                 "1000000 instructions");
    expect_limit("\nlocal _ <close> = setmetatable({}, { __close = function() ::a:: goto a end })",
                 "1000000 instructions");
    expect_limit("for _ = 1, 9 do reset_limits() for _ = 1, 500000 do end end", NULL);
}

Test(language, a_long_library_call_is_cut_short) {
    expect_limit("\npcall(string.find, ('a'):rep(200), ('.-'):rep(20) .. 'b')", "limit of 0.2 s");
    expect_limit("\nlocal _ = (''):rep(math.maxinteger)", "limit of 0.2 s");
    expect_limit("local a = ('a'):rep(1 << 20)\nwhile a <= a do end", "limit of 0.2 s");
}

Test(language, garbage_does_not_count_against_memory) {
    expect_limit("local t = {}\nfor i = 1, 1e5 do t[i] = { i, i, i, i } end", "limit of 4 MiB");
    expect_limit("for i = 1, 1e5 do local _ = { i, i, i, i } end", NULL);
}

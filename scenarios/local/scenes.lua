-- Arena's menu, keys and chat: local code that starts, steers and leaves a match.

local function in_menu(machine)
  return #machine:local_world():all("Label") == 3 and #machine:drawn { view = "draw_label" } == 3
end

local function wait_until_in_match(sim, machine)
  sim:wait_for(function() return #machine:drawn { view = "draw_own_fighter" } > 0 end)
  machine:wait("2 frames")
  expect.equal(machine:local_world():all("Label"), {})
end

scenario("a machine goes from the menu to a match and back, twice", {
  game = "arena", tags = { "local-scenes" },
}, function(sim)
  local player = sim:start("player", { link = "mobile" })
  for _ = 1, 2 do
    player:wait("3 frames")
    expect.truthy(in_menu(player))
    expect.equal(player:presented(), nil)
    player:press("j")
    wait_until_in_match(sim, player)
    expect.equal(#sim:world():all("Fighter"), 1)

    player:press("escape")
    -- The fighter is in the scene of its seat, and only the seat is destroyed by name.
    sim:wait_for(function() return not sim:world():find("Seat") end)
    expect.equal(sim:world():all("Fighter"), {})
  end
  player:wait("3 frames")
  expect.equal(#player:local_world():all(), 4, "the menu's scene and its labels")
end)

scenario("the menu starts a match of one's own", {
  game = "arena", tags = { "local-scenes" },
}, function(sim)
  local player = sim:start("player")
  player:wait("3 frames")
  player:press("h")
  wait_until_in_match(sim, player)
  expect.matches(player:info(), { hosting = true, player = 1 })
  expect.equal(sim:world().players, {})
  player:press("escape")
  sim:wait_for(function() return in_menu(player) end)
end)

scenario("a spectator returns to the menu when the server closes the match", {
  game = "arena", settings = { migration = "off" }, tags = { "local-scenes" },
}, function(sim)
  sim:join("player")
  sim:wait_until_playing()
  local spectator = sim:start("spectator", { link = "wifi" })
  spectator:wait("3 frames")
  spectator:press("v")
  sim:wait_for(function() return #spectator:drawn { view = "draw_pickup" } == 4 end)
  expect.equal(spectator:player(), 0)
  sim.server:leave()
  sim:wait_for(function() return in_menu(spectator) end)
  expect.equal(spectator:info().ending, "closed")
  expect.equal(#spectator:drawn { view = "run_menu" }, 1, "it says why")
end)

scenario("keys and the pointer steer a fighter, unless the chat box has them", {
  game = "arena", tags = { "input-sample" },
}, function(sim)
  local player = sim:join("player", { link = "delay 40ms" })
  wait_until_in_match(sim, player)
  local function body() return sim:world():find("Fighter").Body end
  local start = body().position
  player:point(640, 0)
  player:press("pointer_right")
  player:key_down("d")
  sim:wait("500 ms")
  expect.near(body().heading, math.pi / 2)
  expect.at_least(body().position.x, start.x + 1)
  expect.equal(body().position.y, start.y)
  expect.count(sim:world():all("Shot"), { Shot = { kind = "rocket" } }, 1)

  player:press("enter")
  sim:wait("500 ms")
  local stopped = body().position
  sim:wait("500 ms")
  expect.equal(body().position, stopped)
end)

scenario("what is typed in the chat box reaches everyone", {
  game = "arena", tags = { "containers", "commands-once" },
}, function(sim)
  local writer = sim:join("writer", { link = "terrible" })
  local reader = sim:join("reader", { link = "mobile", spectator = true })
  sim:wait_until_playing()
  for line = 1, 8 do
    writer:press("enter")
    writer:wait("1 frame")
    writer:type("grüße 100% №" .. line)
    writer:press("enter")
    writer:wait("1 frame")
  end
  sim:settle()
  local lines = reader:drawn { view = "draw_chat" }
  expect.equal(#lines, 6)
  expect.equal(lines[1].text, "Player 1: grüße 100% №3")
  expect.equal(lines[6].text, "Player 1: grüße 100% №8")
end)

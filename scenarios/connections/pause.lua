-- Stopping a match, and all that can happen until it goes on.

local function expect_stopped(sim, machine, cause, player)
  expect.matches(machine:info(), {
    paused = cause, paused_by = player, confirmed_tick = sim:tick(), predicted_tick = sim:tick(),
  })
  expect.equal(machine:presented().hash, sim:world().hash)
end

local function start(sim)
  local ann = sim:join("ann", { link = "delay 90ms 10ms loss 5%" })
  sim:wait_until_playing()
  local bob = sim:join("bob", { link = "delay 20ms" })
  sim:wait_until_playing()
  ann:bot()
  bob:bot()
  sim:wait("500 ms")
  return ann, bob
end

scenario("a player pauses for longer than any timeout, and another resumes", {
  game = "orchard", tags = { "pause-same-tick", "pause-resume", "pause-permission" },
}, function(sim)
  local ann, bob = start(sim)
  ann:command("Shake")
  ann:press("p")
  sim:settle()
  for _, machine in ipairs { ann, bob } do
    expect_stopped(sim, machine, "player", 1)
    expect.contains(machine:drawn(), { text = "Paused by player 1" })
  end
  local tick, jumps = sim:tick(), ann:info().clock_jumps
  bob:command("Shake")
  sim:wait("35 s")
  expect.equal(sim:tick(), tick)

  bob:press("p")
  sim:wait("2 s", function()
    expect.at_most(ann:info().predicted_tick - tick, 4, "ticks in one frame")
    tick = ann:info().predicted_tick
  end)
  expect.equal(sim:world().Tree.shakes, 2)
  expect.matches(ann:info(), { paused = false, reconnects = 0, clock_jumps = jumps })
end)

scenario("match code waits for a player who was dropped", {
  game = "orchard", tags = { "pause-same-tick", "pause-roster" }, server = { timeout = "1 s" },
}, function(sim)
  local ann, bob = start(sim)
  ann.link:partition()
  sim:wait("3 s")
  expect_stopped(sim, bob, "match", 0)
  ann.link:repair()
  sim:wait_for(function() return #sim:world().players == 2 end)
  expect.falsy(sim.server:info().paused)
end)

scenario("players come and go, and code is reloaded, while the host has paused", {
  game = "heist", tags = { "pause-roster", "hot-reload" }, server = { timeout = "1 s" },
}, function(sim)
  local ann, bob = start(sim)
  sim.server:pause()
  local late = sim:join("late", { link = "delay 30ms" })
  local watcher = sim:join("watcher", { spectator = true })
  bob:crash()
  sim:hot_reload { settings = { version = 2 } }
  sim:wait("2 s")
  bob:restart()
  bob:hot_reload { settings = { version = 2 } }
  bob:rejoin()
  sim:settle()
  for _, machine in ipairs { ann, bob, late, watcher } do
    expect_stopped(sim, machine, "host", 0)
  end
  expect.equal({ late:info().state, watcher:info().state }, { "loading", "playing" })
  expect.equal(sim:world().players, { 1, 2 })

  sim.server:resume()
  sim:wait("500 ms", function() expect.contains(sim:world().players, 2, "bob never leaves") end)
  sim:settle()
  expect.equal(sim:world().players, { 1, 2, 3 })
  expect.equal(late:info().version, 2)
end)

scenario("the pause of a host ends when the players elect another", {
  game = "arena", tags = { "pause-roster", "host-migration" }, server = { timeout = "1 s" },
}, function(sim)
  local ann = start(sim)
  sim.server:pause()
  sim:settle()
  local tick = sim:tick()
  sim.server:crash()
  sim:wait_for(function() return ann:info().confirmed_tick > tick end)
  expect.matches(ann:info(), { epoch = 1, paused = false })
end)

for _, game in ipairs { "tug", "caravans" } do
  scenario(("a pause of %s ends after its timeout"):format(game), {
    game = game, players = 2, tags = { "pause-same-tick", "pause-resume" },
  }, function(sim)
    local ann = sim:join("ann", { link = "delay 50ms" })
    sim:join("bob"):bot()
    sim:wait_until_playing()
    sim.server:pause { timeout = "2 s" }
    sim:settle()
    expect_stopped(sim, ann, "host", 0)
    sim:wait("2 s")
    expect.reached("match-resumed")
  end)
end

-- Machines that freeze, are cut off, or compute a wrong world.
local Stage = require "../_stage"

-- The machine is close behind the server again, and what it sends has effect.
local function expect_recovered(sim, client)
  sim:wait_for(function()
    local info = client:info()
    return info.state == "playing" and sim:tick() - info.confirmed_tick < 20
  end, "10 s", client.name .. " to catch up")
  sim:wait("1 s")
  client:command("Say", { text = client.name .. " is back" })
  sim:settle()
  expect.contains(client:confirmed().Chat.lines, { text = client.name .. " is back" })
  expect.equal(client:info().desyncs, 0)
end

local function start_fight(sim)
  local ann = sim:join("ann", { link = "delay 50ms 10ms loss 2%" })
  local bob = sim:join("bob", { link = "wifi" })
  sim:wait_until_playing()
  ann:bot()
  bob:bot()
  sim:wait("1 s")
  return ann, bob
end

scenario("a desync is reported and repaired, and the client plays on", {
  game = "puppets", tags = { "desync-repair", "hash-equality" },
}, function(sim)
  local stage = Stage.open(sim)
  local player = stage.slow:player()
  stage:desync_and_repair()
  local repaired = stage.slow:info()
  expect.matches(repaired, { state = "playing", player = player, desyncs = 1, worlds_received = 2 })
  expect.equal(stage.slow:presented().Stage.steps, { 0, 0, 0, 0 })

  stage.slow:input { step = 1 }
  sim:wait("2 s")
  expect.at_least(stage.fast:confirmed().Stage.steps[player], 60)
  expect.equal(stage.slow:info().desyncs, 1)
  expect.equal(stage.fast:info().desyncs, 0)
end)

scenario("a second desync is reported too, though most packets are lost", {
  game = "puppets", tags = { "desync-repair" },
}, function(sim)
  local stage = Stage.open(sim)
  stage.slow.link:set("delay 100ms loss 55%")
  stage:desync_and_repair()
  stage:desync_and_repair()
  expect.matches(stage.slow:info(), { state = "playing", desyncs = 2 })
  expect.equal(stage.slow:presented().Stage.steps, { 0, 0, 0, 0 })
end)

-- Within the prediction window, well beyond it, and so long that the server drops the player.
for _, duration in ipairs { "500 ms", "8 s", "20 s" } do
  scenario("a client recovers from a stall of " .. duration, {
    game = "arena", tags = { "stall-recovery", "field-fault" },
  }, function(sim)
    local ann, bob = start_fight(sim)
    ann:stall(duration)
    sim:wait(duration)
    expect_recovered(sim, ann)
    expect.equal(#sim:world().players, 2)
    expect.equal(bob:info().worlds_received, 1)
  end)
end

for _, duration in ipairs { "500 ms", "15 s" } do
  scenario("all recover from a server's stall of " .. duration, {
    game = "arena", settings = { migration = "off" },
    tags = { "stall-recovery", "prediction-window" },
  }, function(sim)
    local ann, bob = start_fight(sim)
    sim.server:stall(duration)
    sim:wait(duration)
    expect.at_most(ann:info().predicted_tick - ann:info().confirmed_tick, ann:info().window_ticks)
    expect_recovered(sim, ann)
    expect_recovered(sim, bob)
    expect.equal(#sim:world().players, 2)
  end)
end

for _, direction in ipairs { "up", "down", "link" } do
  scenario("a client recovers from 6 s of partition: " .. direction, {
    game = "arena", tags = { "stall-recovery", "loss-tolerance" },
  }, function(sim)
    local ann = start_fight(sim)
    ann[direction]:partition()
    ann:command("Say", { text = "anyone there?" })
    sim:wait("6 s")
    ann[direction]:repair()
    expect_recovered(sim, ann)
    expect.count(sim:world().Chat.lines, { text = "anyone there?" }, 1)
  end)
end

-- Trading responsiveness for shorter rollbacks.
local STEADY = { frame_rate = 60, steady = true, drift = 0 }

local function join(sim, name, link)
  return sim:join(name, { link = link, frame_rate = 60, steady = true, drift = 0 })
end

-- The manual's table: a delay, and how many ticks each of the other player's moves then rolls back.
local DEPTHS = { { 0, 9 }, { 2, 7 }, { 4, 5 }, { 6, 3 }, { 8, 1 }, { 10, 0 } }

scenario("each tick of delay makes rollbacks a tick shorter, until there are none", {
  game = "pong", tags = { "input-delay" }, server = STEADY,
}, function(sim)
  local ann, bob = join(sim, "ann", "delay 50ms"), join(sim, "bob", "delay 50ms")
  sim:wait_until_playing()
  local move = 1
  for _, row in ipairs(DEPTHS) do
    ann:input_delay { ticks = row[1] }
    sim:wait("1 s")
    local before = ann:info()
    for _ = 1, 10 do
      move = -move
      bob:input { move = move }
      sim:wait("200 ms")
    end
    local after = ann:info()
    expect.equal(after.input_delay_ticks, row[1])
    expect.equal(after.rollbacks - before.rollbacks, row[2] > 0 and 10 or 0)
    expect.equal(after.ticks_undone - before.ticks_undone, 10 * row[2])
  end
end)

scenario("an automatic delay follows latency up and down, and ignores jitter", {
  game = "pong", tags = { "automatic-delay" },
}, function(sim)
  local ann = sim:join("ann", { link = "delay 20ms", frame_rate = 60 })
  ann:input_delay { max_ticks = 30 }
  sim:wait_until_playing()
  local delay = ann:info().input_delay_ticks
  local function count_turns(link, duration)
    local ups, downs = 0, 0
    ann.link:set(link)
    sim:wait(duration, function()
      local now = ann:info().input_delay_ticks
      ups, downs, delay = ups + math.max(now - delay, 0), downs + math.max(delay - now, 0), now
    end)
    return ups, downs
  end

  expect.equal(select(2, count_turns("delay 100ms 15ms loss 1%", "5 s")), 0)
  expect.near(delay, 17, 3)
  local ups, downs = count_turns("delay 100ms 15ms loss 1%", "15 s")
  expect.at_most(ups + downs, 2)
  expect.equal(count_turns("delay 20ms", "8 s"), 0)
  expect.near(delay, 5, 2)
end)

scenario("a cap on prediction holds while the link is cut, and no step is lost", {
  game = "orchard", tags = { "prediction-cap", "input-delay" },
}, function(sim)
  local ann = join(sim, "ann", "delay 80ms")
  ann:input_delay { max_prediction = 3 }
  sim:wait_until_playing()
  sim:wait("1 s")
  expect.near(ann:info().input_delay_ticks, 8, 2)
  ann.down:hold()
  ann:input { move = 1 }
  sim:wait("30 ticks")
  ann:input { move = 0 }
  expect.equal(ann:info().predicted_tick - ann:info().confirmed_tick, 3)
  ann.down:release()
  sim:settle()
  expect.near(sim:world():find("Picker").Picker.steps, 30, 1)
end)

scenario("the player of a host picks a delay from the game's menu", {
  game = "orchard", tags = { "input-delay" }, server = { plays = true },
}, function(sim)
  sim:wait_until_playing()
  sim.server:press("f")
  sim:wait("500 ms")
  expect.contains(sim.server:drawn(), { text = "Delay 3" })
  sim.server:command("Shake")
  local sent = sim.server:info().predicted_tick
  sim:wait_for(function() return sim.server:predicted().Tree.shakes == 1 end)
  expect.near(sim.server:info().predicted_tick - sent, 4.5, 1)
end)

scenario("a lockstep game with a delay runs at a steady pace over a jittery link", {
  game = "caravans", tags = { "input-delay", "lockstep-waits" }, server = STEADY,
}, function(sim)
  local ann = join(sim, "ann", "delay 60ms 50ms")
  ann:input_delay { ticks = 20 }
  sim:wait_until_playing()
  sim:wait("1 s")
  local tick = ann:info().confirmed_tick
  for _ = 1, 60 do
    ann:wait("1 frames")
    expect.at_most(ann:info().confirmed_tick - tick, 2)
    tick = ann:info().confirmed_tick
  end
  expect.matches(ann:info(), { input_delay_ticks = 20, rollbacks = 0 })
end)

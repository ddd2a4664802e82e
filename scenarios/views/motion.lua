-- Where views see things: between ticks, after a correction, and in the confirmed world.
local Stage = require "../_stage"

local function x_in(view, machine, name)
  return machine:drawn { view = view, text = name }[1].position.x
end

-- Calls back after each of the machine's next frames.
local function each_frame(machine, frames, callback)
  for _ = 1, frames do
    machine:wait("1 frame")
    callback()
  end
end

scenario("views see motion between the last two ticks, and a read by handle sees the last", {
  game = "puppets", tags = { "view-blend", "view-world-get" },
}, function(sim)
  local stage = Stage.open(sim, 144)
  stage:set_up("spawn hero, +1 walk hero 1")
  sim:wait("2 s")
  local slow = stage.slow
  local latest = x_in("predicted", slow, "hero")
  each_frame(slow, 50, function()
    local x, ticked = x_in("predicted", slow, "hero"), stage:puppet("hero").Body.position.x
    expect.near(x - latest, 60 / 144, 0.1)
    expect.near(x, ticked - 0.5, 0.501)
    expect.equal(x_in("unblended", slow, "hero"), ticked)
    latest = x
  end)
end)

for _, frame_rate in ipairs { 30, 144 } do
  scenario(("a correction fades in with time at %d frames a second"):format(frame_rate), {
    game = "puppets", tags = { "correction-smoothing" },
  }, function(sim)
    local stage = Stage.open(sim, frame_rate)
    stage:set_up("spawn hero")
    stage:begin_mispredicting { real = "shove hero 100" }
    stage:wait_for_correction()
    expect.equal(stage:puppet("hero").Body.position.x, 100)
    expect.equal(x_in("unblended", stage.slow, "hero"), 100)

    local offset, since = 100 - x_in("predicted", stage.slow, "hero"), sim:now()
    expect.at_least(offset, 99 * math.exp(-1 / frame_rate / 0.1), "one frame's decay at most")
    each_frame(stage.slow, frame_rate // 2, function()
      local expected = offset * math.exp((since - sim:now()) / 0.1)
      expect.near(100 - x_in("predicted", stage.slow, "hero"), expected, 1)
    end)
    expect.reached("rollback")
  end)
end

scenario("a snap clears what is left of a correction", {
  game = "puppets", tags = { "correction-smoothing", "view-blend" },
}, function(sim)
  local stage = Stage.open(sim, 144)
  stage:set_up("spawn hero")
  stage:begin_mispredicting { real = "shove hero 100, +24 jump hero 100" }
  stage:wait_for_correction()
  sim:wait_for(function()
    if stage:puppet("hero").Body.position.x == 200 then
      return true
    end
    expect.at_most(x_in("predicted", stage.slow, "hero"), 95)
  end)
  expect.equal(x_in("predicted", stage.slow, "hero"), 200)
end)

scenario("a handle's new holder isn't blended from the old one", {
  game = "puppets", tags = { "view-blend", "correction-smoothing" },
}, function(sim)
  local stage = Stage.open(sim, 144)
  stage:begin_mispredicting {
    predicted = "spawn rocket, +1 shove rocket 100", real = "spawn bullet",
  }
  stage:wait_for_puppet("bullet")
  expect.equal(x_in("predicted", stage.slow, "bullet"), 0)
  expect.reached("handle-reused")
end)

scenario("verified motion is blended between confirmed ticks, and stops at the newest", {
  game = "puppets", tags = { "verified-interpolation" },
}, function(sim)
  local stage = Stage.open(sim, 144)
  stage:set_up("spawn hero, +1 walk hero 1")
  local slow = stage.slow
  local function confirmed_x() return stage:puppet("hero", slow:confirmed()).Body.position.x end
  local latest, between = 0, 0
  each_frame(slow, 50, function()
    local x = x_in("verified", slow, "hero")
    expect.at_least(x, latest)
    expect.at_most(x, confirmed_x())
    latest, between = x, between + (x % 1 == 0 and 0 or 1)
  end)
  expect.at_least(between, 20)

  slow.down:hold()
  sim:wait("300 ms")
  expect.equal(x_in("verified", slow, "hero"), confirmed_x())
  slow.down:release()
end)

scenario("verified values snap, and aren't smoothed", {
  game = "puppets", tags = { "verified-interpolation" },
}, function(sim)
  local stage = Stage.open(sim, 144)
  stage:set_up("spawn hero")
  stage:begin_mispredicting { predicted = "shove hero -50", real = "jump hero 100, set hero 9" }
  sim:wait("1 s", function()
    local shape = stage.slow:drawn { view = "verified" }[1]
    local jumped = shape.position.x ~= 0
    expect.equal({ shape.position.x, shape.size }, jumped and { 100, 9 } or { 0, 0 })
  end)
  expect.equal(x_in("verified", stage.slow, "hero"), 100)
end)

scenario("arena's shadows and camera stay with the fighters as they are drawn", {
  game = "arena", tags = { "view-queries", "ownership-filter" },
}, function(sim)
  local player = sim:join("player", { link = "delay 80ms", frame_rate = 144 })
  local rival = sim:join("rival", { link = "delay 20ms" })
  sim:wait_until_playing()
  sim:settle()
  player:bot { input = { fire = "none" } }
  rival:bot { input = { fire = "none" } }
  each_frame(player, 200, function()
    local own = player:drawn { view = "draw_own_fighter" }[1].position
    local shadows = player:drawn { view = "draw_shadows" }
    expect.equal(#shadows, 2)
    expect.contains(shadows, { position = own })
    expect.contains(shadows, { position = player:drawn { view = "draw_enemy" }[1].position })
    expect.matches(player:camera().position, { x = own.x, y = own.y })
  end)
  expect.reached("rollback")
end)

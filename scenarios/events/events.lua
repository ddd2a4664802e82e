-- How local code receives the match's events while ticks are predicted, undone and run again.
local arena = require "../_arena"
local Stage = require "../_stage"

local function open_with_bell_ringers(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn ann, spawn bob")
  return stage
end

scenario("an event is heard once, though its tick is run again", {
  game = "puppets", tags = { "heard-once" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage:mispredict { predicted = "ring ann 1", real = "ring ann 1" }
  expect.equal(stage:new_lines(), { "Bell ann" })
  expect.reached("rollback")
end)

scenario("two events alike in one tick are two", {
  game = "puppets", tags = { "heard-once" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage:begin_mispredicting {
    predicted = "ring ann, ring ann", real = "ring ann, ring ann, ring ann",
  }
  sim:wait("150 ms")
  expect.equal(stage:new_lines(), { "Bell ann", "Bell ann" })
  stage:finish()
  expect.equal(stage:new_lines(), { "Bell ann" })
  expect.reached("rollback")
end)

local corrections = { tick = "+1 ring ann 1", field = "ring ann 2", target = "ring bob 1" }
for difference, real in pairs(corrections) do
  scenario("an event with another " .. difference .. " is another event, and is heard late", {
    game = "puppets", tags = { "heard-once", "field-fault" },
  }, function(sim)
    local stage = open_with_bell_ringers(sim)
    stage:begin_mispredicting { predicted = "ring ann 1", real = real }
    sim:wait("150 ms")
    expect.equal(stage:new_lines(), { "Bell ann" })
    stage:wait_for_correction()
    expect.equal(#stage:new_lines(), 1)
    stage:finish()
    expect.equal(stage:new_lines(), {})
    expect.reached("rollback")
  end)
end

scenario("an event for a handle's next holder is another event", {
  game = "puppets", tags = { "heard-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:mispredict { predicted = "spawn ann, +1 ring ann", real = "spawn bob, +1 ring bob" }
  local received = stage:new_lines()
  expect.count(received, "Bell ann", 1)
  expect.count(received, "Bell bob", 1)
  expect.reached("handle-reused")
end)

scenario("a handler gets components as the event's match handlers left them", {
  game = "puppets", tags = { "event-snapshot" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  -- Bell's match handler adds 1, and the Echo that it triggers adds 10 more.
  stage:mispredict {
    real = "set ann 100, ring ann, +1 set ann 500, set bob 200, ring bob, +2 destroy bob",
  }
  expect.equal(stage:note("Bell ann").value, 101)
  expect.equal(stage:note("Bell ann", "verified").value, 101)
  expect.matches(stage:puppet("ann"), { Puppet = { value = 500 }, Paint = { coats = 2 } })

  expect.equal(stage:note("Bell bob").value, 201)
  expect.equal(stage:note("Destroyed bob").value, 211)
  expect.equal(stage:note("Forgotten bob").coats, 2)
  expect.reached("rollback")
end)

scenario("a verified handler hears the server's events alone, once they are confirmed", {
  game = "puppets", tags = { "verified-events" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage:begin_mispredicting {
    predicted = "ring ann, ring ann, spawn ghost, +1 ring ghost",
    real = "ring bob, ring ann, +4 spawn hero, +8 ring bob, +12 destroy ann",
  }
  stage:wait_for_correction()
  expect.equal(stage:new_lines("verified"), {})

  local rung
  sim:wait_for(function()
    rung = stage.slow:journal { handler = "bell_verified" }[1]
    expect.equal(rung ~= nil, stage:puppet("bob", stage.slow:confirmed()).Puppet.value > 0)
    return rung
  end)
  stage:finish()
  expect.equal(stage:new_lines("verified"), {
    "Bell bob", "Bell ann", "Shown hero", "Bell bob", "Hidden ann",
  })
  expect.reached("rollback")
end)

scenario("a verified handler hears every event in order on a terrible link", {
  game = "puppets", tags = { "verified-events", "effect-retracted" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage.slow.link:set("terrible")
  for pitch = 1, 20 do
    stage:begin(("ring ann %d"):format(pitch))
    sim:wait("100 ms")
  end
  stage:finish()

  local rung = stage.slow:journal { handler = "bell_verified" }
  expect.equal(#rung, 20)
  for pitch, entry in ipairs(rung) do
    expect.equal(entry.fields.pitch, pitch)
  end
  expect.count(stage.slow:journal(), { fate = "confirmed" }, 20)
end)

scenario("ticks that a whole world skips give one notice in place of their events", {
  game = "puppets", tags = { "verified-events" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage:desync_and_repair(function() stage:begin("ring ann, +1 ring ann") end)
  expect.equal(stage:new_lines("verified"), { "Gap in ticks" })

  local gap = stage.slow:journal("Gap")[1].fields
  local missed = stage.fast:journal { handler = "bell_verified" }
  expect.at_most(gap.first_tick, missed[1].tick)
  expect.at_least(gap.last_tick, missed[2].tick)
  stage:begin("ring bob")
  stage:finish()
  expect.equal(stage:new_lines("verified"), { "Bell bob" })
end)

scenario("each predicted event is confirmed or retracted, within the window", {
  game = "puppets", tags = { "effect-retracted" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage:begin_mispredicting {
    predicted = "ring ann 1, ring ann 2", real = "ring ann 1, ring ann 3",
  }
  sim:wait("150 ms")
  expect.equal(stage:new_lines("fate"), { "heard 1", "heard 2" })

  sim:wait(stage.slow:info().window_ticks .. " ticks")
  local fates = stage:new_lines("fate")
  expect.in_order(fates, "heard 3", "confirmed 3")
  table.sort(fates)
  expect.equal(fates, { "confirmed 1", "confirmed 3", "heard 3", "retracted 2" })
  sim:wait("2 s")
  expect.equal(stage:new_lines("fate"), {})
  expect.reached("rollback")
end)

scenario("the fate of an event whose tick falls in a gap is unknown", {
  game = "puppets", tags = { "effect-retracted" },
}, function(sim)
  local stage = open_with_bell_ringers(sim)
  stage:begin_mispredicting { predicted = "ring ann 1", real = "ring ann 1" }
  stage:desync_and_repair()
  expect.equal(stage:new_lines("fate"), { "heard 1", "unknown 1" })
end)

scenario("arena shows a hit at once, and a death only when it is confirmed", {
  game = "arena", tags = { "verified-events", "heard-once" },
}, function(sim)
  local hunter = sim:join("hunter", { link = "delay 150ms" })
  local prey = sim:join("prey")
  sim:wait_until_playing()
  local target = arena.open_fire(sim, hunter, prey, "bullet")

  sim:wait_for(function() return hunter:journal { "Hit", target }[1] end)
  expect.equal(hunter:confirmed():get(target).Fighter.health, 100)
  expect.equal(#hunter:drawn { view = "draw_flash" }, 1)
  local bars = hunter:drawn { view = "draw_health", entity = target }
  expect.near({ bars[1].extent.x, bars[2].extent.x }, { 2, 1.6 })
  hunter:wait("1 frame")
  expect.equal(#hunter:local_world():all("Spark"), 6)

  sim:wait_for(function() return not hunter:confirmed():get(target) end)
  expect.equal(hunter:drawn { view = "draw_epitaph" }, {})
  hunter:wait("2 frames")
  expect.contains(hunter:drawn(), { text = ("Player %d died"):format(prey:player()) })
  expect.count(hunter:journal(), { "Hit", target }, 5)
  expect.count(hunter:journal(), { "Killed", target }, 1)
end)

-- What becomes of an entity and its local fields when a replay hands its handle out again.
local Stage = require "../_stage"

scenario("a mispredicted rocket hands its handle to a bullet", {
  game = "arena", tags = { "handle-reuse-other-entity", "frame-order" },
}, function(sim)
  local slow = sim:join("slow", { link = "delay 100ms" })
  local fast = sim:join("fast", { link = "delay 10ms 2ms loss 1%" })
  sim:wait_until_playing()
  fast:input { fire = "bullet" }
  slow:input { fire = "rocket" }
  local rocket = sim:wait_for(function()
    return slow:presented():find("Shot", { kind = "rocket" })
  end)
  sim:settle()
  local bullet = slow:confirmed():at(rocket.handle)
  expect.equal(bullet.Shot.kind, "bullet")
  expect.in_order(slow:journal(),
    { "Hidden", rocket }, { "Shown", bullet }, { "Forgotten", rocket })
  expect.reached("handle-reused")
end)

scenario("a spawn that is replayed alike is the same entity", {
  game = "puppets", tags = { "handle-reuse-same-spawn", "shown-coalesces", "heard-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:begin_mispredicting { predicted = "spawn hero 5", real = "spawn hero 5" }
  local predicted = stage:wait_for_puppet("hero")
  expect.equal(stage:new_lines(), { "Spawned hero", "Shown hero" })

  stage:wait_for_correction()
  stage:finish()
  expect.equal(stage:puppet("hero"), predicted)
  expect.equal(stage:puppet("hero").Paint.coats, 1)
  expect.equal(stage:new_lines(), {})
  expect.reached("same-spawn-replayed")
end)

scenario("a handle's new holder starts from the defaults", {
  game = "puppets", tags = { "handle-reuse-other-entity" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:begin_mispredicting {
    predicted = "spawn rocket 1, +4 ring rocket", real = "spawn bullet 2",
  }
  local rocket = stage:wait_for_puppet("rocket")
  stage:finish()

  expect.equal(stage:puppet("bullet").handle, rocket.handle)
  expect.equal(stage:new_lines(), {
    "Spawned rocket", "Shown rocket", "Bell rocket",
    "Spawned bullet", "Hidden rocket", "Shown bullet", "Forgotten rocket",
  })
  expect.matches(stage:note("Shown bullet"), { value = 2, coats = 0, gloss = 7 })
  expect.matches(stage:note("Forgotten rocket"), { coats = 2 })
  expect.matches(stage:puppet("bullet").Paint, { name = "bullet", coats = 1 })
  expect.reached("handle-reused")
end)

scenario("a handle's first holder isn't forgotten if nothing was written for it", {
  game = "puppets", tags = { "handle-reuse-other-entity", "forgotten-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:mispredict { predicted = "spawn_plain rocket", real = "spawn bullet" }
  expect.equal(stage:new_lines(), {
    "Spawned rocket", "Shown rocket", "Spawned bullet", "Hidden rocket", "Shown bullet",
  })
  expect.reached("handle-reused")
end)

for difference, real in pairs { ["value"] = "spawn hero 6", ["tick"] = "+1 spawn hero 5" } do
  scenario("a spawn that is replayed with another " .. difference .. " is another entity", {
    game = "puppets", tags = { "handle-reuse-other-values" },
  }, function(sim)
    local stage = Stage.open(sim)
    stage:begin_mispredicting { predicted = "spawn hero 5", real = real }
    local predicted = stage:wait_for_puppet("hero")
    stage:new_lines()
    stage:finish()

    expect.equal(stage:puppet("hero").handle, predicted.handle)
    expect.not_equal(stage:puppet("hero"), predicted)
    expect.equal(stage:new_lines(),
      { "Spawned hero", "Hidden hero", "Shown hero", "Forgotten hero" })
    expect.equal(stage:note("Shown hero").coats, 0)
    expect.reached("handle-reused")
  end)
end

scenario("one frame runs events, Hidden, Shown, Forgotten, views and local events in turn", {
  game = "puppets", tags = { "frame-order" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn first, spawn second")
  stage:begin_mispredicting {
    predicted = "spawn rocket", real = "spawn bullet, +1 ring second, +2 ring first",
  }
  stage:wait_for_puppet("rocket")
  stage:new_lines()
  stage:finish()

  expect.equal(stage:new_lines("predicted late"), {
    "Spawned bullet", "Bell second", "Bell first", "Hidden rocket", "Shown bullet",
    "Forgotten rocket", "view bullet", "Applause bullet",
  })
  expect.equal(stage:note("Applause bullet", "late").frame, stage:note("Spawned bullet").frame)
  expect.reached("handle-reused")
end)

scenario("what a handler writes for an entity that is gone is forgotten before the views", {
  game = "puppets", tags = { "frame-order", "event-snapshot", "forgotten-once" },
}, function(sim)
  local stage = Stage.open(sim)
  -- The mayfly's whole life is confirmed by the time that `slow` first learns of it.
  stage.slow.down:hold()
  stage:begin("spawn mayfly, +1 ring mayfly, +2 destroy mayfly, spawn witness")
  sim:wait("600 ms")
  stage.slow.down:release()
  stage:finish()

  expect.equal(stage:new_lines("predicted late"), {
    "Spawned mayfly", "Bell mayfly", "Destroyed mayfly", "Spawned witness", "Shown witness",
    "Forgotten mayfly", "view witness", "Applause witness",
  })
  expect.equal(stage:note("Forgotten mayfly").frame, stage:note("Bell mayfly").frame)
  expect.reached("rollback")
end)

scenario("a command aimed at a mispredicted entity misses its handle's real holder", {
  game = "puppets", tags = { "stale-handle" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:begin_mispredicting { predicted = "spawn rocket", real = "spawn bullet" }
  local rocket = stage:wait_for_puppet("rocket")
  stage.slow:command("Poke", { target = rocket })
  stage:finish()
  expect.equal(sim:world():at(rocket.handle).Puppet, { name = "bullet", value = 0 })
  expect.reached("poked-nothing")
  expect.reached("handle-reused")

  stage.slow:command("Poke", { target = stage:puppet("bullet") })
  sim:settle()
  expect.equal(sim:world():at(rocket.handle).Puppet.value, 100)
end)

scenario("a command that outlives its target misses the slot's next holder", {
  game = "puppets", tags = { "stale-handle", "field-fault" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn old")
  local old = stage:puppet("old")
  stage.slow:command("Poke", { target = old })
  stage:set_up("destroy old, +1 spawn heir")

  local heir = stage:puppet("heir", sim:world())
  expect.equal(heir.slot, old.slot)
  expect.equal(sim:world():at(old.handle), nil)
  expect.equal(heir.Puppet.value, 0)
  expect.reached("poked-nothing")
end)

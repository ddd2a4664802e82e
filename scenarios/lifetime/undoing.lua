-- Spawns, destroys and removals that a client predicts and the server then takes back.
local Stage = require "../_stage"

scenario("a confirmed entity comes back from a mispredicted destroy with its local fields", {
  game = "puppets", tags = { "undone-destroy", "shown-on-availability" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  local hero = stage:puppet("hero")
  stage:mispredict { predicted = "destroy hero" }

  expect.equal(stage:new_lines(), { "Destroyed hero", "Hidden hero", "Shown hero" })
  expect.equal(stage:puppet("hero"), hero)
  expect.equal(stage:note("Shown hero").coats, 1)
  expect.reached("destroy-undone")
end)

scenario("an unconfirmed entity comes back from a mispredicted destroy with fresh fields", {
  game = "puppets", tags = { "undone-destroy" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:begin_mispredicting { predicted = "spawn hero, +6 destroy hero", real = "spawn hero" }
  local hero = stage:wait_for_puppet("hero")
  stage:finish()

  expect.equal(stage:new_lines(), {
    "Spawned hero", "Shown hero", "Destroyed hero", "Hidden hero", "Forgotten hero", "Shown hero",
  })
  expect.equal(stage:puppet("hero"), hero)
  expect.equal(stage:note("Shown hero").coats, 0)
  expect.reached("rollback")
end)

scenario("local fields outlast a predicted destroy until it is confirmed", {
  game = "puppets", tags = { "undone-destroy", "forgotten-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  stage:begin_mispredicting { predicted = "destroy hero", real = "destroy hero" }
  stage:wait_for_correction()
  expect.equal(stage:new_lines(), { "Destroyed hero", "Hidden hero" })
  expect.equal(stage:puppet("hero", stage.slow:confirmed()).Paint.coats, 1)

  stage:finish()
  expect.equal(stage:new_lines(), { "Forgotten hero" })
  expect.reached("rollback")
end)

scenario("a spawn that never happened leaves nothing", {
  game = "puppets", tags = { "undone-spawn" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:begin_mispredicting { predicted = "spawn ghost" }
  local ghost = stage:wait_for_puppet("ghost")
  stage:finish()
  expect.equal(stage:new_lines(),
    { "Spawned ghost", "Shown ghost", "Hidden ghost", "Forgotten ghost" })
  expect.equal(stage.slow:presented():all(), {})
  expect.reached("spawn-undone")

  -- Not even a used-up generation is left.
  stage:set_up("spawn next")
  expect.equal(stage:puppet("next").handle, ghost.handle)
  expect.equal(stage:note("Shown next").coats, 0)
end)

scenario("losing a component forgets its local fields and no others", {
  game = "puppets", tags = { "component-loss" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero, +1 dress hero")
  stage:begin_mispredicting { predicted = "undress hero", real = "undress hero" }
  stage:wait_for_correction()
  expect.equal(stage:new_lines(), { "Hidden costume" }, "the confirmed world still has it")

  stage:finish()
  expect.equal(stage:new_lines(), { "Forgotten sequins" })
  expect.equal(stage:puppet("hero").Paint.coats, 1)
  stage:set_up("dress hero")
  expect.equal(stage:note("Shown costume").coats, 0)
  expect.reached("rollback")
end)

scenario("a mispredicted removal keeps the component's local fields", {
  game = "puppets", tags = { "component-loss" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero, +1 dress hero")
  stage:mispredict { predicted = "undress hero" }
  expect.equal(stage:new_lines(), { "Hidden costume", "Shown costume" })
  expect.equal(stage:note("Shown costume").coats, 1)
  expect.reached("rollback")
end)

scenario("a mispredicted addition forgets the component's local fields", {
  game = "puppets", tags = { "component-loss" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  stage:mispredict { predicted = "dress hero" }
  expect.equal(stage:new_lines(), { "Shown costume", "Hidden costume", "Forgotten sequins" })
  expect.equal(stage:puppet("hero").Paint.coats, 1)
  expect.reached("rollback")
end)

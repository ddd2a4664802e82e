-- When Shown and Hidden run, and when Spawned and Destroyed don't.
local Stage = require "../_stage"

scenario("Shown and Hidden follow each handler's own query", {
  game = "puppets", tags = { "shown-on-availability" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:mispredict { predicted = "spawn hero", real = "spawn hero" }
  expect.equal(stage:new_lines(), { "Spawned hero", "Shown hero" })
  stage:mispredict { real = "dress hero" }
  expect.equal(stage:new_lines(), { "Shown costume" })
  stage:mispredict { real = "+4 undress hero" }
  expect.equal(stage:new_lines(), { "Hidden costume", "Forgotten sequins" })
  expect.reached("rollback")
end)

scenario("Hidden reads the values that were last presented", {
  game = "puppets", tags = { "shown-on-availability" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero 1")
  stage:mispredict { predicted = "set hero 2", real = "set hero 3, +1 destroy hero" }
  expect.equal(stage:note("Destroyed hero").value, 3)
  expect.equal(stage:note("Hidden hero").value, 2)
  expect.reached("rollback")
end)

scenario("an entity that no frame saw is neither shown nor hidden", {
  game = "puppets", tags = { "shown-on-availability", "shown-coalesces" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:mispredict { real = "spawn mayfly, +2 destroy mayfly" }
  expect.equal(stage:new_lines(), { "Spawned mayfly", "Destroyed mayfly" })
  expect.reached("rollback")
end)

scenario("only the difference between two frames is heard", {
  game = "puppets", tags = { "shown-coalesces" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  -- A correction replays all three ticks between two frames.
  stage:mispredict { real = "dress hero 1, +1 undress hero, +2 dress hero 2" }
  expect.equal(stage:new_lines(), { "Shown costume" })
  expect.equal(stage:note("Shown costume").value, 2)

  stage:mispredict { real = "undress hero, dress hero 3" }
  expect.equal(stage:new_lines(), {})
  stage:mispredict {}
  expect.equal(stage:new_lines(), {})
  expect.reached("rollback")
end)

scenario("a joiner is shown what is there, and hears of no spawns", {
  game = "puppets", tags = { "spawned-is-genuine", "shown-on-availability" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero, spawn gone, +1 destroy gone")
  local player = sim:join("player", { link = "mobile" })
  local spectator = sim:join("spectator", { link = "mobile", spectator = true })
  sim:wait_until_playing()
  sim:settle()
  expect.equal(Stage.diary(player), { "Shown hero" })
  expect.equal(Stage.diary(spectator), { "Shown hero" })
end)

scenario("a repair makes up no spawns and no destroys", {
  game = "puppets", tags = { "spawned-is-genuine", "desync-repair" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn stays, spawn goes")
  stage:desync_and_repair(function() stage:begin("destroy goes, spawn comes") end)
  expect.equal(stage:new_lines(), { "Hidden goes", "Shown comes", "Forgotten goes" })
  expect.equal(stage:puppet("stays").Paint.coats, 1)
end)

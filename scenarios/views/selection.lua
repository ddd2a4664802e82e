-- Which entities a view runs for, and what it draws. Each view of puppets draws a puppet's name,
-- as high as its value.
local Stage = require "../_stage"

scenario("a verified read has the confirmed value while a predicted one has the guess", {
  game = "puppets", tags = { "verified-read" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero 1, +1 pack hero 4")
  local function values()
    local shapes = stage.slow:drawn { view = "both_ways" }
    return { predicted = shapes[1].size, verified = shapes[2].size }
  end
  local function bag() return stage.slow:drawn { view = "verified_bag" }[1] end
  stage:begin_mispredicting {
    predicted = "set hero 2, pack hero 5", real = "set hero 3, pack hero 6",
  }
  sim:wait("150 ms")
  expect.equal(values(), { predicted = 2, verified = 1 })
  stage:wait_for_correction()
  expect.equal(values(), { predicted = 3, verified = 1 })
  expect.matches(bag(), { text = "last packed: 4", size = 1 })

  stage:finish()
  sim:wait("200 ms")
  expect.equal(values(), { predicted = 3, verified = 3 })
  expect.matches(bag(), { text = "last packed: 6", size = 2 })
end)

scenario("a view of both worlds takes only entities that are in both", {
  game = "puppets", tags = { "verified-needs-both" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero, spawn doomed")
  local play = "destroy doomed, dress hero, +1 spawn newborn"
  stage:begin_mispredicting { predicted = play, real = play }
  stage:wait_for_puppet("newborn")
  expect.equal(stage:drawn("predicted"), { "hero", "newborn" })
  expect.equal(stage:drawn("verified"), { "doomed", "hero" })
  expect.equal(stage:drawn("both_ways"), { "hero", "hero" })
  expect.equal(stage:drawn("undressed"), { "hero" }, "without a verified Costume")

  stage:finish()
  sim:wait("200 ms")
  expect.equal(stage:drawn("verified"), { "hero", "newborn" })
  expect.equal(stage:drawn("undressed"), { "newborn" })
end)

scenario("ownership parts a player's entities from the rest, and can be handed on", {
  game = "puppets", tags = { "ownership-filter" },
}, function(sim)
  local stage = Stage.open(sim)
  local spectator = sim:join("spectator", { spectator = true })
  sim:wait_until_playing()
  local slow, fast = stage.slow:player(), stage.fast:player()
  stage:set_up(("spawn cat, spawn dog, spawn stray, spawn wild, +1 give cat %d, give dog %d, \z
                 give stray 0"):format(slow, fast))
  expect.equal(stage:drawn("mine"), { "cat" })
  expect.equal(stage:drawn("others"), { "dog", "stray", "wild" })
  expect.equal(stage:drawn("mine", stage.fast), { "dog" })
  expect.equal(stage:drawn("mine", spectator), {})
  expect.equal(stage:drawn("others", spectator), { "cat", "dog", "stray", "wild" })

  stage:set_up("give dog " .. slow)
  expect.equal(stage:drawn("mine"), { "cat", "dog" })
  expect.equal(stage:drawn("mine", stage.fast), {})
end)

scenario("each frame leaves a fresh list of shapes, in the order they were drawn", {
  game = "puppets", tags = { "draw-list", "view-runs-when-present" },
}, function(sim)
  local machine = sim:start("machine")
  machine:wait("3 frames")
  local shapes = machine:drawn()
  expect.equal(#shapes, 5, "views of the match are skipped while there is none")
  expect.matches(shapes, {
    { kind = "circle", position = { x = 1, y = 2 }, size = 3, color = 0xff0000ff },
    { kind = "rect", position = { x = 4, y = 5 }, extent = { x = 6, y = 7 }, on_screen = false },
    { kind = "line", position = { x = 8, y = 9 }, extent = { x = 10, y = 11 }, size = 0.5 },
    { kind = "mesh", position = { x = 1, y = 2, z = 3 }, size = 2, triangles = 2 },
    { kind = "text", text = "frame " .. machine:info().frames, size = 14, on_screen = true },
  })

  machine:join()
  sim:wait_until_playing()
  machine:command("Perform", { cues = { { verb = "spawn", name = "hero" } } })
  sim:settle()
  expect.count(machine:drawn(), { view = "backdrop" }, 5)
  expect.count(machine:drawn(), { view = "predicted", entity = sim:world():find("Puppet") }, 1)
end)

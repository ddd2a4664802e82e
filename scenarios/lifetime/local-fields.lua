-- Local fields: when they are created, what they are kept apart from, and when they are forgotten.
local Stage = require "../_stage"

scenario("machines with different local fields have the same match", {
  game = "puppets", tags = { "local-fields-outside-match" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  -- Only `slow` gets this event. The rollback takes back what it did to the match, not the coat.
  stage:mispredict { predicted = "ring hero" }
  local joiner = sim:join("joiner")
  sim:wait_until_playing()
  sim:settle()

  expect.equal(stage:puppet("hero").Puppet.value, 0)
  expect.equal(stage:puppet("hero").Paint.coats, 2)
  expect.equal(stage:puppet("hero", stage.fast:presented()).Paint.coats, 1)
  expect.equal(stage:puppet("hero", joiner:presented()).Paint.coats, 1)
  expect.equal(stage:puppet("hero", sim:world()).Paint, nil)
  local predicted = stage.slow:predicted()
  sim:wait_for(function() return sim:tick() == predicted.tick end)
  expect.equal(sim:world().hash, predicted.hash)
  expect.reached("rollback")
end)

scenario("local fields come to be on the first request to write them", {
  game = "puppets", tags = { "local-fields-lazy", "forgotten-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn_plain read, spawn_plain touched")
  stage:mispredict { real = "spawn_plain corrected" }
  local joiner = sim:join("joiner")
  sim:wait_until_playing()
  expect.matches(stage:note("Shown read"), { coats = 0, gloss = 7 })
  for _, machine in ipairs { stage.slow, joiner } do
    for _, name in ipairs { "read", "touched", "corrected" } do
      expect.equal(stage:puppet(name, machine:presented()).Paint, nil)
    end
  end

  -- The handler of Touch asks for write access, and changes nothing.
  stage:set_up("touch touched")
  expect.matches(stage:puppet("touched").Paint, { coats = 0, gloss = 7 })
  local touched = stage:puppet("touched")
  stage:set_up("destroy read, destroy touched, destroy corrected")
  expect.count(stage.slow:journal(), "Forgotten", 1)
  expect.count(stage.slow:journal(), { "Forgotten", touched }, 1)
end)

scenario("each set of local fields is forgotten once, with its own values", {
  game = "puppets", tags = { "forgotten-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero 5, spawn_plain bystander, +1 dress hero")
  local play = "destroy hero, destroy bystander"
  stage:mispredict { predicted = play, real = "+3 " .. play }
  stage.slow:leave()
  sim:wait("200 ms")

  local journal = stage.slow:journal()
  expect.count(journal, { handler = "paint_forgotten" }, 1)
  expect.count(journal, { handler = "sequins_forgotten" }, 1)
  expect.contains(journal, { event = "Forgotten", fields = { name = "hero", value = 5 } })
  expect.matches(stage:note("Forgotten hero"), { value = 5, coats = 1 })
  expect.reached("rollback")
end)

scenario("Forgotten can't read the match", {
  game = "puppets", tags = { "forgotten-once" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn nosy")
  expect.finding { kind = "invariant", message = "paint_forgotten" }
  stage:set_up("destroy nosy")
  expect.equal(sim:reached("forgotten-read-match"), 0)
end)

local endings = {
  left = function(stage) stage.slow:leave() end,
  closed = function(stage) stage.sim.server:leave() end,
  timeout = function(stage) stage.slow.link:partition() end,
}
for ending, bring_about in pairs(endings) do
  scenario("all is hidden and then forgotten when a match ends: " .. ending, {
    game = "puppets", tags = { "match-end-forgets" },
  }, function(sim)
    local stage = Stage.open(sim)
    stage:set_up("spawn hero, spawn doomed, +1 dress hero")
    -- It ends while one entity is only predicted, and another only confirmed.
    stage:begin_mispredicting { predicted = "destroy doomed, spawn ghost" }
    stage:wait_for_puppet("ghost")
    stage:new_lines()
    bring_about(stage)
    sim:wait_for(function() return stage.slow:info().ending == ending end, "40 s")
    sim:wait("200 ms")

    local received = stage:new_lines()
    for _, name in ipairs { "hero", "ghost", "doomed", "sequins", "curtain" } do
      expect.count(received, "Forgotten " .. name, 1)
    end
    expect.in_order(received, "Hidden ghost", "Forgotten ghost")
    for _, hidden in ipairs { "Hidden hero", "Hidden costume" } do
      for _, forgotten in ipairs { "Forgotten hero", "Forgotten sequins", "Forgotten curtain" } do
        expect.in_order(received, hidden, forgotten)
      end
    end
    expect.count(received, "Destroyed hero", 0)
  end)
end

scenario("a match is wound up before the next begins, though no frame comes between them", {
  game = "puppets", tags = { "match-end-forgets" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  stage.slow:stall_frames("4 s")
  stage:begin("ring hero")
  sim:wait("1 s")

  -- The new match's ticks start over, and so lie before that of the bell.
  local annex = sim:start("annex", { dedicated = true })
  annex:host()
  stage.slow:join { host = annex }
  sim:wait("3100 ms")
  expect.equal(stage:new_lines("verified"), { "Bell hero", "Hidden hero" })
end)

scenario("arena gives back every voice that its shots took", {
  game = "arena", tags = { "forgotten-once", "match-end-forgets" },
}, function(sim)
  local player = sim:join("player", { link = "terrible" })
  local rival = sim:join("rival", { link = "mobile" })
  sim:wait_until_playing()
  player:bot { input = { fire = "bullet" } }
  rival:bot()
  sim:wait("5 s")
  expect.at_least(player:local_world().Mixer.playing, 1)

  player:leave()
  player:wait("2 frames")
  expect.equal(player:local_world().Mixer.playing, 0)
  expect.count(player:journal(), "Forgotten", player:local_world().Mixer.last_voice)
  expect.reached("handle-reused")
end)

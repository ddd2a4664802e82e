-- Saving a match, stopping its host, and hosting it again from the save.

local function basket(machine)
  return expect.entity(machine:confirmed(), { Basket = {} }).Basket.apples
end

local function hash_at(sim, tick)
  sim:wait_for(function() return sim:tick() == tick end)
  return sim:world().hash
end

for game, input in pairs { orchard = { move = 1 }, tug = false, caravans = false } do
  scenario(("%s goes on from a save as if it had never stopped"):format(game), {
    game = game, players = 2, tags = { "saved-match", "saved-players" },
    server = { frame_rate = 240, steady = true },
  }, function(sim)
    local ann = sim:join("ann", { link = "delay 40ms" })
    local bob = sim:join("bob")
    ann:bot()
    sim:wait("1 s")
    ann:bot(false)
    ann:input(input or {})
    sim:settle()
    local saved, tick = sim.server:save(), sim:tick()
    local hash = hash_at(sim, tick + 60)

    sim.server:crash()
    sim.server:restart()
    sim.server:host { saved = saved }
    bob:rejoin()
    sim:wait("500 ms")
    expect.matches(bob:info(), { paused = "waiting", confirmed_tick = tick })
    ann:rejoin()
    expect.equal(hash_at(sim, tick + 60), hash)
  end)
end

scenario("a late player gets her basket back, and a stranger gets a new one", {
  game = "orchard", tags = { "saved-players" },
}, function(sim)
  local ann = sim:join("ann")
  sim:wait("5 s")
  local apples = basket(ann)
  sim.server:save("autumn")
  sim.server:quit()

  local other = sim:start("other", { dedicated = true })
  other:host { saved = "autumn", return_timeout = "1 s" }
  local stranger = sim:join("stranger", { host = other })
  sim:wait("1500 ms")
  expect.equal(stranger:confirmed().players, { 2 })
  expect.at_most(basket(stranger), apples - 1)
  ann:rejoin { host = other }
  sim:settle()
  expect.at_least(basket(ann), apples)
end)

scenario("a player saves and loads from the game's menu", {
  game = "orchard", tags = { "saved-match", "saved-players" }, server = { plays = true },
}, function(sim)
  sim:wait("1 s")
  local identity, tick = sim.server:info().identity, sim:tick()
  sim.server:press("s")
  sim:wait("2 s")
  sim.server:press("l")
  sim:wait("200 ms")
  expect.near(sim:tick(), tick + 10, 9)
  expect.equal(sim.server:info().identity, identity)
end)

-- Never write this file again: it stands for the saves that players have.
scenario("a match that the first version of the format holds can be hosted", {
  game = "orchard", tags = { "saved-format", "saved-players" },
  server = { plays = true, saved_file = "orchard.save" },
}, function(sim)
  expect.equal({ sim:tick(), sim:world().hash }, { 123, -1573664921602775479 })
  sim:settle()
  sim:wait("200 ms")
  expect.matches(sim:world().identities, { { player = 1, present = true, joins = 1 } })
  expect.at_least(basket(sim.server), 1)
end)

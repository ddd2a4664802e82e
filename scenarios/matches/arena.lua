-- Whole matches of arena, played by bots. The checks that every run has do most of the work.
local arena = require "../_arena"

-- Bots that move at random seldom meet, so these turn back when they stray from the middle.
local function let_fight(sim, player)
  local fighter
  local function homeward(axis)
    return function()
      local world = sim:world()
      fighter = fighter and world:get(fighter) or arena.fighter_of(world, player)
      if fighter and math.abs(fighter.Body.position[axis]) > 2 then
        return fighter.Body.position[axis] > 0 and -1 or 1
      end
      return math.random(-1, 1)
    end
  end
  player:bot {
    input = { move_x = homeward("x"), move_y = homeward("y") }, commands = true,
  }
end

local function expect_all_agree(sim)
  sim:settle()
  for _, client in ipairs(sim:machines()) do
    expect.matches(client:info(), { state = "playing", desyncs = 0 }, client.name)
  end
end

for _, players in ipairs { 2, 4, 16 } do
  scenario(players .. " players, a late joiner and a spectator fight for 30 s on a bad network", {
    game = "arena", tags = { "hash-equality", "loss-tolerance", "late-join" },
  }, function(sim)
    local link = "delay 125ms 20ms loss 20% reorder 10% duplicate 5%"
    for i = 1, players do
      -- Frame rates are sampled from the seed. High ones for a whole crowd would only slow the run.
      sim:join("player " .. i, { link = link, frame_rate = i > 3 and 30 or nil })
    end
    sim:wait_until_playing()
    for _, player in ipairs(sim:machines()) do
      let_fight(sim, player)
    end
    sim:join("spectator", { link = link, spectator = true })
    sim:wait("10 s")
    local late = sim:join("late", { link = link })
    let_fight(sim, late)
    sim:wait("20 s")

    expect_all_agree(sim)
    expect.equal(#sim:world().players, players + 1)
    for _, client in ipairs(sim:machines()) do
      expect.at_least(client:info().rollbacks, 50, client.name)
    end
    expect.reached("hurt")
    expect.reached("handle-reused")
  end)
end

-- Steady latency has faults of its own: nothing jitters a client out of an unlucky phase.
for _, link in ipairs { "delay 50ms", "lan", "wifi", "mobile", "satellite", "terrible" } do
  scenario("three players fight on " .. link, {
    game = "arena", tags = { "hash-equality", "prediction-rollback" },
  }, function(sim)
    for _, name in ipairs { "ann", "bob", "cat" } do
      let_fight(sim, sim:join(name, { link = link }))
    end
    sim:wait_until_playing()
    sim:wait("8 s")
    expect_all_agree(sim)
    for _, client in ipairs(sim:machines()) do
      expect.at_least(client:info().rollbacks, 10, client.name)
    end
  end)
end

scenario("a player hosts, and another joins", {
  game = "arena", tags = { "hash-equality" }, server = { plays = true },
}, function(sim)
  local guest = sim:join("guest", { link = "mobile" })
  sim:wait_until_playing()
  let_fight(sim, sim.server)
  let_fight(sim, guest)
  sim:wait("5 s")
  expect_all_agree(sim)
  expect.equal(sim:world().players, { 1, 2 })
  expect.at_least(guest:info().rollbacks, 10)
end)

scenario("a fighter picks an item up and uses it", {
  game = "arena", tags = { "containers" },
}, function(sim)
  local player = sim:join("player", { link = "delay 50ms" })
  sim:wait_until_playing()
  local function fighter() return player:presented():find("Fighter") end
  sim:wait_for(fighter)
  -- There is a pad at (0, 7).
  player:input { move_x = 1 }
  sim:wait_for(function() return fighter().Body.position.x > -0.2 end)
  player:input { move_y = 1 }
  sim:wait_for(function() return #fighter().Inventory.items == 1 end)
  player:input {}
  sim:settle()
  local item = sim:world():find("Inventory").Inventory.items[1]
  expect.contains(player:drawn(), { text = "1: " .. item })
  expect.equal(#sim:world():all("Pickup"), 3)

  player:press("1")
  sim:settle()
  expect.equal(fighter().Inventory.items, {})
  expect.equal(fighter().Fighter.shield_ticks > 0, item == "shield")
  expect.reached("picked-up")
end)

scenario("a fighter who is shot dies and comes back, and the kill is counted", {
  game = "arena",
}, function(sim)
  local hunter = sim:join("hunter", { link = "wifi" })
  sim:wait_until_playing()
  local prey = sim:join("prey", { link = "mobile" })
  sim:wait_until_playing()
  local first = arena.open_fire(sim, hunter, prey, "rocket")
  sim:wait_for(function() return sim:reached("respawned") > 0 end)
  hunter:input {}
  sim:settle()

  local seats = sim:world():all("Seat")
  expect.matches(seats[1].Seat, { kills = 1, deaths = 0 })
  expect.matches(seats[2].Seat, { kills = 0, deaths = 1 })
  expect.not_equal(seats[2].Seat.fighter, first)
  expect.contains(hunter:drawn(), { text = "Player 1  1/0" })
end)

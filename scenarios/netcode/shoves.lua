-- One entity's effect on another, which a client learns of only after it has predicted both.
local arena = require "../_arena"

scenario("a shove that its victim hears of late isn't lost", {
  game = "arena", tags = { "prediction-rollback", "field-fault" },
}, function(sim)
  local hunter = sim:join("hunter", { link = "lan" })
  sim:wait_until_playing()
  -- The rocket's whole flight is shorter than the prey's round trip.
  local prey = sim:join("prey", { link = "delay 350ms" })
  sim:wait_until_playing()
  local before = arena.open_fire(sim, hunter, prey, "rocket")
  sim:wait_for(function() return sim:world():find("Shot") end)
  hunter:input {}
  sim:wait_for(function() return prey:predicted():get(before).Fighter.health < 100 end)
  expect.equal(prey:predicted():all("Shot"), {})
  sim:settle()

  local from, to = before.Body.position, prey:presented():get(before).Body.position
  expect.near(math.sqrt((to.x - from.x) ^ 2 + (to.y - from.y) ^ 2), 1)
  expect.equal(to, sim:world():get(before).Body.position)
end)

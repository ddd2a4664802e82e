-- Code that runs on the server alone, and how clients predict it.
local heist = require "../_heist"

scenario("the server's spawns, destroys, values and published events reach everyone", {
  game = "heist", settings = heist.STILL, tags = { "server-writes-replicate" },
}, function(sim)
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local spectator = sim:join("spectator", { link = heist.BAD_LINK, spectator = true })
  sim:wait_until_playing()
  local stolen = heist.steal(sim, heist.thief_of(sim:world(), ann))
  local thief = heist.ignite(sim, ann)
  sim:wait_for(function() return bob:confirmed():get(thief).Burning end)
  sim:wait_for(function() return not bob:confirmed():get(thief).Burning end)
  heist.burn(sim, ann)
  sim:settle()

  for _, machine in ipairs { ann, bob, spectator } do
    expect.equal(machine:confirmed():get(stolen), nil)
    expect.equal(machine:confirmed():all("Loot"), sim:world():all("Loot"))
    expect.equal(#machine:journal { "Spawned" }, 1)
    expect.equal(machine:confirmed():get(thief), nil)
    expect.equal(#machine:journal { "Died", thief }, 1)
  end
end)

scenario("a flush lets the next system see a fire on the tick that it starts", {
  game = "heist", settings = heist.STILL, tags = { "flush-between-systems" },
}, function(sim)
  local ann = heist.join(sim, "wifi", "ann")
  local thief = heist.ignite(sim, ann)
  expect.equal(thief.Vitals.health, 95)
  local seen = sim:wait_for(function() return ann:confirmed():find("Burning") end)
  expect.at_most(seen.Vitals.health, 95)
end)

scenario("a pipeline's systems run when the host calls it, and only then", {
  game = "heist", settings = heist.STILL, tags = { "system-sides" },
}, function(sim)
  local ann = heist.join(sim, heist.BAD_LINK, "ann")
  local guard = sim:world():find("Guard")
  heist.show(sim, guard, ann)
  sim:settle()
  expect.equal(ann:confirmed():all("Spot"), { guard })
  sim.server:run_pipeline("new round")
  sim:settle()
  expect.equal(ann:confirmed():all("Spot"), {})
  local moved = sim:world():get(guard).Spot
  sim:wait("5 ticks")
  expect.equal(sim:world():get(guard).Spot, moved)
end)

scenario("a pilot guesses the drone's flight from their own input, and the server's replaces it", {
  game = "heist", settings = heist.STILL, tags = { "predicted-server-system" },
}, function(sim)
  local ann, bob, cat = heist.join(sim, "delay 100ms 10ms loss 5%", "ann", "bob", "cat")
  ann:command("Pilot")
  bob:command("Pilot")
  sim:settle()
  local function drone(world) return world:find("Drone").Body.position end
  ann:input { move_x = 1 }
  bob:input { move_y = -1 }
  sim:wait_for(function() return drone(ann:confirmed()).y < -5 end)
  expect.at_least(drone(ann:predicted()).x - drone(ann:confirmed()).x, 1)
  expect.equal(drone(ann:predicted()).y, drone(ann:confirmed()).y, "she knows of no other pilot")
  expect.equal(drone(cat:predicted()), drone(cat:confirmed()), "he has nothing to predict from")

  ann:input {}
  bob:input {}
  sim:settle()
  for _, machine in ipairs { ann, bob, cat } do
    expect.equal(drone(machine:predicted()), drone(sim:world()))
  end
end)

scenario("an owner reads their write at once, and a write to another's row is ignored", {
  game = "heist", settings = heist.STILL, tags = { "owned-writes" },
}, function(sim)
  local ann, bob = heist.join(sim, "delay 100ms 10ms loss 15%", "ann", "bob")
  local function mask(world) return heist.thief_of(world, ann).Disguise.mask end
  ann:press("c")
  sim:wait_for(function() return mask(ann:predicted()) == "cat" end)
  expect.equal(mask(sim:world()), "none")
  sim:settle()
  expect.equal(mask(bob:confirmed()), "cat")

  for _, forged in ipairs { "clown", "ghost" } do
    local thief = heist.thief_of(bob:confirmed(), ann)
    bob:command("WriteDisguise", { entity = thief, value = { mask = forged } })
  end
  sim:settle()
  expect.equal(mask(sim:world()), "cat")
  expect.equal(mask(bob:presented()), "cat")
  expect.equal(#sim.server:warnings { player = bob:player() }, 1)
end)

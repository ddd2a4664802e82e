-- The strategy sample, played as a person would play it.
local function base_of(world, machine)
  return world:find("Base", { founder = machine:info().identity })
end

local function soldiers_of(world, machine)
  local found = {}
  for _, soldier in ipairs(world:all("Soldier")) do
    if soldier.Owner and soldier.Owner.player == machine:player() then
      found[#found + 1] = soldier
    end
  end
  table.sort(found, function(a, b) return a.born < b.born end)
  return found
end

local function join(sim, ...)
  local machines = {}
  for i, name in ipairs { ... } do
    machines[i] = sim:join(name, { payload = name, link = "delay 20ms", frame_rate = 30 })
    sim:wait_until_playing()
  end
  return table.unpack(machines)
end

local function click_ground(machine, key, position)
  machine:point_at(position.x, position.y)
  machine:press(key)
  machine:wait("2 frames")
end

local peaceful = { peace = 1000 }

scenario("a player trains a soldier, and sends it along waypoints with the pointer", {
  game = "outpost", settings = peaceful,
}, function(sim)
  local ann = join(sim, "Ann")
  ann:click("Train")
  local soldier = sim:wait_for(function() return ann:presented():find("Soldier") end)
  click_ground(ann, "pointer", soldier.Body.position)
  click_ground(ann, "pointer_right", { x = 6, y = -3 })
  ann:key_down("shift")
  click_ground(ann, "pointer_right", { x = 6, y = -2 })
  sim:settle()
  expect.near(sim:world():find("Soldier").Soldier.waypoints, { { 6, -3 }, { 6, -2 } }, 0.05)
  sim:wait_for(function() return sim:reached("waypoint-reached") == 2 end)
  expect.near(sim:world():find("Soldier").Body.position, { 6, -2 }, 0.05)
end)

scenario("20 of 20 orders reach soldiers that are only predicted", {
  game = "outpost", settings = { peace = 1000, gold = 200 }, tags = { "predicted-orders" },
}, function(sim)
  local ann = sim:join("ann", { link = "delay 100ms 20ms loss 10%", frame_rate = 20 })
  local bob = sim:join("bob", { link = "lan", frame_rate = 10 })
  sim:wait_until_playing()
  local goals = {}
  for i = 1, 20 do
    -- Her commands come late, so the real soldier has another tick, and sometimes another handle.
    ann.link:hold()
    ann:command("Train")
    if i % 4 == 0 then
      bob:command("Train")
    end
    local soldier = sim:wait_for(function() return soldiers_of(ann:presented(), ann)[i] end)
    expect.falsy(ann:confirmed():get(soldier), "it is only predicted")
    goals[i] = { 2 + i / 5, -2 }
    ann:command("March", { soldiers = { soldier }, goal = goals[i] })
    ann.link:release()
    sim:wait_for(function() return soldiers_of(ann:confirmed(), ann)[i] end)
  end
  sim:settle()
  sim:wait_for(function() return sim:reached("waypoint-reached") == 20 end, "5 s", "20 arrivals")
  local positions = {}
  for i, soldier in ipairs(soldiers_of(sim:world(), ann)) do
    positions[i] = soldier.Body.position
  end
  expect.near(positions, goals)
  expect.equal(sim:reached("order-redirected"), 20)
end)

scenario("a player who returns in another slot has their base and purse, and a stranger has not", {
  game = "outpost", settings = peaceful, tags = { "ownership-follows-identity" },
}, function(sim)
  local ann, bob = join(sim, "Ann", "Bob", "Cyd", "Dan")
  ann:command("Train")
  sim:wait_for(function() return sim:world():find("Soldier") end)
  local home = base_of(sim:world(), ann)
  ann:leave()
  sim:settle()
  local gold = sim:world():get(home).Purse.gold
  local eve = join(sim, "Eve")
  expect.equal(eve:player(), 1)
  expect.equal(eve:confirmed():get(home).Purse, nil)
  expect.equal(soldiers_of(sim:world(), eve), {})
  bob:leave()
  sim:settle()
  ann:rejoin()
  sim:wait_until_playing()
  expect.equal(ann:player(), 2)
  expect.near(ann:confirmed():get(home).Purse.gold, gold, 1)
  expect.equal(#soldiers_of(sim:world(), ann), 1)
  expect.equal(sim:world().Chronicle.news, "Ann is back")
  expect.reached("entities-returned")
end)

scenario("a bad name is refused, and two votes send a player away", {
  game = "outpost", settings = peaceful, tags = { "join-approval", "kick" },
}, function(sim)
  local ann, bob, cyd = join(sim, "Ann", "Bob", "Cyd")
  local stranger = sim:join("stranger", { payload = "%s%s" })
  ann:command("Vote", { against = cyd })
  sim:settle()
  expect.equal(cyd:info().state, "playing")
  bob:command("Vote", { against = cyd })
  sim:wait_for(function() return cyd:info().state == "idle" end)
  expect.equal(cyd:info().reason, "The others voted you out.")
  expect.equal(stranger:info().reason, "A name has 1 to 16 letters.")
end)

scenario("a raider exists only for those who see it, their allies and the spectators", {
  game = "outpost",
}, function(sim)
  local ann, bob = join(sim, "Ann", "Bob")
  local spectator = sim:join("spectator", { spectator = true, frame_rate = 30 })
  bob:click("Go alone")
  sim:wait_for(function() return sim:world():find("Raider") end)
  sim:settle()
  expect.equal(#ann:confirmed():all(), 3, "two bases, and the task that sends raids")
  expect.count(ann:journal(), { event = "Alarm" }, 1)
  expect.count(bob:journal(), { event = "Alarm" }, 0)

  sim:wait_for(function()
    return ann:confirmed():find("Raider") and not bob:confirmed():find("Raider")
  end, "30 s", "a raider that only Ann sees")
  sim:wait_for(function() return spectator:confirmed():find("Raider") end, "200 ms")
  expect.equal(#spectator:confirmed():all("Purse"), 2)
  bob:click("Share vision")
  local raider = sim:wait_for(function() return bob:presented():find("Raider") end, "500 ms")
  click_ground(bob, "pointer", raider.Raider.position)
  sim:settle()
  expect.reached("raider-shelled")
  expect.count(bob:journal(), { event = "Receipt", fields = { gold = 5 } }, 1)
  expect.count(ann:journal(), { event = "Receipt", fields = { gold = 5 } }, 0)
  expect.count(ann:journal(), { event = "Slain" }, 1)
end)

scenario("the host pauses, saves and loads with the menu, and the training goes on", {
  game = "outpost", settings = peaceful, server = { plays = true }, tags = { "saved-match" },
}, function(sim)
  local host, ann = sim.server, join(sim, "Ann")
  ann:drag("Input delay", 3)
  sim:wait_for(function() return ann:info().input_delay_ticks == 3 end)
  ann:click("Train")
  sim:wait_for(function() return sim:world():find("Training") end)
  ann:press("p")
  host:hover("Resume")
  host:click("Save")
  sim:settle()
  local saved = sim:world()
  host:press("escape")
  host:click("Load")
  sim:wait_for(function() return host:info().hosting and ann:info().state == "idle" end)
  expect.equal(sim:world().hash, saved.hash)
  ann:click("Join")
  sim:wait_for(function() return #soldiers_of(sim:world(), ann) == 1 end)
end)

scenario("without fog, the match outlives its host, who can rejoin it", {
  game = "outpost", settings = { fog = "off" }, server = { plays = true, timeout = "1 s" },
  tags = { "merge" },
}, function(sim)
  local ann, bob = join(sim, "Ann", "Bob")
  local home = base_of(sim:world(), sim.server)
  sim:split({ ann, bob })
  sim:wait_for(function() return sim:reached("match-forked") > 0 end)
  sim:repair()
  sim:wait_for(function() return sim.server:info().merges == 1 end)
  sim:wait_until_playing()
  expect.equal(sim:world():get(home).Owner.player, sim.server:player())
  expect.equal(#sim:world():all("Base"), 3)
end)

scenario("without fog, the next host knows who is allied", {
  game = "outpost", settings = { fog = "off" }, tags = { "host-migration" },
}, function(sim)
  local ann, bob = join(sim, "Ann", "Bob")
  bob:click("Go alone")
  sim:settle()
  sim.server:leave()
  sim:wait_for(function() return sim:reached("host-migrated") == 1 end)
  local mark = sim:mark()
  sim:wait_for(function() return #ann:journal { event = "Alarm", since = mark } == 1 end)
  sim:settle()
  expect.equal(bob:journal { event = "Alarm", since = mark }, {})
end)

-- Queries in views, confirmed state and buttons, as the sample game brawl uses them.

-- Returns the machines, and then their fighters.
local function meet(sim, count)
  local all = {}
  for i, name in ipairs { table.unpack({ "ann", "bob", "cat" }, 1, count) } do
    all[i] = sim:join(name, { link = i == 1 and "delay 80ms" or "lan", frame_rate = 60 })
    sim:wait_until_playing()
  end
  sim:settle()
  for i = 1, count do
    all[count + i] = sim:world():find("Owner", { player = all[i] })
  end
  return table.unpack(all)
end

local function bars(machine, fighter)
  local drawn = machine:drawn { view = "draw_health", entity = fighter }
  return { confirmed = drawn[1].extent.x, predicted = drawn[2].extent.x }
end

scenario("a shadow falls on the highest platform below, and a follower keeps up", {
  game = "brawl", tags = { "view-queries", "view-world-get", "draw-list" },
}, function(sim)
  local ann, fighter = meet(sim, 1)
  expect.matches(ann:drawn { view = "draw_shadow" }[1],
    { kind = "ellipse", position = { x = -6, y = 0 }, extent = { x = 0.5, y = 0.1 } })
  ann:input { move = 1 }
  sim:wait("400 ms")
  expect.equal(ann:drawn { view = "draw_shadow" }[1].position.y, -3)
  expect.near(ann:drawn { view = "draw_follower" }[1].position.x,
    ann:presented():get(fighter).Body.position.x - 0.8)
end)

scenario("damage shows at once, but a death and the round wait for the server", {
  game = "brawl", tags = { "verified-read", "verified-events", "event-snapshot" },
}, function(sim)
  local ann, _, own, target = meet(sim, 2)
  expect.equal(ann:drawn { view = "draw_fighter", entity = own }[1].color, 0xffd840ff)
  ann:click("Strike")
  ann:click("Strike")
  sim:wait_for(function() return ann:presented():get(target).Dead end)
  expect.equal(bars(ann, target), { confirmed = 1, predicted = 0 })
  expect.at_least(ann:drawn { view = "draw_fighter", entity = target }[1].color, 0xf0000000)
  expect.equal(ann:drawn { view = "draw_corpse" }, {})
  expect.contains(ann:drawn(), { text = "Round 1, 0 fallen" })

  sim:settle()
  expect.equal(bars(ann, target), { confirmed = 0, predicted = 0 })
  expect.contains(ann:drawn(), { view = "draw_corpse", entity = target })
  sim:wait_for(function() return not ann:presented():get(target) end)
  expect.contains(ann:drawn(), { text = "Round 2, 0 fallen" })
  sim:settle()
  expect.contains(ann:drawn(), { text = "Round 2, 1 fallen" })
end)

scenario("cards show once they are confirmed, and their button is then disabled", {
  game = "brawl", tags = { "verified-read", "widget-click" },
}, function(sim)
  local ann = meet(sim, 1)
  for _ = 1, 4 do
    ann:click("Draw")
  end
  ann:wait("6 frames")
  expect.matches(ann:widget("Draw"), { label = "Draw (0 left)", disabled = true })
  expect.equal(ann:drawn { view = "show_cards" }, {})
  sim:settle()
  expect.equal(#ann:drawn { view = "show_cards" }, 3)
end)

scenario("buttons with one label are told apart, and a press that slides off does nothing", {
  game = "brawl", tags = { "widget-click" },
}, function(sim)
  local ann, _, _, _, second, third = meet(sim, 3)
  ann:hover { label = "Strike", entity = second }
  ann:key_down("pointer")
  ann:hover { label = "Strike", entity = third }
  ann:key_up("pointer")
  ann:click { label = "Strike", nth = 2 }
  sim:settle()
  expect.equal(sim:world():get(second).Health.points, 100)
  expect.equal(sim:world():get(third).Health.points, 50)
end)

-- Who holds which restricted rows. The Audience check watches each tick of these runs too.
local heist = require "../_heist"

scenario("each machine holds the rows of its own audiences, and no others", {
  game = "heist", settings = heist.STILL, tags = { "audiences" },
}, function(sim)
  local red, blue, mate = heist.join(sim, heist.BAD_LINK, "red", "blue", "mate")
  local spectator = sim:join("spectator", { link = heist.BAD_LINK, spectator = true })
  sim:wait_until_playing()
  local guard = sim:world():find("Guard")
  heist.place(sim, guard, { -8, -4 })
  red:command("Mark", { position = { 1, 2 } })
  sim:wait_for(function() return mate:confirmed():find("Marker") end)
  local tick = mate:info().confirmed_tick
  for _, machine in ipairs(sim:machines()) do
    sim:wait_for(function() return machine:info().confirmed_tick >= tick end)
  end

  local function held(machine)
    local counts = {}
    for _, type in ipairs { "Patrol", "Haul", "Marker", "Spot", "Vitals" } do
      counts[#counts + 1] = #machine:confirmed():all(type)
    end
    return counts
  end
  expect.equal(held(sim.server), { 3, 4, 1, 9, 3 })
  expect.equal(held(red), { 0, 1, 1, 1, 1 })
  expect.equal(held(blue), { 0, 1, 0, 1, 1 })
  expect.equal(held(mate), { 0, 1, 1, 1, 1 })
  expect.equal(held(spectator), { 0, 0, 0, 0, 0 })

  -- The first column of cells touches the second, but not the third.
  heist.place(sim, guard, { -2.9, -4 })
  sim:settle()
  expect.equal(red:confirmed():all("Spot"), {})
  expect.equal(blue:confirmed():all("Spot"), { guard })
end)

scenario("loot that comes into sight is shown, and not spawned", {
  game = "heist", settings = heist.STILL, tags = { "queries-see-own-view" },
}, function(sim)
  local ann = heist.join(sim, heist.BAD_LINK, "ann")
  local loot = sim:world():find("Loot")
  expect.equal(ann:drawn { view = "draw_loot" }, {})
  heist.show(sim, loot, ann)
  sim:settle()
  expect.matches(ann:drawn { view = "draw_loot" }, { { entity = loot } })
  heist.place(sim, loot, heist.FAR_AWAY)
  sim:settle()
  expect.equal(ann:drawn { view = "draw_loot" }, {})
  local received = ann:journal { entity = loot }
  expect.matches(received, { { event = "Shown" }, { event = "Hidden" } })
  expect.equal(#received, 2)
end)

scenario("a guard who is out of sight for one tick is there afterwards, and set up", {
  game = "heist", settings = heist.STILL, tags = { "queries-see-own-view", "field-fault" },
}, function(sim)
  local ann = heist.join(sim, "lan", "ann")
  ann:pace { frame_rate = 144 }
  local guard = sim:world():find("Guard")
  heist.show(sim, guard, ann)
  sim:settle()
  -- On the first link a frame sees each tick. On the second, both ticks often come between two.
  for _, link in ipairs { "delay 5ms", "delay 30ms 20ms loss 30% reorder 30%" } do
    ann.link:set(link)
    for _ = 1, 3 do
      heist.place(sim, guard, heist.FAR_AWAY)
      sim:wait_for(function() return sim:world():get(guard).Spot.position.y == 8 end)
      heist.show(sim, guard, ann)
      sim:settle()
      expect.at_least(ann:presented():get(guard).Footsteps.voice, 1)
      expect.count(ann:drawn { view = "draw_guard" }, { entity = guard }, 1)
    end
  end
  expect.reached("guard-out-of-sight")
end)

scenario("a new owner gets the owner's rows with no further write, and the old one loses them", {
  game = "heist", settings = heist.STILL, tags = { "audiences", "field-fault" },
}, function(sim)
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local drone = sim:world():find("Drone")
  heist.steal(sim, drone)
  ann:command("Pilot")
  sim:settle()
  expect.equal(ann:confirmed():get(drone).Haul, { pieces = 1 })
  expect.equal(bob:confirmed():get(drone).Haul, nil)
  ann:command("Pilot")
  bob:command("Pilot")
  sim:settle()
  expect.equal(bob:confirmed():get(drone).Haul, { pieces = 1 })
  expect.equal(ann:confirmed():get(drone).Haul, nil)
end)

scenario("outsiders get the same bytes whatever the secrets are, and whichever come and go", {
  game = "heist", settings = heist.STILL, tags = { "no-leak", "field-fault" },
}, function(sim)
  local insider = sim:start("insider", { link = "delay 30ms" })
  local spectator = sim:start("spectator", { link = "delay 50ms" })
  local everyone = { sim.server, insider, spectator }

  local function bytes_of_a_match(secret_seed, play)
    for _, machine in ipairs(everyone) do
      machine:crash()
    end
    sim:wait("100 ms")
    for _, machine in ipairs(everyone) do
      machine:restart { same_draws = true }
    end
    sim.server:host { secret_seed = secret_seed }
    insider:join()
    spectator:join { spectator = true }
    sim:wait("1 s")
    play()
    sim:wait("2.5 s")
    expect.equal(spectator:info().state, "playing")
    return spectator.down:digest()
  end

  local quiet = bytes_of_a_match(1, function() end)
  local hiding_place = sim:world():find("Loot").Spot
  -- The marker is added and, two seconds later, removed.
  expect.equal(bytes_of_a_match(2, function()
    insider:command("Mark", { position = { 3, 4 } })
    heist.show(sim, sim:world():find("Guard"), insider)
  end), quiet)
  expect.not_equal(sim:world():find("Loot").Spot, hiding_place)
  expect.reached("marked")
  expect.equal(sim:world():all("Marker"), {})
  local masked = bytes_of_a_match(1, function() insider:press("c") end)
  expect.not_equal(masked, quiet, "a mask is public")
end)

scenario("after a partition a client holds what it is entitled to now", {
  game = "heist", settings = heist.STILL, tags = { "view-converges" },
}, function(sim)
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local first, second = table.unpack(sim:world():all("Guard"))
  heist.show(sim, first, ann)
  sim:settle()
  ann.link:partition()
  heist.place(sim, first, heist.FAR_AWAY)
  heist.show(sim, second, ann)
  sim.server:set_roles(ann, sim:world():seat(bob).roles)
  sim:wait("1.5 s")
  bob:command("Mark")
  ann.link:repair()
  sim:wait_for(function() return ann:confirmed():find("Marker") end)
  expect.equal(ann:confirmed():all("Spot"), { second })
end)

scenario("restricted rows converge whichever packet is dropped", {
  game = "heist", settings = heist.STILL, tags = { "view-converges", "field-fault" },
}, function(sim)
  local ann = heist.join(sim, "delay 20ms", "ann")
  local guard = sim:world():find("Guard")
  -- Nothing is written after the one change, so only a resend can make up for its loss.
  for nth = 1, 5 do
    ann.down:drop(1, nth)
    heist.place(sim, guard, { -9 + nth, -4 })
    sim:wait_for(function() return ann.down:stats().lost == nth end)
    sim:settle()
    expect.equal(ann:confirmed():get(guard).Spot.position, { x = -9 + nth, y = -4 })
  end
end)

scenario("a row that flips between two values is right on each tick, though acks come late", {
  game = "heist", settings = heist.STILL, tags = { "view-converges", "field-fault" },
}, function(sim)
  local ann = heist.join(sim, "delay 20ms", "ann")
  local guard = sim:world():find("Guard")
  ann.up:set("delay 400ms 150ms reorder 30% loss 20%")
  ann.down:set("delay 20ms loss 20%")
  local truth, compared = {}, 0
  local function compare()
    truth[sim:tick()] = truth[sim:tick()] or sim:world():get(guard).Spot
    local tick = ann:info().confirmed_tick
    if truth[tick] and truth[tick].position.y == -4 then
      expect.equal(ann:confirmed():get(guard).Spot, truth[tick])
      compared = compared + 1
    end
  end
  for flip = 1, 20 do
    heist.place(sim, guard, { flip % 2 == 0 and -8 or -7, -4 })
    sim:wait("4 ticks", compare)
  end
  sim:settle()
  expect.equal(ann:confirmed():get(guard).Spot.position, { x = -8, y = -4 })
  expect.at_least(compared, 50)
end)

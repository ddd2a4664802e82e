-- Control, and the blocks of controller-only fields that follow it.
local heist = require "../_heist"

local function groups_since(machine, mark)
  local groups = {}
  for i, block in ipairs(machine:self_blocks { since = mark }) do
    table.sort(block.groups)
    groups[i] = table.concat(block.groups, " ")
  end
  return groups
end

scenario("two of three who ask in one tick get the drone, from the next", {
  game = "heist", settings = heist.STILL, tags = { "control-next-tick" },
}, function(sim)
  local players = { heist.join(sim, "delay 40ms", "ann", "bob", "cat") }
  local drone = sim:world():find("Drone")
  sim.server.down:hold()
  for _, player in ipairs(players) do
    player:command("Pilot")
  end
  sim:wait("300 ms")
  sim.server.down:release()
  sim:wait_for(function() return sim:reached("drone-taken") > 0 end)
  local given = sim:tick()
  sim:settle()

  local pilots = 0
  for _, player in ipairs(players) do
    if player:confirmed().Self.entity == drone then
      pilots = pilots + 1
      expect.equal(player:self_blocks { entity = drone }[1].tick, given + 1)
      expect.equal(player:confirmed():all("Mission"), { drone })
    end
  end
  expect.equal(pilots, 2)
end)

scenario("a block has the groups that changed, and goes to the controller alone", {
  game = "heist", settings = heist.STILL, tags = { "self-block" },
}, function(sim)
  local ann, bob = heist.join(sim, "delay 40ms 10ms loss 5% reorder 10%", "ann", "bob")
  local thief, mark = heist.thief_of(sim:world(), ann), sim:mark()
  heist.steal(sim, thief)
  sim:settle()
  expect.equal(groups_since(ann, mark), { "mission" })
  expect.equal(ann:confirmed():get(thief).Mission.pieces_wanted, thief.Mission.pieces_wanted - 1)

  heist.burn(sim, ann)
  sim:settle()
  local burned = sim:mark()
  ann:command("Bandage")
  sim:settle()
  expect.matches(ann:self_blocks { since = burned }, { { entity = thief, last_command = 1 } })
  expect.equal(groups_since(ann, burned), { "health" })
  expect.equal(groups_since(bob, mark), {})
end)

scenario("a controller starts from all groups, each time", {
  game = "heist", settings = heist.STILL, tags = { "self-full-after-change" },
}, function(sim)
  local start = sim:mark()
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local bobs_thief = heist.thief_of(sim:world(), bob)
  expect.contains(groups_since(ann, start), "health mission")
  for _, change in ipairs {
    function() sim.server:give_control(ann, bobs_thief) end,
    function() sim.server:give_control(ann, bobs_thief) end,
    function() ann:fetch_world() end,
  } do
    local mark = sim:mark()
    change()
    sim:wait_for(function() return #groups_since(ann, mark) > 0 end)
    sim:settle()
    expect.equal(groups_since(ann, mark), { "health mission" })
    expect.equal(ann:confirmed():all("Vitals"), { bobs_thief })
    expect.equal(ann:confirmed():get(bobs_thief).Mission, bobs_thief.Mission)
  end
end)

scenario("a spectator, and a player whose thief dies, hear once that they control nothing", {
  game = "heist", settings = heist.STILL, tags = { "self-none-once" },
}, function(sim)
  local spectator = sim:join("spectator", { link = heist.BAD_LINK, spectator = true })
  local ann = heist.join(sim, heist.BAD_LINK, "ann")
  heist.burn(sim, ann)
  local mark = sim:mark()
  local first = heist.burn(sim, ann)
  local second = sim:wait_for(function() return heist.thief_of(sim:world(), ann) end)
  sim:settle()

  expect.not_equal(second, first)
  local received = ann:journal { "Control", since = mark }
  expect.equal(#received, 2)
  expect.matches(received, { { fields = { entity = false } }, { fields = { entity = second } } })
  expect.equal(#spectator:journal { "Control" }, 1)
  expect.equal(spectator:local_world().Hud.news, "Player 1 died")
end)

scenario("a client that missed updates gets every group that changed meanwhile, in one block", {
  game = "heist", settings = heist.STILL, tags = { "self-skips-union" },
}, function(sim)
  local ann = heist.join(sim, "delay 40ms 10ms loss 5%", "ann")
  local mark = sim:mark()
  ann.down:partition()
  local thief = heist.burn(sim, ann)
  heist.steal(sim, thief)
  sim:wait("200 ms")
  ann:command("Bandage")
  sim:wait_for(function() return sim:reached("bandaged") > 0 end)
  ann.down:repair()
  sim:settle()

  local groups = groups_since(ann, mark)
  expect.equal(groups[#groups], "health mission")
  expect.equal(ann:info().worlds_received, 1)
  expect.equal(ann:confirmed():get(thief).Vitals.health, 43)
  expect.equal(ann:confirmed():get(thief).Mission, sim:world():get(thief).Mission)
end)

scenario("each predicted bandage counts once, while the commands' numbers wrap", {
  game = "heist", settings = heist.STILL, tags = { "reconcile-last-seq", "counters-wrap" },
  server = { first_command = 65530 },
}, function(sim)
  local ann = heist.join(sim, heist.BAD_LINK, "ann")
  local thief = heist.burn(sim, ann)
  sim:settle()
  local function health(world) return world:get(thief).Vitals.health end
  for sent = 1, 12 do
    ann:command("Bandage")
    sim:wait_for(function() return health(ann:predicted()) == 40 + 3 * sent end, "100 ms")
    expect.at_most(health(ann:confirmed()), 40 + 3 * (sent - 1))
    sim:wait("50 ms", function() expect.equal(health(ann:predicted()), 40 + 3 * sent) end)
  end
  sim:settle()
  expect.equal(health(ann:predicted()), 76)
  local blocks = ann:self_blocks()
  expect.equal(blocks[#blocks].last_command, 6)
end)

scenario("others see health as an 8-bit bar, and positions are stored as they are sent", {
  game = "heist", settings = heist.STILL, tags = { "public-summary" },
}, function(sim)
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local thief = heist.burn(sim, ann)
  ann:input { move_x = 1, move_y = -1 }
  sim:wait("200 ms")
  ann:input {}
  sim:settle()
  expect.equal(ann:confirmed():get(thief).Vitals, { health = 40, maximum = 100 })
  local seen = bob:confirmed():get(thief)
  expect.equal(seen.Vitals, nil)
  expect.equal(seen.Bar.fill, 102)
  expect.equal(seen.Body, sim:world():get(thief).Body)
  expect.not_equal(seen.Body, thief.Body)
  -- Sixteen bits give an even number of steps, so that the middle of the range is exact.
  local steps = (seen.Body.position.x + 9) / 18 * 65534
  expect.near(steps, math.floor(steps + 0.5), 0.01)
end)

scenario("nothing that names a new thief arrives before the thief", {
  game = "heist", settings = heist.STILL, tags = { "self-block", "field-fault" },
}, function(sim)
  for i = 1, 3 do
    sim:join("thief " .. i, { link = "delay 60ms 50ms loss 20% reorder 50%", frame_rate = 30 })
  end
  sim:wait_for(function()
    local in_control = 0
    for _, machine in ipairs(sim:machines()) do
      local world = machine:confirmed()
      for _, block in ipairs(machine:self_blocks { entity = function(named) return named end }) do
        local thief = expect.truthy(world:get(block.entity))
        expect.equal(world.Self.entity, thief)
        expect.equal(thief.Thief.seat.Seat.thief, thief)
        in_control = in_control + 1
      end
    end
    return in_control >= 3
  end, "30 s")
end)

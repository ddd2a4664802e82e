-- Matches that lose their host.
local arena = require "../_arena"

local function join_players(sim, count)
  for i = 1, count do
    sim:join("player " .. i, { link = "delay 40ms 15ms loss 10% reorder 5%", frame_rate = 30 })
  end
  sim:wait_until_playing()
  -- It takes a moment for all to learn each other's addresses.
  sim:wait("1 s")
  sim:settle()
  return sim:machines()
end

local function wait_for_new_epoch(sim, players)
  for _, player in ipairs(players) do
    sim:wait_for(function()
      local info = player:info()
      return info.epoch == 1 and info.state == "playing"
    end, "30 s", player.name .. " to follow a new host")
  end
end

local function count_hosts(players)
  local hosts = 0
  for _, player in ipairs(players) do
    hosts = hosts + (player:info().hosting and 1 or 0)
  end
  return hosts
end

for how, go in pairs { quits = "quit", crashes = "crash" } do
  scenario("exactly one player takes over from a host that " .. how, {
    game = "arena", tags = { "host-migration", "field-fault" },
  }, function(sim)
    local players = join_players(sim, 3)
    local ann = players[1]
    ann:command("Say", { text = "confirmed" })
    sim:settle()
    ann:input { fire = "rocket" }
    local rocket = sim:wait_for(function() return ann:confirmed():find("Shot") end)
    ann:input {}
    sim:settle()
    local mark = sim:mark()
    local fighter = arena.fighter_of(ann:confirmed(), ann)

    -- The host runs this command, but its sender never learns that it did.
    ann.down:partition()
    ann:command("Say", { text = "in doubt" })
    sim:wait_for(function() return #players[2]:confirmed().Chat.lines == 2 end)
    sim.server[go](sim.server)
    ann.down:repair()
    ann:command("Say", { text = "pending" })
    local newest = 0
    for _, player in ipairs(players) do
      newest = math.max(newest, player:info().confirmed_tick)
    end

    sim:wait_for(function() return sim:host() end, "30 s", "a successor")
    expect.at_least(sim:tick(), newest)
    expect.truthy(sim:world():get(rocket))
    wait_for_new_epoch(sim, players)
    sim:settle()
    expect.equal(count_hosts(players), 1)
    for _, player in ipairs(players) do
      local world = player:confirmed()
      expect.equal(world.players, { 1, 2, 3 })
      expect.equal(arena.fighter_of(world, ann), fighter)
      expect.equal(player:journal { "Shown", rocket, since = mark }, {}, "it kept its voice")
      expect.equal(#world.Chat.lines, 3)
      expect.matches(world.Chat.lines,
        { { text = "confirmed" }, { text = "in doubt" }, { text = "pending" } })
    end
  end)
end

scenario("a player who is cut off from the vote never hosts, and can join the successor", {
  game = "arena", tags = { "host-migration" },
}, function(sim)
  local players = join_players(sim, 3)
  local outcast = table.remove(players, 1)
  outcast:join { timeout = "6 s" }
  sim:wait_until_playing()
  sim:settle()
  outcast.link:partition()
  sim.server:crash()
  wait_for_new_epoch(sim, players)
  sim:wait_for(function() return outcast:info().ending end)
  expect.matches(outcast:info(), { state = "idle", hosting = false })
  expect.equal(count_hosts(players), 1)

  outcast.link:repair()
  outcast:join { host = sim:host() }
  wait_for_new_epoch(sim, { outcast })
end)

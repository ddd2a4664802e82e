-- The ways to host a match, and who is let in.
local heist = require "../_heist"

scenario("a host who plays sees no more than a guest would, alone or in company", {
  game = "heist", settings = heist.STILL, tags = { "one-path" }, server = { plays = true },
}, function(sim)
  local host = sim.server
  sim:wait_until_playing()
  sim:settle()
  heist.steal(sim, heist.thief_of(sim:world(), host))
  local guest = heist.join(sim, heist.BAD_LINK, "guest")
  local spectator = sim:join("spectator", { link = heist.BAD_LINK, spectator = true })
  heist.steal(sim, heist.thief_of(sim:world(), guest))
  sim:wait_until_playing()
  sim:settle()
  for _, player in ipairs { host, guest } do
    local world = player:confirmed()
    expect.equal(world:all("Haul"), { heist.thief_of(world, player) })
    expect.equal(world:find("Haul").Haul.pieces, 1)
    expect.equal(world:all("Patrol"), {})
  end
  expect.equal(spectator:confirmed().players, { 1, 2 })
end)

scenario("two matches of one game share nothing", {
  game = "arena", tags = { "rooms-isolated" },
}, function(sim)
  local annex = sim:start("annex", { dedicated = true })
  annex:host()
  local ann = sim:join("ann", { link = heist.BAD_LINK })
  local bob = sim:join("bob", { link = heist.BAD_LINK, host = annex })
  sim:wait_until_playing()
  ann:command("Say", { text = "here" })
  bob:command("Say", { text = "there" })
  sim:settle()
  expect.equal(ann:confirmed().Chat.lines, { { from = 1, text = "here" } })
  expect.equal(bob:confirmed().Chat.lines, { { from = 1, text = "there" } })

  -- Packets still in transit from the old match must not affect the new one.
  bob.down:set("delay 200ms 150ms duplicate 50%")
  sim:wait("300 ms")
  bob:join { host = sim.server }
  sim:wait_until_playing()
  sim:settle()
  expect.equal(bob:confirmed().Chat.lines, { { from = 1, text = "here" } })
  expect.equal(bob:player(), 2)
end)

scenario("a client with other match code is told so, over a bad network", {
  game = "heist", tags = { "handshake", "hot-reload" },
}, function(sim)
  local player = heist.join(sim, "lan", "player")
  sim:hot_reload { settings = { version = 2 } }
  sim:wait_for(function() return player:info().version == 2 end)
  local stranger = sim:join("stranger", { link = "delay 60ms 20ms loss 30%" })
  sim:wait_for(function() return stranger:info().ending end)
  expect.matches(stranger:info(), { state = "idle", ending = "other-version" })
  expect.equal(sim:world().players, { 1 })
end)

scenario("an address that never shows it can hear gets no more than it sent, and no place", {
  game = "heist", tags = { "handshake" },
}, function(sim)
  local deaf = sim:join("deaf", { down = "loss 100%" })
  sim:wait("1 s", function()
    expect.at_most(deaf.down:stats().sent_bytes, deaf.up:stats().delivered_bytes)
  end)
  expect.at_least(deaf.down:stats().sent, 2)
  expect.equal(sim:world().players, {})
  deaf.down:set("wifi")
  sim:wait_until_playing()
end)

for how, go_away in pairs {
  ["a crash"] = function(player)
    player:crash()
    return function()
      player:restart()
      player:rejoin()
    end
  end,
  ["a partition"] = function(player)
    player.link:partition()
    return function() player.link:repair() end
  end,
} do
  scenario("a player is back after " .. how .. ", with nothing that was removed meanwhile", {
    game = "heist", settings = heist.STILL, tags = { "reconnect", "field-fault" },
  }, function(sim)
    local _, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
    local thief, guard = heist.thief_of(sim:world(), bob), sim:world():all("Guard")[2]
    heist.show(sim, guard, bob)
    bob:command("Mark")
    heist.ignite(sim, bob)
    sim:wait_for(function()
      local world = bob:confirmed()
      return world:find("Marker") and world:get(guard).Spot and world:get(thief).Burning
    end)

    local come_back = go_away(bob)
    heist.place(sim, guard, heist.FAR_AWAY)
    local stolen = heist.steal(sim, thief)
    sim:wait("6 s")
    come_back()
    sim:wait_until_playing()
    sim:settle()
    local world = bob:presented()
    expect.matches(bob:info(), { player = 2 })
    expect.at_least(bob:info().reconnects + bob:info().worlds_received, 1)
    expect.equal(world.Self.entity, thief)
    expect.matches(world:get(thief), { Vitals = { health = 40 }, Haul = { pieces = 1 } })
    expect.equal(world:get(stolen), nil)
    for _, removed in ipairs { "Marker", "Spot", "Burning" } do
      expect.equal(world:all(removed), {}, removed)
    end
  end)
end

scenario("a place changes hands while its last holder has the same command waiting", {
  game = "pong", tags = { "commands-once" }, server = { timeout = "1 s" },
}, function(sim)
  local ann = sim:join("ann")
  sim:wait_until_playing()
  sim:join("bob")
  sim:wait_until_playing()
  ann.link:partition()
  ann:command("ResetScore")
  sim:wait_for(function() return #sim:world().players == 1 end)
  local cat = sim:join("cat")
  sim:wait_for(function() return cat:info().state == "playing" end)
  expect.equal(cat:player(), 1)
  cat:command("ResetScore")
  sim:wait_for(function() return sim:reached("command-run") == 1 end)
end)

scenario("a newcomer to a full match takes the slot of the player who has been away longest", {
  game = "pong", tags = { "reconnect" }, server = { timeout = "1 s" },
}, function(sim)
  local ann = sim:join("ann")
  sim:wait_until_playing()
  local bob = sim:join("bob")
  sim:wait_until_playing()
  bob:crash()
  sim:wait("500 ms")
  ann.link:partition()
  sim:wait_for(function() return #sim:world().players == 0 end)

  local cat = sim:join("cat")
  sim:wait_for(function() return cat:info().state == "playing" end)
  expect.equal(cat:player(), 2)
  ann.link:repair()
  sim:wait_for(function() return #sim:world().players == 2 end)
  expect.equal(ann:player(), 1)
end)

-- Players and spectators who come and go while a match runs.

scenario("someone joins on every tick of a span", {
  game = "arena", tags = { "late-join", "hash-equality", "field-fault" },
}, function(sim)
  local veteran = sim:join("veteran", { link = "delay 30ms" })
  sim:wait_until_playing()
  veteran:command("Say", { text = "said long before" })
  veteran:bot { input = { fire = "bullet" } }
  sim:wait("1 s")
  -- The span is longer than a reload, so some join just as a shot is fired.
  for tick = 1, 24 do
    sim:join("joiner " .. tick, { link = "delay 30ms", spectator = tick % 2 == 0 })
    sim:wait("1 tick")
  end
  sim:wait_until_playing()
  sim:settle()

  for _, machine in ipairs(sim:machines()) do
    expect.equal(#machine:confirmed().players, 13)
    expect.equal(machine:confirmed().Chat.lines, { { from = 1, text = "said long before" } })
    expect.matches(machine:info(), { desyncs = 0, worlds_received = 1 })
  end
end)

scenario("a large world is joined under loss, while the match goes on", {
  game = "puppets", tags = { "late-join", "loss-tolerance" },
}, function(sim)
  local veteran = sim:join("veteran", { link = "delay 20ms" })
  sim:wait_until_playing()
  veteran:command("Perform", { cues = { { verb = "crowd", value = 10000 } } })
  veteran:bot()
  sim:settle()

  local started, tick, before = sim:now(), sim:tick(), veteran:info()
  local link = "delay 60ms 20ms loss 20% reorder 5% rate 2mbit"
  local joiners = {
    sim:join("player", { link = link }), sim:join("spectator", { link = link, spectator = true }),
  }
  sim:wait_until_playing("60 s")
  expect.near(sim:tick() - tick, (sim:now() - started) * 60, 10, "the server never paused")
  expect.equal(veteran:info().window_waits, before.window_waits)

  sim:settle()
  local last = sim:world():all("Extra")[10000]
  for _, joiner in ipairs(joiners) do
    expect.at_least(joiner.down:stats().delivered_bytes, 10000 * 8)
    expect.equal(joiner:confirmed():get(last).Extra, last.Extra)
    expect.equal(joiner:info().worlds_received, 1)
  end
end)

for how, go in pairs { leaves = "leave", crashes = "crash" } do
  scenario("all see one tick for a player who joins and then " .. how, {
    game = "arena", tags = { "late-join", "field-fault" }, server = { timeout = "2 s" },
  }, function(sim)
    local watchers = {
      sim:join("near", { link = "lan" }),
      sim:join("far", { link = "delay 200ms 30ms loss 10%" }),
      sim:join("spectator", { link = "mobile", spectator = true }),
    }
    sim:wait_until_playing()
    local has_guest = {}
    local function compare_rosters()
      if has_guest[sim:tick()] ~= nil then
        return
      end
      has_guest[sim:tick()] = #sim:world().players == 3
      for _, watcher in ipairs(watchers) do
        local world = watcher:confirmed()
        if has_guest[world.tick] ~= nil then
          expect.equal(#world.players == 3, has_guest[world.tick])
        end
      end
    end

    local guest = sim:join("guest", { link = "delay 50ms" })
    sim:wait("1.5 s", compare_rosters)
    local seat = sim:world():find("Owner", { player = guest:player() })
    guest[go](guest)
    sim:wait("3.5 s", compare_rosters)
    for _, watcher in ipairs(watchers) do
      expect.equal(watcher:confirmed():get(seat), nil)
      expect.equal(#watcher:confirmed():all("Fighter"), 2)
    end
  end)
end

scenario("a third player is turned away from pong, and a spectator isn't", {
  game = "pong", tags = { "late-join" },
}, function(sim)
  sim:join("left")
  sim:join("right")
  sim:wait_until_playing()
  local third = sim:join("third", { link = "wifi" })
  local spectator = sim:join("spectator", { link = "wifi", spectator = true })
  sim:wait("2 s")
  expect.matches(third:info(), { state = "idle", ending = "full" })
  expect.matches(spectator:info(), { state = "playing", player = 0 })
end)

-- No record has been sent by then, so only the world can tell the joiner its count of commands.
scenario("a player who joins a match that is still waiting plays once it starts", {
  game = "tug", tags = { "late-join" }, server = { first_command = 500 },
}, function(sim)
  local left = sim:join("left")
  sim:wait("1 s")
  expect.matches(left:info(), { state = "loading", worlds_received = 1 })

  sim:join("right")
  sim:wait_until_playing()
  left:input { bytes = { 1 } }
  sim:wait_for(function() return sim:world():field("position") < 0 end)
end)

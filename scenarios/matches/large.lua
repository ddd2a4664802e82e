-- The most players, and a very large world. Both are costly, and so as short as they can be.

scenario("64 players finish a match on a lossy network", {
  game = "arena", settings = { ["local"] = "off", migration = "off" },
  tags = { "hash-equality", "loss-tolerance" },
}, function(sim)
  for i = 1, 64 do
    sim:join("player " .. i, { link = "delay 30ms 10ms loss 10%", frame_rate = 10 })
  end
  sim:wait_until_playing()
  for _, player in ipairs(sim:machines()) do
    player:bot()
  end
  sim:wait("1 s")
  sim:wait_for(function() return sim:reached("killed") > 0 end)
  sim:settle()
  expect.equal(#sim:world().players, 64)
  for _, player in ipairs(sim:machines()) do
    local info = player:info()
    expect.matches(info, { state = "playing", desyncs = 0, worlds_received = 1 }, player.name)
    expect.at_least(info.rollbacks, 5, player.name)
  end

  sim.server:leave()
  for _, player in ipairs(sim:machines()) do
    sim:wait_for(function() return player:info().ending end)
    expect.equal(player:info().ending, "closed", player.name)
  end
end)

scenario("a player joins a world of 100,000 entities at 10% loss, while it goes on", {
  game = "puppets", tags = { "late-join", "loss-tolerance" },
}, function(sim)
  sim.server:server_command("Perform", { cues = {
    { verb = "crowd", value = 100000 }, { verb = "spawn", name = "walker" },
    { tick = 1, verb = "walk", name = "walker", value = 1 },
  } })
  sim:wait("5 ticks")
  local started, tick = sim:now(), sim:tick()
  local joiner = sim:join("joiner", { link = "delay 20ms 5ms loss 10%", frame_rate = 10 })
  sim:wait_until_playing("60 s")
  expect.near(sim:tick() - tick, (sim:now() - started) * 60, 10, "the server never paused")
  joiner:command("Sign", { number = 1 })
  sim:settle()

  local world = joiner:confirmed()
  expect.equal(#world:all("Extra"), 100000)
  expect.at_least(world:find("Puppet").Body.position.x, world.tick - tick)
  expect.equal(#world.Guestbook.lines, 1)
  expect.matches(joiner:info(), { desyncs = 0, worlds_received = 1 })
  expect.at_least(joiner.down:stats().lost, 50)
end)

local function play(sim)
  sim:join("ann", { link = "delay 30ms" })
  sim:wait_until_playing()
  return sim:world().Counter.count
end

scenario("counts", { game = "pong", tags = { "quick" } }, function(sim)
  expect.at_least(play(sim), 1)
end)

-- The name has all that means something to CMake, JSON or the command line.
scenario('--in threes; [a]] {"${b}"} \\ é [', { game = "pong" }, function(sim)
  local before = play(sim)
  local tick = sim:tick()
  sim:wait("5 ticks")
  expect.equal(sim:world().Counter.count - before, 3 * (sim:tick() - tick))
end)

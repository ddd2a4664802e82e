-- Whole matches of heist, played by bots. The checks that every run has do most of the work.

scenario("four thieves and a spectator get through a heist on a bad network", {
  game = "heist", tags = { "hash-equality", "audiences", "view-converges" },
}, function(sim)
  local link = "delay 60ms 20ms loss 10% reorder 10% duplicate 5%"
  for i = 1, 4 do
    sim:join("thief " .. i, { link = link, frame_rate = i > 1 and 30 or nil })
      :bot { commands = { "Pilot", "Bandage", "Mark" }, command_every = "400 ms" }
  end
  sim:join("spectator", { link = link, spectator = true, frame_rate = 30 })
  for _, state in ipairs {
    "guard-seen", "guard-out-of-sight", "loot-seen", "loot-out-of-sight", "stole", "marked",
    "drone-taken", "drone-shared", "drone-released", "ignited", "bandaged", "burned-out", "died",
  } do
    sim:wait_for(function() return sim:reached(state) > 0 end, "120 s", state)
  end
  sim:settle()
  for _, machine in ipairs(sim:machines()) do
    expect.matches(machine:info(), { state = "playing", desyncs = 0 }, machine.name)
  end
end)

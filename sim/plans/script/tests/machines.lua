-- Time, devices, links and the life of a machine.
local PROBE = { game = "probe" }

scenario("time is counted in seconds, ticks and frames", PROBE, function(sim)
  local slow = sim:start("slow", { frame_rate = 10, steady = true, drift = 0 })
  local fast = sim:start("fast", { frame_rate = 100, steady = true, drift = 0 })
  for _, duration in ipairs { "500ms", " 0.5 S ", "30 Ticks" } do
    local before = sim:now()
    sim:wait(duration)
    expect.near(sim:now() - before, 0.5, 0.00001, duration)
  end
  expect.near(sim:tick(), 90, 3)

  local frames = fast:info().frames
  fast:wait("3 frames")
  expect.equal(fast:info().frames, frames + 3)
  frames = slow:info().frames
  local steps = 0
  sim:wait("2 frames", function() steps = steps + 1 end)
  expect.equal(slow:info().frames, frames + 2)
  expect.at_least(steps, 10)

  slow:pace { frame_rate = 50 }
  slow:wait("1 frame")
  frames = slow:info().frames
  sim:wait("1 s")
  expect.near(slow:info().frames - frames, 50, 1)
  expect.equal(sim:machines(), { slow, fast })
  fast:join()
  sim:wait_until_playing()
end)

scenario("devices reach local code, outside a match too", PROBE, function(sim)
  local ann = sim:start("ann")
  for key, code in pairs {
    W = 119, space = 32, Enter = 13, left = 128, alt = 134, f12 = 155, pointer = 160, pad63 = 255,
  } do
    ann:press(key)
    ann:wait("1 frame")
    expect.equal(ann:local_world().Desk.last_pressed, code, key)
  end
  ann:key_down("shift")
  ann:point(3, -4)
  ann:axis(1, 0.5)
  ann:type("héllo")
  ann:wait("2 frames")
  expect.matches(ann:local_world().Desk,
    { shift = true, pointer = { 3, -4 }, stick = 0.5, typed = "héllo" })
  ann:key_up("shift")
  ann:wait("1 frame")
  expect.falsy(ann:local_world().Desk.shift)
  expect.falsy(ann:confirmed() or ann:camera())
  ann:join()
  sim:wait_until_playing()
end)

scenario("each direction of a link has its own faults", PROBE, function(sim)
  local ann = sim:join("ann", { link = "delay 10ms", up = "delay 90ms" })
  sim:wait_until_playing()
  sim:wait("1 s")
  expect.near(ann:info().round_trip_us, 130000, 40000)
  expect.at_least(ann.up:stats().in_flight, ann.down:stats().in_flight + 1)

  ann.down:drop(3, 2)
  sim:wait("500 ms")
  expect.equal({ ann.up:stats().lost, ann.down:stats().lost, ann.link:stats().lost }, { 0, 3, 3 })

  for fault, cure in pairs { hold = "release", partition = "repair" } do
    local tick, lost = ann:confirmed().tick, ann.down:stats().lost
    ann.down[fault](ann.down)
    sim:wait("300 ms")
    expect.at_most(ann:confirmed().tick, tick + 3, fault)
    ann.down[cure](ann.down)
    sim:wait("300 ms")
    expect.at_least(ann:confirmed().tick, tick + 20, cure)
    expect.equal(ann.down:stats().lost > lost, fault == "partition")
  end

  ann.up:set("loss 100%")
  sim:wait("200 ms")
  expect.at_least(ann.up:stats().lost, 1)
end)

scenario("a stall stops all, or frames alone", PROBE, function(sim)
  local ann = sim:join("ann")
  sim:wait_until_playing()
  for stall, ticks_go_on in pairs { stall = false, stall_frames = true } do
    local before = ann:info()
    ann[stall](ann, "300 ms")
    sim:wait("290 ms")
    expect.equal(ann:info().frames, before.frames, stall)
    expect.equal(ann:info().ticks_run > before.ticks_run, ticks_go_on, stall)
    sim:settle()
  end
end)

scenario("a machine that crashed gets its player slot back", {
  game = "probe", server = { first_tick = 0xfffffff0, timeout = "1 s" },
}, function(sim)
  expect.equal(sim:tick(), 0xfffffff0)
  local ann, eye = sim:join("ann", { window = 9 }), sim:join("eye", { spectator = true })
  sim:wait_until_playing()
  expect.matches(ann:info(), { state = "playing", player = 1, window_ticks = 9, ending = false })
  expect.equal(eye:player(), 0)

  ann:crash()
  expect.equal(ann:info().state, "crashed")
  sim:wait_for(function() return #sim:world().players == 0 end, "1500 ms")
  ann:restart()
  expect.equal(ann:info().state, "idle")
  ann:rejoin()
  sim:wait_until_playing()
  expect.equal(ann:player(), 1)

  eye:quit()
  expect.count(eye:journal(), "Forgotten", #eye:journal("Shown"))
  sim.server:leave()
  sim:wait_for(function() return ann:info().ending == "closed" end)
end)

scenario("any machine can host", { game = "probe", server = { plays = true } }, function(sim)
  local ann = sim:start("ann")
  ann:host()
  local bob = sim:join("bob", { host = ann })
  sim:wait_until_playing()
  sim:settle()
  expect.equal(bob:confirmed().players, { 1, 2 })
  expect.equal(sim.server:presented().players, { 1 })
  bob:join()
  sim:wait_until_playing()
  sim:settle()
  expect.equal(sim:world().players, { 1, 2 })
end)

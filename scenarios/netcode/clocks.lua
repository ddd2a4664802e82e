-- How far a client runs ahead of the server, and counters that wrap.
local TICK_MS = 1000 / 60

-- Lets time pass, in which the client must run smoothly: never back, and never many ticks at once.
local function wait_smoothly(sim, client, duration)
  local latest = client:info().predicted_tick
  sim:wait(duration, function()
    local tick = client:info().predicted_tick
    expect.at_least(tick - latest, 0)
    expect.at_most(tick - latest, 2)
    latest = tick
  end)
end

-- For two seconds no input is late, and none is more than a few ticks early.
local function expect_just_enough_lead(sim, client, delay_ms)
  local late = sim.server:info().late_inputs
  wait_smoothly(sim, client, "2 s")
  expect.equal(sim.server:info().late_inputs, late)
  expect.at_most(client:info().predicted_tick - sim:tick(), delay_ms / TICK_MS + 5)
end

for _, drift in ipairs { -0.01, 0.01 } do
  scenario(("a clock that is off by %+d%% keeps its lead"):format(drift * 100), {
    game = "pong", tags = { "clock-sync" }, server = { drift = 0 },
  }, function(sim)
    local client = sim:join("client", { link = "delay 50ms", drift = drift, frame_rate = 60 })
    sim:wait_until_playing()
    local jumps = client:info().clock_jumps
    -- Left alone, it would be 12 ticks off by then.
    wait_smoothly(sim, client, "20 s")
    expect_just_enough_lead(sim, client, 50)
    expect.equal(client:info().clock_jumps, jumps)
  end)
end

scenario("the lead follows latency up and down by stretching ticks", {
  game = "pong", tags = { "clock-sync" },
}, function(sim)
  local client = sim:join("client", { link = "delay 20ms", frame_rate = 60 })
  sim:wait_until_playing()
  local jumps = client:info().clock_jumps
  for _, delay_ms in ipairs { 20, 150, 20 } do
    client.link:set(("delay %dms"):format(delay_ms))
    wait_smoothly(sim, client, "6 s")
    expect_just_enough_lead(sim, client, delay_ms)
  end
  expect.equal(client:info().clock_jumps, jumps)
end)

scenario("ticks and clocks wrap in the middle of a fight", {
  game = "arena", tags = { "hash-equality", "late-join" },
  server = { first_tick = (1 << 32) - 180, clock = -2000000 },
}, function(sim)
  local ann = sim:join("ann", { link = "mobile", clock = -2500000 })
  local bob = sim:join("bob", { link = "delay 80ms 20ms loss 10%", clock = -3500000 })
  sim:wait_until_playing()
  ann:bot()
  bob:bot()
  sim:wait_for(function() return sim:tick() >= (1 << 32) - 6 end)
  local joiner = sim:join("joiner", { link = "delay 30ms" })
  sim:wait("3 s")

  for _, client in ipairs { ann, bob, joiner } do
    local info = client:info()
    expect.matches(info, { state = "playing", desyncs = 0, worlds_received = 1 })
    expect.near(info.confirmed_tick, sim:tick(), 40)
    expect.at_most(info.round_trip_us, 500000)
  end
  expect.at_most(sim:tick(), 200)
end)

-- Ticks and clocks that pass the limits of their types.
local heist = require "../_heist"

for limit, first_tick in pairs { ["2^31"] = (1 << 31) - 150, ["2^32"] = (1 << 32) - 150 } do
  scenario("updates reach a guard who stood idle while the tick passed " .. limit, {
    game = "heist", settings = heist.STILL, tags = { "counters-wrap", "field-fault" },
    server = { first_tick = first_tick },
  }, function(sim)
    local function ticks_played() return (sim:tick() - first_tick) % (1 << 32) end
    local ann = heist.join(sim, "delay 30ms 10ms loss 5%", "ann")
    local guard = sim:world():find("Guard")
    heist.place(sim, guard, { -8, -4 })
    sim:settle()
    expect.at_most(ticks_played(), 149)
    sim:wait_for(function() return ticks_played() > 160 end)
    heist.place(sim, guard, { -7, -4 })
    local thief = heist.thief_of(sim:world(), ann)
    heist.steal(sim, thief)
    sim:settle()
    local world = ann:presented()
    expect.equal(world:get(guard).Spot.position, { x = -7, y = -4 })
    expect.equal(world:get(thief).Mission.pieces_wanted, thief.Mission.pieces_wanted - 1)
    expect.equal(ann:info().worlds_received, 1)
  end)
end

scenario("pings stay true as clocks pass 25 days, and every other limit", {
  game = "pong", tags = { "counters-wrap", "field-fault" },
  server = { clock = (1 << 31) * 1000 - 1500000 },
}, function(sim)
  for name, limit_us in pairs {
    ["2^31 ms"] = (1 << 31) * 1000, ["2^32 ms"] = (1 << 32) * 1000,
    ["2^32 us"] = 1 << 32, ["2^63 us"] = 1 << 63, ["2^64 us"] = 0,
  } do
    sim:join(name, {
      link = "delay 50ms", clock = limit_us - 2000000, frame_rate = 30,
      spectator = #sim:machines() >= 2,
    })
  end
  sim:wait_until_playing()
  expect.at_most(sim:now(), 1.4)
  for _ = 1, 25 do
    sim:wait("100 ms")
    for _, machine in ipairs(sim:machines()) do
      expect.near(machine:info().round_trip_us, 120000, 40000, machine.name)
    end
  end
end)

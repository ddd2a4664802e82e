-- A rebuilt game that is swapped in during play.
local heist = require "../_heist"

scenario("one machine swaps its local code, which forgets and is shown all again", {
  game = "heist", settings = heist.STILL, tags = { "hot-reload" },
}, function(sim)
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local guard = sim:world():find("Guard")
  heist.show(sim, guard, ann)
  sim:settle()
  local mark = sim:mark()
  ann:hot_reload()
  sim:settle()
  expect.in_order(ann:journal { since = mark },
    { "Hidden", guard }, { "Forgotten", guard }, { "Shown", guard })
  expect.equal(ann:presented():get(guard).Footsteps.voice, 2)
  expect.equal(bob:journal { since = mark }, {})
  expect.matches(ann:info(), { version = 1, worlds_received = 1 })
end)

scenario("new match code starts on one tick everywhere, once all have it", {
  game = "heist", settings = heist.STILL, tags = { "hot-reload" },
}, function(sim)
  local ann, bob = heist.join(sim, heist.BAD_LINK, "ann", "bob")
  local slower = { settings = { version = 2, speed = 1.5 } }
  local function step_of_a_tick()
    local before = sim:world()
    sim:wait_for(function() return sim:tick() > before.tick end)
    local function x(world) return heist.thief_of(world, ann).Body.position.x end
    return (x(sim:world()) - x(before)) / (sim:tick() - before.tick)
  end
  ann:input { move_x = 1 }
  sim.server:hot_reload(slower)
  ann:hot_reload(slower)
  sim:settle()
  expect.near(step_of_a_tick(), 6 / 60, 0.001)
  bob:hot_reload(slower)
  sim:wait_for(function() return ann:info().version == 2 and bob:info().version == 2 end)
  expect.near(step_of_a_tick(), 1.5 / 60, 0.001)
  sim:settle()
  for _, player in ipairs { ann, bob } do
    expect.matches(player:info(), { state = "playing", desyncs = 0, worlds_received = 1 })
  end
end)

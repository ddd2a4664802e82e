-- What a client predicts, when it rolls back, and what it does at the end of its window.
local Stage = require "../_stage"

local function steps(world, machine)
  return world.Stage.steps[machine:player()]
end

scenario("a client applies its own input at once", {
  game = "puppets", tags = { "prediction-rollback" },
}, function(sim)
  local slow = Stage.open(sim).slow
  local before = slow:predicted()
  slow:input { step = 1 }
  sim:wait("100 ms")
  expect.equal(steps(slow:predicted(), slow), slow:predicted().tick - before.tick)
  expect.equal(steps(sim:world(), slow), 0)
end)

scenario("guesses that hold replay nothing", {
  game = "puppets", tags = { "prediction-rollback" },
}, function(sim)
  local stage = Stage.open(sim)
  local slow, fast = stage.slow, stage.fast
  fast:input { step = 1 }
  sim:settle()
  local before = slow:info()
  for step = 1, 5 do
    slow:input { step = step }
    sim:wait("200 ms")
    local ahead = slow:predicted().tick - slow:confirmed().tick
    expect.equal(steps(slow:predicted(), fast), steps(slow:confirmed(), fast) + ahead)
  end
  sim:settle()
  local after = slow:info()
  expect.equal(after.rollbacks, before.rollbacks)
  expect.equal(after.ticks_run - before.ticks_run, after.predicted_tick - before.predicted_tick)
end)

local surprises = {
  ["an input that changes nothing"] = function(stage) stage.fast:input { wave = true } end,
  ["a command that changes nothing"] = function(stage) stage.fast:command("Poke") end,
  ["a join"] = function(stage) stage.sim:join("third") end,
  ["a leave"] = function(stage) stage.fast:leave() end,
}
for surprise, spring in pairs(surprises) do
  scenario(surprise .. " rolls back", {
    game = "puppets", tags = { "prediction-rollback" },
  }, function(sim)
    local stage = Stage.open(sim)
    local before = stage.slow:info()
    spring(stage)
    sim:wait("1 s")
    expect.equal(stage.slow:info().rollbacks, before.rollbacks + 1)
    expect.at_least(stage.slow:info().ticks_undone - before.ticks_undone, 30)
  end)
end

scenario("the server repeats an input when the next is late", {
  game = "puppets", tags = { "prediction-rollback" },
}, function(sim)
  local fast = Stage.open(sim).fast
  fast:input { step = 2 }
  sim:settle()
  fast.up:hold()
  fast:input { step = -9 }
  local before = sim:world()
  sim:wait("500 ms")
  expect.equal(steps(sim:world(), fast), steps(before, fast) + 2 * (sim:tick() - before.tick))
  expect.at_least(sim.server:info().late_inputs, 20)
end)

scenario("a wrong guess is no desync", {
  game = "puppets", tags = { "prediction-rollback", "hash-equality", "field-fault" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:begin_mispredicting { predicted = "spawn ghost" }
  stage:wait_for_puppet("ghost")
  local predicted = stage.slow:predicted()
  sim:wait_for(function() return sim:tick() >= predicted.tick end)
  expect.equal(sim:world():all("Puppet"), {})
  stage:finish()
  expect.matches(stage.slow:info(), { desyncs = 0, worlds_received = 1 })
  expect.reached("spawn-undone")
end)

scenario("a client waits at the end of its window, and then catches up", {
  game = "puppets", tags = { "prediction-window" },
}, function(sim)
  local other = sim:join("other", { link = "lan" })
  local client = sim:join("client", { link = "delay 30ms", window = 16 })
  sim:wait_until_playing()
  sim:settle()
  client.down:hold()
  other:input { step = 1 }
  sim:wait("700 ms", function()
    expect.at_most(client:info().predicted_tick - client:info().confirmed_tick, 16)
  end)
  expect.equal(client:info().predicted_tick - client:info().confirmed_tick, 16)
  expect.at_least(client:info().window_waits, 1)

  other:input {}
  client.down:release()
  sim:settle()
  expect.equal(steps(client:presented(), other), steps(sim:world(), other))
  expect.equal(client:info().worlds_received, 1)
end)

scenario("a correction that arrives as the window fills is applied", {
  game = "puppets", tags = { "prediction-window", "field-fault" },
}, function(sim)
  local left, right = sim:join("left", { link = "lan" }), sim:join("right", { link = "lan" })
  local client = sim:join("client", { link = "delay 30ms", window = 16, frame_rate = 60 })
  sim:wait_until_playing()
  -- The correction comes a tick later each time: before the window is full, as it fills, and after.
  for ticks = 6, 20 do
    sim:settle()
    client.down:hold()
    left:input { step = 1 }
    sim:wait("2 ticks")
    left:input {}
    right:input { step = 1 }
    sim:wait("2 ticks")
    right:input {}
    sim:wait(ticks - 4 .. " ticks")
    client.down:release()
    sim:settle()
    expect.equal(client:presented().Stage.steps, sim:world().Stage.steps)
  end
  expect.at_least(steps(sim:world(), right), 15)
  expect.at_least(client:info().window_waits, 1)
  expect.matches(client:info(), { desyncs = 0, worlds_received = 1 })
end)

scenario("a mispredicted roll of the dice is taken back", {
  game = "puppets", tags = { "match-random" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn ann, spawn bob")
  stage:begin_mispredicting { predicted = "roll ann", real = "+1 roll bob, roll ann" }
  local first_roll = sim:wait_for(function()
    local value = stage:puppet("ann").Puppet.value
    return value ~= 0 and value
  end)
  stage:finish()
  expect.equal(stage:puppet("bob").Puppet.value, first_roll)
  expect.not_equal(stage:puppet("ann").Puppet.value, first_roll)
  expect.reached("rollback")
end)

scenario("queries go in one order after a rollback, after joining and on the server", {
  game = "puppets", tags = { "order-from-state" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn a, spawn b, spawn c, spawn d, +1 dress c, destroy b, +2 spawn e, spawn f")
  stage:mispredict {
    predicted = "destroy a, undress c, +1 spawn x, spawn y",
    real = "destroy d, remake a, +1 dress e, spawn g",
  }
  local joiner = sim:join("joiner")
  sim:wait_until_playing()
  sim:settle()

  local order = sim:world().Stage.roll_call
  expect.equal(#order, 5)
  expect.equal(stage.slow:predicted().Stage.roll_call, order)
  expect.equal(joiner:predicted().Stage.roll_call, order)
  expect.reached("spawn-undone")
  expect.reached("destroy-undone")
end)

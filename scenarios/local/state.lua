-- Frame time, references to the match's entities, and containers.
local arena = require "../_arena"
local Stage = require "../_stage"

scenario("a frame's length is true at launch, while connecting and after a stall", {
  game = "puppets", tags = { "frame-dt" },
}, function(sim)
  local client = sim:start("client", { frame_rate = 50, drift = 0 })
  local function stopwatch() return client:local_world().Stopwatch end
  expect.equal(stopwatch().launch_s, 0)

  client.link:hold()
  client:join()
  sim:wait("1 s")
  expect.equal(client:info().state, "connecting")
  expect.near(stopwatch().total_s, sim:now(), 0.05)
  client.link:release()
  sim:wait_until_playing()

  client:stall("2 s")
  sim:wait("3 s")
  expect.near(stopwatch().longest_s, 2, 0.05)
  expect.near(stopwatch().total_s, sim:now(), 0.05)
  expect.equal(stopwatch().shortest_s, 0)
end)

for _, frame_rate in ipairs { 30, 144 } do
  scenario(("a hit flashes for half a second at %d frames a second"):format(frame_rate), {
    game = "arena", tags = { "frame-dt" },
  }, function(sim)
    local hunter = sim:join("hunter", {
      link = "delay 30ms", frame_rate = frame_rate, steady = true, drift = 0,
    })
    local prey = sim:join("prey")
    sim:wait_until_playing()
    arena.open_fire(sim, hunter, prey, "rocket")
    local function flashing() return #hunter:drawn { view = "draw_flash" } > 0 end
    sim:wait_for(flashing)
    local started = sim:now()
    sim:wait_for(function() return not flashing() end)
    expect.near(sim:now() - started, 0.5, 1 / frame_rate)
  end)
end

-- Each time that a puppet is shown it gets a spotlight, which keeps a reference and draws its name.
scenario("a reference holds through rollbacks, a repair and the re-adding of all components", {
  game = "puppets", tags = { "local-refs" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  stage:mispredict { predicted = "remake hero", real = "+1 remake hero" }
  stage:desync_and_repair()
  expect.equal(stage:drawn("spotlight"), { "hero" })

  -- The confirmed world keeps it alive through a mispredicted destroy.
  stage:mispredict { predicted = "destroy hero" }
  expect.equal(stage:drawn("spotlight"), { "hero", "hero" })
  stage:set_up("destroy hero")
  expect.equal(stage:drawn("spotlight"), { "(dead)", "(dead)" })
end)

scenario("a reference holds through a reconnect", {
  game = "puppets", tags = { "local-refs" }, server = { timeout = "2 s" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero")
  stage.slow.link:partition()
  sim:wait("4 s")
  stage.slow.link:repair()
  sim:wait_for(function() return stage.slow:info().worlds_received == 2 end)
  sim:wait_until_playing()
  expect.equal(stage.slow:info().reconnects, 1)
  expect.equal(stage:drawn("spotlight"), { "hero" })
end)

scenario("a dead reference stays dead, whoever has its handle or its identity", {
  game = "puppets", tags = { "local-refs" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:mispredict { predicted = "spawn rocket", real = "spawn bullet" }
  expect.equal(stage:drawn("spotlight"), { "(dead)", "bullet" })
  expect.reached("handle-reused")

  stage:mispredict { predicted = "spawn hero, +6 destroy hero", real = "spawn hero" }
  expect.equal(stage:drawn("spotlight"), { "(dead)", "(dead)", "bullet", "hero" })

  stage.slow:join()
  sim:wait_until_playing()
  sim:settle()
  expect.equal(stage:drawn("spotlight"),
    { "(dead)", "(dead)", "(dead)", "(dead)", "bullet", "hero" })
end)

scenario("containers roll back, and reach a joiner whole", {
  game = "puppets", tags = { "containers" },
}, function(sim)
  local stage = Stage.open(sim)
  stage:set_up("spawn hero, +1 pack hero 30")
  stage:mispredict {
    predicted = "pack hero 1, +1 pack hero 2, +2 pack hero 3, +3 pack hero 4",
    real = "pack hero 10, +1 pack hero 30",
  }
  local joiner = sim:join("joiner", { link = "mobile" })
  sim:wait_until_playing()
  for _, world in ipairs { sim:world(), stage.slow:presented(), joiner:presented() } do
    expect.equal(stage:puppet("hero", world).Bag, {
      label = "last packed: 30",
      list = { 30, 10, 30 },
      set = { 10, 30 },
      map = { [10] = 1, [30] = 2 },
      grid = { width = 2, height = 3, { 0, 30 }, { 0, 10 }, { 0, 30 } },
    })
  end
  expect.reached("rollback")
end)

-- Local state, the screen and a slider, as the sample game sparkler uses them.
local function sparks(machine)
  return #machine:local_world():all("Spark")
end

local function life(machine)
  return machine:local_world().Settings.spark_life_s
end

scenario("a title with no match slides its banner in, and its button joins one", {
  game = "sparkler", tags = { "local-scenes", "local-tasks", "widget-click", "widget-theme" },
}, function(sim)
  local ann = sim:start("ann", { frame_rate = 60 })
  sim:wait("250 ms")
  expect.near(ann:local_world().Banner.shown, 0.5, 0.05)
  expect.equal(ann:drawn { view = "leave_trail" }, {})
  expect.matches(ann:drawn()[1], { kind = "clear" })
  expect.count(ann:drawn { view = "show_title" }, { kind = "rect", corner_radius = 6 }, 2)
  sim:wait("300 ms")
  expect.near(ann:drawn { text = "Sparkler" }[1].position.y, 120)

  ann:click("Frame rate")
  ann:click("Join")
  sim:wait_for(function() return ann:info().state == "playing" end)
  sim:settle()
  expect.equal(ann:widgets { label = "Join" }, {})
  expect.truthy(ann:local_world().Settings.shows_frame_rate)
end)

scenario("a ball leaves local sparks, which last equally long at any frame rate", {
  game = "sparkler", tags = { "local-world", "frame-dt" },
}, function(sim)
  local slow = sim:join("slow", { frame_rate = 30, steady = true })
  local fast = sim:join("fast", { frame_rate = 120, steady = true })
  sim:wait_until_playing()
  sim:wait("600 ms")
  expect.near(sparks(slow), 15, 1)
  expect.near(sparks(fast), 60, 1)
  expect.equal(#sim:world():all("Body"), 1)
  expect.count(slow:drawn(), { text = (sparks(slow) - 1) .. " sparks" }, 1)
end)

scenario("the pointer makes sparks and smoke where it is in the world, on any screen", {
  game = "sparkler", tags = { "camera", "screen-size" },
}, function(sim)
  sim:join("ann")
  local bob = sim:start("bob", { screen = { 600, 900 } })
  bob:wait("1 frame")
  expect.matches(bob:screen(), { width = 600, height = 900 })
  bob:point(450, 300)
  bob:press("pointer")
  bob:wait("1 frame")
  expect.near(bob:local_world():find("Spark").Body.position, { x = 2, y = 2 })

  local early = bob:drawn { view = "drift_smoke" }[1]
  bob:resize(1000, 500)
  sim:wait("500 ms")
  local late = bob:drawn { view = "drift_smoke" }[1]
  expect.near(late.position.x, 2)
  expect.truthy(late.position.y > early.position.y and late.color < early.color)
  expect.matches(bob:widget("Spark life"), { y = 452, width = 832 })
  sim:wait("600 ms")
  expect.equal(bob:drawn { kind = "circle" }, {})

  bob:crash()
  bob:restart()
  bob:wait("1 frame")
  expect.equal(bob:screen().width, 1000)
end)

scenario("a slider keeps hold of the pointer, and the game sees none of that drag", {
  game = "sparkler", tags = { "widget-drag", "widget-takes-pointer" },
}, function(sim)
  sim:join("ann")
  local bob = sim:start("bob")
  bob:drag("Spark life", 1.5)
  bob:wait("1 frame")
  expect.near(life(bob), 1.5)

  bob:hover("Spark life")
  bob:key_down("pointer")
  bob:point(5000, 100)
  bob:wait("2 frames")
  expect.matches(bob:widget("Spark life"), { value = 2, held = true, hovered = false })
  expect.truthy(bob:screen().pointer_on_ui)
  expect.equal(bob:drawn { kind = "circle" }, {})

  bob:key_up("pointer")
  bob:point(0, 100)
  bob:wait("2 frames")
  expect.equal(life(bob), 2)
  expect.equal(sparks(bob), 1)
end)

-- Meshes, a camera with perspective and owner state, as the sample game gallery uses them.
local PLAIN = { detail = 2 }

scenario("each machine bakes a mesh of 100,000 vertices once, and none is sent it", {
  game = "gallery", tags = { "meshes", "local-fields-outside-match" },
}, function(sim)
  local ann = sim:join("ann", { link = "delay 30ms" })
  sim:wait_until_playing()
  expect.at_most(ann.down:stats().sent_bytes, 5000)
  ann:roll_back(10, { walk = 1 })
  ann:fetch_world()
  sim:wait("200 ms")
  expect.matches(ann:drawn { view = "draw_box" }[1],
    { vertices = 6 * 130 * 130, triangles = 12 * 129 * 129, position = { x = -3, y = 1, z = -2 } })
  expect.equal(sim:reached("box-baked"), 1)
  expect.equal(ann:drawn { view = "draw_floor", kind = "mesh" }[1].pixels, 64 * 64)
end)

scenario("a first-person camera follows its player, and sees only the others' bodies", {
  game = "gallery", settings = PLAIN, tags = { "camera", "ownership-filter" },
}, function(sim)
  local ann = sim:join("ann")
  sim:wait_until_playing()
  local bob = sim:join("bob")
  sim:wait_until_playing()
  ann:input { turn = 1 }
  sim:wait("200 ms")
  ann:input {}
  sim:settle()
  local own = ann:presented():find("Owner", { player = ann })
  expect.near(ann:camera().position, { x = 0, y = 1.6, z = 7 })
  expect.near(ann:camera().rotation.y, math.sin(own.Visitor.heading / 2), 0.01)
  expect.near(ann:camera().field_of_view, math.rad(70))
  expect.equal(#ann:drawn { view = "draw_body" }, 1)
  expect.equal(bob:drawn { view = "draw_body" }[1].entity, own)
  expect.equal(#ann:drawn { view = "draw_health_bar" }, 1)
  expect.equal(bob:drawn { view = "draw_health_bar" }, {}, "she is behind him")
end)

scenario("a click places a statue on the floor, whose model is released when it goes", {
  game = "gallery", settings = PLAIN, tags = { "camera", "meshes", "forgotten-once" },
}, function(sim)
  local ann = sim:join("ann", { link = "delay 30ms" })
  sim:wait_until_playing()
  sim:settle()
  for _, x in ipairs { 2, -1 } do
    ann:point_at(x, 0, -4)
    ann:press("pointer")
    sim:settle()
    expect.near(sim:world():find("Statue").Statue.position, { x = x, y = 0, z = -4 }, 0.001)
  end
  local renderer = ann:local_world().Renderer
  expect.equal(renderer.loaded, 1)
  expect.at_least(renderer.last_handle, 2)
  expect.equal(ann:drawn { view = "draw_statue" }[1].material, renderer.last_handle)
end)

scenario("a visitor burns and heals, and only its player knows by exactly how much", {
  game = "gallery", settings = PLAIN, tags = { "system-sides", "self-block", "public-summary" },
}, function(sim)
  local ann, bob = sim:join("ann"), sim:join("bob")
  sim:wait_until_playing()
  sim:settle()
  local mark = sim:mark()
  ann:click("Touch the candle")
  local visitor = sim:wait_for(function() return ann:confirmed():find("Burning") end)
  sim:wait_for(function() return not ann:confirmed():get(visitor).Burning end)
  local health = ann:confirmed():get(visitor).Vitals.health
  expect.near(health, 1000 - 30 * 7, 10)
  expect.falsy(bob:confirmed():get(visitor).Vitals)
  expect.near(bob:confirmed():get(visitor).HealthBar.fill, 255 * health / 1000, 8)
  expect.equal(ann:self_blocks { since = mark }[2].groups, { "health" })
  sim:wait("200 ms")
  expect.at_least(ann:confirmed():get(visitor).Vitals.health, health + 5)
  expect.equal(sim:world():all("Statue"), {})
end)

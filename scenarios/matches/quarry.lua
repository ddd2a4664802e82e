-- Dynamic containers, in the match and in local state.

scenario("dynamic containers roll back, reach a late joiner and stay with their audience", {
  game = "quarry", tags = { "dynamic-content", "dynamic-placement" },
}, function(sim)
  local ann = sim:join("ann", { link = "delay 60ms 20ms loss 5%" })
  local bob = sim:join("bob", { link = "delay 30ms" })
  sim:wait_until_playing()
  -- They dig the same pits in opposite orders, and more than fit in one block.
  for i = 0, 69 do
    ann:command("Dig", { x = i % 12, y = i // 12 })
    bob:command("Dig", { x = (69 - i) % 12, y = (69 - i) // 12 })
    sim:wait("1 ticks")
  end
  local late = sim:join("late")
  sim:wait_until_playing()
  late:command("Dig", { x = 3, y = 1 })
  sim:settle()
  expect.at_least(ann:info().rollbacks, 5)

  local world = late:confirmed()
  expect.matches(world.Ground.depths, { width = 12, height = 12 })
  expect.equal(world.Ground.depths[2][4], 3)
  expect.equal(world.Records.digs,
    { [ann:player()] = 70, [bob:player()] = 70, [late:player()] = 1 })
  expect.equal(#world.Records.pits, 70)
  expect.equal(world.Records.pits[13], 1 << 32)
  expect.equal(#world.Records.news, 141)
  expect.contains(world.Records.news, "stone of layer 3 at 3, 1")
  expect.equal(#world:all("Inventory"), 1)
  expect.truthy(world:find("Inventory", { items = { { name = "stone of layer 3", count = 1 } } }))
end)

scenario("copies of a container keep their own contents, and outlast the match", {
  game = "quarry", tags = { "dynamic-values", "verified-read" },
}, function(sim)
  local ann = sim:join("ann", { link = "delay 100ms" })
  sim:wait_until_playing()
  sim:settle()
  ann:command("Dig", { x = 1, y = 2 })
  sim:wait("50 ms")
  local predicted = ann:predicted()
  expect.equal(ann:drawn { view = "show_news" }, {}, "only confirmed news is shown")
  ann:command("Dig", { x = 1, y = 2 })
  sim:settle()
  expect.equal(predicted.Records.news, { "stone of layer 1 at 1, 2" })
  expect.equal(ann:drawn { view = "show_news" }[1].text, "stone of layer 2 at 1, 2")

  ann:leave()
  sim:wait("1 s")
  expect.equal(ann:local_world().Finds.latest, "stone of layer 2")
  expect.equal(ann:journal { "Found" }[1].fields.name, "stone of layer 1")
end)

scenario("a mesh of 100,000 vertices in a local field costs the network nothing", {
  game = "quarry", settings = { side = "317" }, tags = { "dynamic-cost" },
}, function(sim)
  local ann = sim:join("ann", { frame_rate = 30 })
  sim:wait_until_playing()
  sim:settle()
  local joined = ann.down:stats().sent_bytes
  expect.at_most(joined, 3 * 317 * 317, "the grid, at two bytes for each cell")

  ann:command("Dig", { x = 300, y = 200 })
  sim:wait("500 ms")
  expect.at_most(ann.down:stats().sent_bytes - joined, 2000)
  expect.equal(ann:drawn { view = "draw_ground" }[1].vertices, 317 * 317)
end)

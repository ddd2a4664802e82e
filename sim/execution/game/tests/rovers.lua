scenario("two rovers", { players = 2 }, function(sim)
  local ann = sim:join("ann", { link = "delay 40ms" })
  sim:wait("1 s")
  expect.equal(sim:tick(), 0)
  sim:join("bob")
  sim:wait_until_playing()
  ann:input { bytes = { 2 } }
  sim:settle()
  local world = ann:confirmed()
  expect.equal(world:field(("rovers[%d].heading"):format(ann:player() - 1)), 2)
  expect.equal(world:field("rovers[2].x"), world.tick - 1)
  expect.equal(world:field("speeds"), "speeds")
end)

local lottery = { settings = { quirk = "garbage lottery" }, ignore = { "winner" } }

scenario("a lottery", lottery, function(sim)
  sim:join("ann")
  sim:wait("3 s")
  expect.truthy(sim:world():field("winner") ~= 0)
end)

scenario("a misspelt path", function(sim)
  sim:world():field("scor")
end)

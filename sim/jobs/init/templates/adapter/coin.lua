-- Each scenario is one test of CTest's. Desyncs are looked for in all of them, unasked.
local PAD_RIGHT = 2

scenario("everyone sees who took the coin", { game = "@NAME@" }, function(sim)
  local near = sim:join("near", { link = "lan" })
  local far = sim:join("far", { link = "delay 120ms 20ms loss 5%" })
  sim:wait_until_playing()
  far:input { bytes = { PAD_RIGHT } }
  sim:wait("1 s")
  sim:settle()
  local score = ("runners[%d].score"):format(far:player() - 1)
  expect.at_least(near:confirmed():field(score), 1)
end)

scenario("bots play through a partition", { game = "@NAME@" }, function(sim)
  local ann = sim:join("ann", { link = "wifi" })
  local bob = sim:join("bob", { link = "delay 80ms loss 10%" })
  ann:bot()
  bob:bot()
  sim:wait_until_playing()
  sim:wait("2 s")
  bob.link:partition()
  sim:wait("500 ms")
  bob.link:repair()
  sim:wait("2 s")
  expect.at_least(bob:info().rollbacks, 1)
end)

-- Runs whose timelines the tests know in advance.
local hostile = [[</script><img src=x onerror="document.title='hacked'"><!-- {{data}} &amp; ']]

scenario("calm", { game = "./billboard.so" }, function(sim)
  local ann = sim:join("ann", { link = "delay 50ms" })
  local bob = sim:join("bob", { link = "delay 10ms" })
  sim:wait("1500 ms")
  ann.link:partition()
  sim:wait("300 ms")
  ann.link:repair()
  bob:roll_back(7, { fire = true })
  sim:wait("200 ms")
  bob:crash()
  sim:wait("500 ms")
end)

scenario("parting", { game = "./billboard.so" }, function(sim)
  local ann = sim:join("ann", { link = "delay 50ms" })
  sim:join("bob", { link = "delay 10ms" })
  sim:wait("1500 ms")
  ann:corrupt("Ball")
  sim:wait("1 s")
end)

scenario("crowd", { game = "./billboard.so" }, function(sim)
  local last
  for number = 1, 14 do
    last = sim:join("p" .. number, { frame_rate = 5 })
  end
  sim:wait("32 s")
  last:corrupt("Ball")
  sim:wait("2 s")
end)

scenario("named " .. hostile, { game = "./billboard.so" }, function(sim)
  sim:join("<b>&amp;</script>")
  sim:wait("500 ms")
  expect.equal(1, 2, hostile .. "\27[31m")
end)

scenario("scene", { game = "./billboard.so" }, function(sim)
  sim:join("ann", { frame_rate = 5, screen = { 800, 450 } })
  sim:wait("1200 ms")
end)

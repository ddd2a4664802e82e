-- A game with no save and load, whose machines wait for each tick's inputs.

-- Holds the order for less time than a caravan takes, and waits until the caravans have arrived.
local function trade_with_dunmere(sim, trader)
  trader:input { bytes = { 1, 3 } }
  sim:wait("5 ticks")
  trader:input { bytes = { 0, 0 } }
  sim:settle()
  sim:wait("1 s")
  sim:settle()
end

local function visits(world, slot)
  return world:field(('traders[%d].visits["Dunmere"]'):format(slot))
end

scenario("a short input reaches a lockstep match over a very slow link", {
  game = "caravans", tags = { "lockstep-adapter", "lockstep-waits", "hash-equality" },
}, function(sim)
  local far = sim:join("far", { link = "delay 900ms 50ms loss 10%" })
  sim:wait_until_playing("30 s")
  sim:wait("3 s")
  trade_with_dunmere(sim, far)
  expect.equal(visits(sim:world(), 0), 3)
  expect.equal(visits(far:confirmed(), 0), 3)
  expect.matches(far:info(), { rollbacks = 0, window_waits = 0 })
end)

scenario("a late joiner of a lockstep match runs it from its start", {
  game = "caravans", tags = { "lockstep-catch-up", "late-join" },
}, function(sim)
  local veteran = sim:join("veteran", { link = "delay 30ms" })
  sim:wait_until_playing()
  trade_with_dunmere(sim, veteran)
  local joiner = sim:join("joiner", { link = "mobile" })
  sim:wait_until_playing()
  trade_with_dunmere(sim, joiner)
  expect.equal(visits(joiner:confirmed(), 0), 3)
  expect.equal(visits(veteran:confirmed(), 1), 3)
end)

scenario("a player who reconnects to a lockstep match runs the ticks that it missed", {
  game = "caravans", tags = { "lockstep-catch-up", "reconnect" }, server = { timeout = "1 s" },
}, function(sim)
  local steady = sim:join("steady", { link = "delay 30ms" })
  local cut_off = sim:join("cut off", { link = "delay 30ms" })
  sim:wait_until_playing()
  cut_off.link:partition()
  steady:input { bytes = { 1, 3 } }
  sim:wait("5 ticks")
  steady:input { bytes = { 0, 0 } }
  sim:wait("2 s")
  cut_off.link:repair()
  sim:settle()
  expect.reached("reconnect")
  expect.equal(visits(cut_off:confirmed(), steady:player() - 1), 3)
end)

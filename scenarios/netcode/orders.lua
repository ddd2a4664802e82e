-- Commands that name a unit whose spawn the sender has only predicted.
local muster = require "../_muster"

local function orders_of(sim, machine)
  local counts = {}
  for i, unit in ipairs(muster.units_of(sim:world(), machine)) do
    counts[i] = unit.Unit.orders
  end
  return counts
end

for how, command in pairs { summoned = "Summon", trained = "Train" } do
  scenario("an order reaches a " .. how .. " unit that gets another tick, handle and number", {
    game = "muster", tags = { "predicted-orders", "local-refs" },
  }, function(sim)
    local ann, bob = muster.join(sim)
    ann.link:hold()
    bob:command("Summon")
    ann:command(command)
    local predicted = muster.wait_for_unit(sim, ann, 1)
    ann:command("March", { units = { predicted }, goal = { 5, 5 } })
    sim:wait("200 ms")
    ann.link:release()
    sim:settle()

    expect.not_equal(muster.units_of(sim:world(), ann)[1].handle, predicted.handle)
    expect.equal(orders_of(sim, ann), { 1 })
    expect.equal(orders_of(sim, bob), { 0 })
    expect.reached("order-redirected")
  end)
end

scenario("all of a player's hasty orders arrive on a bad link, while another player spawns too", {
  game = "muster", tags = { "predicted-orders" },
}, function(sim)
  local ann, bob = muster.join(sim, "delay 80ms 40ms loss 20%")
  for place = 1, 6 do
    bob:command("Summon")
    ann:command("Summon")
    ann:command("March", { units = { muster.wait_for_unit(sim, ann, place) } })
    sim:wait("150 ms")
  end
  sim:settle()
  expect.equal(orders_of(sim, ann), { 1, 1, 1, 1, 1, 1 })
  expect.equal(orders_of(sim, bob), { 0, 0, 0, 0, 0, 0 })
end)

scenario("an order finds nothing if the field was full by the time its unit was to come", {
  game = "muster", tags = { "predicted-orders", "stale-handle" },
}, function(sim)
  local ann, bob = muster.join(sim)
  ann.link:hold()
  for _ = 1, 8 do
    bob:command("Summon", { count = 3 })
  end
  ann:command("Summon")
  ann:command("March", { units = { muster.wait_for_unit(sim, ann, 1) } })
  sim:wait("200 ms")
  ann.link:release()
  sim:settle()
  expect.equal(orders_of(sim, ann), {})
  expect.equal(sim:world():all("Unit", { orders = 1 }), {})
end)

for when, interrupt in pairs {
  ["a reconnect"] = function(sim, ann)
    sim:wait("3 s")
    ann.link:repair()
    sim:wait_for(function() return ann:info().reconnects == 1 end, "30 s")
  end,
  ["a change of host"] = function(sim, ann)
    sim.server:crash()
    ann.link:repair()
    sim:wait_for(function() return ann:info().epoch == 1 end, "30 s")
  end,
} do
  scenario("an order that is pending through " .. when .. " reaches its unit", {
    game = "muster", tags = { "predicted-orders" }, server = { timeout = "2 s" },
  }, function(sim)
    local ann, bob = muster.join(sim)
    sim:join("cyd", { link = "lan" })
    sim:wait("1 s")
    ann.down:partition()
    bob:command("Summon")
    ann:command("Summon")
    local predicted = muster.wait_for_unit(sim, ann, 1)
    sim:wait("300 ms")
    ann.link:partition()
    ann:command("March", { units = { predicted } })
    sim:wait("100 ms")
    interrupt(sim, ann)
    sim:wait_until_playing()
    sim:settle()
    expect.equal(orders_of(sim, ann), { 1 })
    expect.reached("order-redirected")
  end)
end

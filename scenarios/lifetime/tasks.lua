-- Tasks in match code.
local muster = require "../_muster"

local function wait_for_units(sim, machine, count)
  sim:wait_for(function() return #muster.units_of(sim:world(), machine) == count end)
  return muster.units_of(sim:world(), machine)
end

local function ticks_between(units)
  return units[2].born - units[1].born, units[3].born - units[2].born
end

scenario("a task keeps its pace through rollbacks, a late join and a change of host", {
  game = "muster", tags = { "match-tasks", "match-task-order", "value-defaults" },
}, function(sim)
  local ann, bob = muster.join(sim)
  ann:command("Train", { count = 3 })
  wait_for_units(sim, ann, 1)
  bob:roll_back(40)
  sim:join("late", { link = "lan" })
  wait_for_units(sim, ann, 2)
  sim:wait("200 ms")
  sim.server:quit()
  sim:wait_for(function() return sim:host() and ann:info().epoch == 1 end, "30 s")
  local units = wait_for_units(sim, ann, 3)
  expect.equal({ ticks_between(units) }, { 30, 30 })
  expect.equal(units[1].Unit.health, 100)
  sim:settle()
  expect.equal(sim:world():all("Training"), {})
end)

scenario("a task ends when it is cancelled, and with its entity", {
  game = "muster", tags = { "match-task-handles", "match-tasks" },
}, function(sim)
  local ann, bob = muster.join(sim)
  ann:command("Train", { count = 3 })
  bob:command("Train", { count = 3 })
  sim:wait_for(function() return #sim:world():all("Training") == 2 end)
  ann:command("Cancel")
  bob:leave()
  sim:wait("1 s")
  expect.equal(sim:world():all("Training"), {})
  expect.equal(sim:world():all("Unit"), {})
end)

scenario("no client learns a secret task's state, or when it continues", {
  game = "muster", settings = { raids = "on" }, tags = { "match-task-secrets" },
}, function(sim)
  local ann = muster.join(sim)
  sim:settle()
  local raid = sim:world():find("Raid")
  expect.truthy(raid.TaskOfRaid.due > 0 and ann:confirmed().Field.raids > 0)
  local seen = ann:confirmed():get(raid)
  expect.truthy(seen and not seen.Raid and not seen.TaskOfRaid)
end)

scenario("a task whose wait is gone after a hot reload ends, with a warning", {
  game = "muster", tags = { "match-task-reload" },
}, function(sim)
  local ann = muster.join(sim, "lan")
  ann:command("Train")
  sim:wait("100 ms")
  sim:hot_reload { settings = { version = 2 } }
  sim:wait("1 s")
  expect.equal(#sim.server:warnings(), 1)
  expect.equal(sim:world():all("Unit"), {})
  ann:command("Train")
  wait_for_units(sim, ann, 1)
end)

scenario("a game that declares a type only under an option loads without that option", {
  game = "muster", tags = { "declared-types" },
}, function(sim)
  local ann = muster.join(sim, "lan")
  ann:command("Summon")
  wait_for_units(sim, ann, 1)
end)

-- Fog of war in `scouts`. The Audience check watches each tick of these runs too.
local RED, REFEREE = 1, 4
local LINK = "delay 40ms 10ms loss 3%"

local function join(sim, ...)
  local machines = {}
  for i, name in ipairs { ... } do
    machines[i] = sim:join(name, { link = LINK })
    sim:wait_until_playing()
  end
  sim:settle()
  return table.unpack(machines)
end

local function scout_of(machine, owner)
  return machine:confirmed():find("Owner", { player = owner:player() })
end

local function march(sim, machine, goal)
  machine:command("March", { scout = scout_of(machine, machine), goal = goal })
  sim:wait_for(function()
    return math.abs(scout_of(machine, machine).Body.position.x - goal[1]) < 0.01
  end)
  sim:settle()
end

scenario("a scout in the fog doesn't exist, and has a new handle each time that it is seen", {
  game = "scouts", tags = { "hidden-entities", "client-handles" },
}, function(sim)
  local red, blue = join(sim, "red", "blue")
  blue:command("Recruit")
  sim:settle()
  expect.equal(#sim:world():all(), 7)
  expect.equal(#red:confirmed():all(), 1)

  march(sim, red, { 20, -28 })
  expect.equal(#red:confirmed():all(), 3)
  local seen = scout_of(red, blue)
  red:command("Attack", { scout = scout_of(red, red), target = seen })
  sim:settle()
  expect.equal(red:confirmed():get(seen).Scout, { health = 2, last_attacker = scout_of(red, red) })

  march(sim, red, { 12, -28 })
  expect.equal(#red:confirmed():all(), 1)
  expect.count(blue:confirmed():all("Scout"), { Scout = { last_attacker = false } }, 2)
  march(sim, red, { 20, -28 })
  red:command("Attack", { scout = scout_of(red, red), target = seen })
  sim:settle()
  expect.count(red:journal(), { event = "Refused" }, 1)
end)

scenario("an attack is felt by the owner, seen by those near, and mourned by the team", {
  game = "scouts", tags = { "private-events" },
}, function(sim)
  local red, blue, red_mate, blue_mate = join(sim, "red", "blue", "red mate", "blue mate")
  sim.server:set_roles(red_mate, 0)
  march(sim, red, { 20, -28 })
  for _ = 1, 3 do
    red:command("Attack", { scout = scout_of(red, red), target = scout_of(red, blue) })
  end
  sim:settle()
  local function received(machine)
    return {
      #machine:journal("Hit"), #machine:journal("UnderAttack"), #machine:journal("ScoutLost"),
    }
  end
  expect.equal(received(red), { 3, 0, 0 })
  expect.equal(received(blue), { 3, 3, 1 })
  expect.equal(received(blue_mate), { 3, 0, 1 })
  expect.equal(received(red_mate), { 0, 0, 0 })
end)

scenario("a spectator sees nothing until it has a role, which no other spectator gets", {
  game = "scouts", tags = { "spectator-roles", "roles-widen" },
}, function(sim)
  local red, _, mate = join(sim, "red", "blue", "mate")
  expect.equal(#mate:confirmed():all("Scout"), 2)
  expect.equal(#mate:confirmed():all("Orders"), 1)
  local caster = sim:join("caster", { link = LINK, spectator = true })
  sim:wait_until_playing()
  local function sight(machine)
    sim:settle()
    return { #machine:confirmed():all(), #machine:confirmed():all("Orders") }
  end
  expect.equal(sight(caster), { 0, 0 })
  red:command("Invite", { coach = caster:info().identity })
  expect.equal(sight(caster), { 2, 0 })
  expect.equal(caster:confirmed().Self.roles, RED)

  sim.server:set_spectator_roles(caster, REFEREE)
  caster:leave()
  local stranger = sim:join("stranger", { link = LINK, spectator = true })
  caster:rejoin()
  sim:wait_until_playing()
  expect.equal(sight(caster), { 7, 3 })
  expect.equal(sight(stranger), { 0, 0 })
end)

scenario("a scout marches at once for its owner, and steadily at 20 updates a second", {
  game = "scouts", settings = { herd = 0 }, tags = { "send-rate", "restricted-deltas" },
}, function(sim)
  local red = sim:join("red", { link = "delay 100ms" })
  local referee =
    sim:join("referee", { link = "delay 40ms", spectator = true, frame_rate = 60, steady = true })
  sim:wait_until_playing()
  sim.server:set_spectator_roles(referee, REFEREE)
  sim:settle()
  red:command("March", { scout = scout_of(red, red), goal = { 28, -28 } })
  sim:wait("90 ms")
  expect.at_least(red:drawn()[1].position.x, -27.9)

  sim:wait("800 ms")
  local bytes = referee.down:stats().sent_bytes
  local x, values = referee:drawn()[1].position.x, {}
  for _ = 1, 30 do
    local frame = referee:info().frames
    sim:wait_for(function() return referee:info().frames > frame end)
    expect.near(referee:drawn()[1].position.x - x, 24 / 60, 0.03)
    x = referee:drawn()[1].position.x
    local confirmed = scout_of(referee, red).Body.position.x
    values[#values + 1] = confirmed ~= values[#values] and confirmed or nil
  end
  expect.near(#values, 10, 1)
  expect.at_most(referee.down:stats().sent_bytes - bytes, 30 * 50)
end)

scenario("a herd that is too large for the budget is updated less often, and all of it", {
  game = "scouts", settings = { herd = 100, budget = 5000 }, tags = { "send-budget" },
}, function(sim)
  local referee = sim:join("referee", { link = "delay 40ms", spectator = true })
  join(sim, "red")
  sim.server:set_spectator_roles(referee, REFEREE)
  sim:wait("3 s")
  local before, bytes = referee:confirmed(), referee.down:stats().sent_bytes
  sim:wait("1 s")
  local public_bytes = 60 * 45
  expect.at_most(referee.down:stats().sent_bytes - bytes, 5000 + public_bytes)
  expect.equal(#before:all("Deer"), 100)
  for _, deer in ipairs(before:all("Deer")) do
    expect.not_equal(referee:confirmed():get(deer).Body, deer.Body)
  end
  expect.reached("over-send-budget")
end)

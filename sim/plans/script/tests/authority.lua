-- Control, roles, owner state, migration and hot reloads, on the vault game.

local function play(sim)
  local ann = sim:join("ann", { link = "delay 20ms" })
  sim:wait_until_playing()
  local bob = sim:join("bob", { link = "delay 60ms" })
  sim:wait_until_playing()
  sim:settle()
  return ann, bob
end

local function pawn_of(world, machine)
  return world:find("Owner", { player = machine:player() })
end

local function refusal(call, ...)
  return select(2, pcall(call, ...))
end

scenario("control moves, and blocks say so", { game = "vault" }, function(sim)
  local ann, bob = play(sim)
  local pawn = pawn_of(sim:world(), bob)
  expect.falsy(ann:confirmed():get(pawn).Vitals)
  local mark = sim:mark()
  sim.server:give_control(ann, pawn)
  sim:settle()
  expect.equal(ann:self_blocks { since = mark, entity = pawn }[1].groups, { "body", "mind" })
  expect.truthy(ann:confirmed():get(pawn).Vitals)
  expect.equal(ann:confirmed().Self.entity, pawn)
  expect.equal(sim:world():seat(ann).entity, pawn)
  expect.equal(ann:confirmed():seat(ann).entity, pawn)
  expect.falsy(ann:confirmed():seat(bob))

  sim.server:give_control(ann, false)
  sim:settle()
  expect.count(ann:self_blocks { since = mark }, { entity = false, groups = {} }, 1)
  expect.count(ann:journal { since = mark }, "Control", 2)
  expect.contains(refusal(ann.give_control, ann, bob, pawn), "only the machine that hosts")
end)

scenario("roles reveal rows", { game = "vault" }, function(sim)
  local ann, bob = play(sim)
  sim.server:set_roles(ann, 1)
  sim:settle()
  expect.truthy(ann:confirmed().Orders)
  expect.falsy(bob:confirmed().Orders)
  expect.equal(sim:reached("roles-changed"), 1)
end)

scenario("counters start near their limits", {
  game = "vault", server = { first_command = 65534, first_tick = 0xffffffc0, clock = -500000 },
}, function(sim)
  local ann = play(sim)
  for count, number in ipairs { 65535, 0, 1 } do
    ann:command("Stash", { value = 2 })
    sim:settle()
    local blocks = ann:self_blocks()
    expect.equal(blocks[#blocks].last_command, number)
    expect.equal(sim:reached("command-number-wrapped"), count > 1 and 1 or 0)
  end
  expect.equal(sim:reached("tick-wrapped"), 1)
  expect.equal(sim:reached("clock-wrapped"), 1)
end)

scenario("the server sends commands, runs pipelines and warns", { game = "vault" }, function(sim)
  local ann, bob = play(sim)
  sim.server:server_command("Add", { value = 5 })
  sim:settle()
  expect.equal(bob:confirmed().Tally.value, 5)
  sim.server:run_pipeline("reset")
  ann:command("WriteAim", { entity = pawn_of(sim:world(), bob) })
  sim:settle()
  expect.equal(bob:confirmed().Tally.value, 0)
  expect.contains(sim.server:warnings { player = 1 }[1].text, "doesn't own")
  expect.equal(bob:warnings(), {})
end)

scenario("an outsider gets the same bytes whatever the secret seed", { game = "vault" },
function(sim)
  local ann, watcher = sim:start("ann"), sim:start("watcher")
  local function match(secret_seed, draws)
    for _, machine in ipairs { sim.server, ann, watcher } do
      machine:crash()
    end
    sim:wait("1 s")
    for _, machine in ipairs { sim.server, ann, watcher } do
      machine:restart { same_draws = true }
    end
    sim.server:host { secret_seed = secret_seed }
    ann:join()
    watcher:join { spectator = true }
    sim:wait("500 ms")
    if draws then
      sim.server:run_pipeline("draw")
    end
    sim:wait("500 ms")
    return watcher.down:digest(), ann.down:digest()
  end
  local outside, inside = match(1)
  local other_outside, other_inside = match(2)
  expect.equal(other_outside, outside)
  expect.not_equal(other_inside, inside)
  expect.not_equal((match(1, true)), (match(2, true)), "a public draw shows")
end)

scenario("the sim follows the host", {
  game = "vault", settings = { secrets = 0 }, server = { timeout = "1 s" },
}, function(sim)
  local ann, bob = play(sim)
  expect.equal(sim:host(), sim.server)
  sim.server:crash()
  expect.falsy(sim:host())
  bob:command("Add", { value = 3 })
  sim:settle()
  expect.equal(sim:host(), ann)
  expect.equal(bob:info().epoch, 1)
  expect.equal(sim:world().Tally.value, 3)
  bob:leave()
  bob:rejoin { host = ann }
  sim:wait_until_playing()
  expect.equal(bob:info().state, "playing")
end)

for _, secrets in ipairs { 0, 1 } do
  scenario("one machine changes its local code, secrets " .. secrets, {
    game = "vault", settings = { secrets = secrets },
  }, function(sim)
    local ann, bob = play(sim)
    ann:input { rings = true }
    bob:input { rings = true }
    for round = 1, 6 do
      sim:wait("300 ms")
      local mark = sim:mark()
      bob:hot_reload { settings = { sounds = round % 2 } }
      bob:hot_reload { settings = { sounds = round % 2 } }
      sim:wait("300 ms")
      expect.count(bob:journal { since = mark }, { handler = "pawn_shown" }, 2)
      local rings = bob:journal { since = mark, handler = "rang", fate = "heard" }
      expect.equal(#rings > 0, round % 2 == 1)
    end
  end)
end

for _, build in ipairs { { settings = { version = 2 } }, { game = "vault-2" } } do
  scenario("all change their match code to " .. (build.game or "other settings"), {
    game = "vault", settings = { secrets = 0 }, server = { timeout = "1 s" },
  }, function(sim)
    local ann, bob = play(sim)
    ann:input { step = 1, rings = true }
    sim:hot_reload(build)
    sim:settle()
    expect.equal(bob:info().version, 2)
    expect.equal(sim:reached("version-changed"), 1)
    sim.server:quit()
    sim:settle()
    local tick, x = sim:tick(), pawn_of(sim:world(), ann).Pawn.position.x
    sim:wait("10 ticks")
    expect.equal(pawn_of(sim:world(), ann).Pawn.position.x - x, (sim:tick() - tick) * 0.5)
  end)
end

scenario("a build that won't do changes nothing", { game = "vault" }, function(sim)
  local ann = play(sim)
  expect.contains(refusal(ann.hot_reload, ann, { game = "pong" }), "same match schema")
  expect.contains(refusal(ann.hot_reload, ann, { settings = { versoin = 2 } }), "version")
  sim:settle()
  expect.equal(sim:reached("hot-reload"), 0)
end)

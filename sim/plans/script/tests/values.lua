-- Values of every kind, on their way to the probe game and back.
local function probe(name, body)
  scenario(name, { game = "probe" }, function(sim)
    local ann = sim:join("ann", { link = "delay 20ms" })
    sim:wait_until_playing()
    body(sim, ann)
  end)
end

local function put(sim, machine, sample)
  machine:command("Put", { sample = sample })
  sim:settle()
  return sim:world().Store.sample
end

probe("every kind of field comes back as it was sent", function(sim, ann)
  local pawn = ann:confirmed():find("Pawn")
  local sample = {
    big = -2, wide = 0.1, narrow = 0.25, small = -128, flag = true, text = "déjà vu",
    place = { x = 1, y = -2, z = 3 }, turn = { x = 0, y = 0, z = 1, w = 0 },
    target = pawn, who = ann, gear = { level = -300, tag = "abc" }, trio = { 1, 2, 65535 },
    spares = { { level = 1, tag = "a" }, { level = 2, tag = "" } }, seen = { -4, 0, 9 },
    moods = { ann = "cross", bob = "calm" }, grudges = { [pawn.id] = -5 },
    board = { width = 3, height = 2, { 1, 2, 3 }, { 4, 5, -6 } },
  }
  local stored = put(sim, ann, sample)
  expect.equal(stored, sample)
  expect.equal(stored.target.Owner.player, ann:player())
  expect.equal(put(sim, ann, stored), sample, "what was read can be sent again")
end)

probe("what is left out has its default, and a set is put in order", function(sim, ann)
  local stored = put(sim, ann, {
    place = { 1, 2 }, spares = { {} }, seen = { 5, -1, 5 }, trio = { [2] = 8 }, narrow = 0.1,
  })
  expect.matches(stored, { target = false, who = 0, gear = { level = 7 }, narrow = 0.1 })
  expect.equal(stored.place, { 1, 2, 0 })
  expect.equal(stored.spares, { { level = 7, tag = "" } })
  expect.equal(stored.seen, { -1, 5 })
  expect.equal(stored.trio, { 0, 8, 0 })
  expect.not_equal(stored.narrow, 0.1)
  expect.near(stored.narrow, 0.1)
end)

probe("an input is predicted first, and replaces the one before", function(sim, ann)
  ann:input { fire = "rocket", move = { x = -1 } }
  sim:wait_for(function() return ann:predicted():find("Pawn", { fire = "rocket" }) end)
  expect.equal(ann:confirmed():find("Pawn").Pawn.fire, "none")
  sim:settle()
  expect.equal(ann:presented():find("Pawn").Pawn, { fire = "rocket", move = { -1, 0 }, lean = 2 })
  ann:input { lean = -3 }
  sim:settle()
  expect.equal(sim:world():find("Pawn").Pawn, { fire = "none", move = { 0, 0 }, lean = -3 })
end)

probe("entities compare by identity", function(sim, ann)
  local bob = sim:join("bob")
  sim:wait_until_playing()
  sim:settle()
  local before = sim:world()
  local pawn = before:find("Owner", { player = bob })
  expect.equal(before.players, { 1, 2 })
  expect.equal(before:all("Pawn"), { before:find("Owner", { player = ann }), pawn })
  expect.truthy(pawn == ann:presented():at(pawn.handle))
  expect.truthy(pawn ~= before:find("Pawn"))
  expect.equal(pawn.handle, pawn.generation << 32 | pawn.slot)
  expect.at_most(pawn.born, before.tick)
  expect.falsy(pawn.Rare)
  expect.count(before:all(), { Owner = { player = function(n) return n > 1 end } }, 1)

  bob:leave()
  sim:settle()
  sim:join("cy")
  sim:wait_until_playing()
  expect.equal(#sim:world():all("Pawn"), 2)
  expect.falsy(sim:world():get(pawn))
  expect.falsy(sim:world():at(pawn.handle))
  expect.equal(before:get(pawn), pawn)
end)

probe("a snapshot outlasts its machine, and can't be changed", function(sim, ann)
  local world = ann:presented()
  local ticks, glow = world.Store.ticks, world:find("Pawn").Glow
  expect.at_least(glow.frames, 1)
  expect.falsy(sim:world():find("Pawn").Glow, "the server has written no local fields")
  world.Store.ticks = -1
  sim:wait("10 ticks")
  expect.not_equal(ann:presented(), world)
  ann:crash()
  sim:wait("10 ticks")
  expect.equal({ world.Store.ticks, world:find("Glow").Glow }, { ticks, glow })
end)

probe("a world that is read after each step is never stale", function(sim, ann)
  local frames = ann:info().frames - ann:presented():find("Glow").Glow.frames
  sim:wait("300 ms", function()
    local info = ann:info()
    expect.equal(ann:confirmed().tick, info.confirmed_tick)
    expect.equal(ann:predicted().tick, info.predicted_tick)
    expect.equal(ann:confirmed():find("Glow").Glow.frames, info.frames - frames)
    expect.equal(sim:world().tick, sim:tick())
  end)
end)

probe("a journal can be filtered and marked", function(sim, ann)
  put(sim, ann, {})
  local mark = sim:mark()
  put(sim, ann, {})
  expect.count(ann:journal(), "Stored", 2)
  expect.matches(ann:journal { since = mark }, { { event = "Stored", fields = { count = 2 } } })
  expect.equal(#ann:journal { since = mark }, 1)
  expect.count(ann:journal(), { fields = { count = 1 }, handler = "hear", fate = "heard" }, 1)
  expect.reached("stored", 2)

  local pawn = ann:presented():find("Pawn")
  ann:leave()
  ann:wait("2 frames")
  expect.in_order(ann:journal(), { "Shown", pawn }, "Stored", { "Hidden", pawn }, "Forgotten")
  expect.at_least(expect.contains(ann:journal(), { "Forgotten", pawn }).fields.frames, 2)
  expect.falsy(ann:presented())
end)

probe("what was drawn can be read", function(_, ann)
  local pawn = ann:presented():find("Pawn")
  expect.matches(ann:drawn(), {
    { kind = "circle", entity = pawn, position = { 1, 2 }, size = 0.5, color = 0xff0000ff },
    { kind = "text", entity = false, text = "hello", on_screen = true, view = "watch_desk" },
  })
  expect.equal(#ann:drawn { view = "draw_pawn" }, 1)
  expect.matches(ann:camera(), { position = { x = 3, y = 4 }, height = 20 })
end)

probe("a bot draws valid values of every kind, and keeps to what is fixed", function(sim, ann)
  ann:bot { every = "30 ms", input = { lean = 1 }, commands = { "Put" }, command_every = "30 ms" }
  sim:settle()
  local fired, filled = {}, {}
  for _ = 1, 100 do
    sim:wait("30 ms")
    local pawn = sim:world():find("Pawn").Pawn
    expect.equal(pawn.lean, 1)
    fired[pawn.fire] = true
    for name, value in pairs(sim:world().Store.sample) do
      filled[name] = filled[name] or value ~= false and value ~= 0 and value ~= ""
        and (name == "target" or type(value) ~= "table" or next(value) ~= nil)
    end
  end
  expect.equal(fired, { none = true, bullet = true, rocket = true })
  for name, was_filled in pairs(filled) do
    expect.truthy(was_filled, name)
  end

  ann:bot(false)
  sim:settle()
  local puts = sim:world().Store.puts
  expect.near(puts, 100, 25)
  sim:wait("300 ms")
  expect.matches(sim:world(), { Store = { puts = puts } })
  expect.equal(sim:world():find("Pawn").Pawn.lean, 2)
end)

-- Compares the names in retick.d.lua and in the manual with those that the API really has.
local annotations, manual = require "_annotations", require "_manual"

local unknown = { zzzzzzzzzzzzzzzz = 1 }

local function sorted(set)
  local names = {}
  for name in pairs(set) do
    names[#names + 1] = name
  end
  return names
end

local function declared_functions(prefix)
  local names = {}
  for name in annotations:gmatch("\nfunction " .. prefix .. "[:.]([%w_]+)") do
    names[name] = true
  end
  return sorted(names)
end

local function declared_fields(class, names)
  local parents, block = annotations:match("@class " .. class .. "%f[^%w]([^\n]*)(.-)\n\n")
  names = names or {}
  for parent in parents:gmatch("%w+") do
    declared_fields(parent, names)
  end
  for name in block:gmatch("@field ([%w_]+)") do
    names[name] = true
  end
  return sorted(names)
end

-- A name that is far from all the valid ones is answered with the choices.
local function choices(call, ...)
  local _, message = pcall(call, ...)
  local names = {}
  for name in expect.truthy(message:match("choices are: (.*)"), message):gmatch("[%w_]+") do
    names[#names + 1] = name
  end
  return names
end

scenario("the names agree", { game = "probe" }, function(sim)
  local ann = sim:join("ann")
  sim:wait_until_playing()
  local world = ann:presented()

  local functions = { expect = expect }
  for class, object in pairs { Sim = sim, Machine = ann, Link = ann.link, World = world } do
    functions[class] = getmetatable(object).__methods
  end
  for class, real in pairs(functions) do
    expect.equal(sorted(real), declared_functions(class), class)
    for name in pairs(real) do
      expect.truthy(manual:find("`" .. class:lower() .. "[:.]" .. name .. "%f[^%w_]"), name)
    end
  end

  for class, real in pairs {
    Sim = sim, Machine = ann, Info = ann:info(), LinkStats = ann.link:stats(),
    Shape = ann:drawn()[1], Camera = ann:camera(), Entry = ann:journal()[1],
    Screen = ann:screen(),
  } do
    expect.equal(sorted(real), declared_fields(class), class)
  end
  for class, object in pairs { World = world, Entity = world:find("Pawn") } do
    for _, name in ipairs(declared_fields(class)) do
      expect.truthy(object[name], name)
    end
  end

  for class, real in pairs {
    StartOptions = choices(sim.start, sim, "a", unknown),
    MachineAndJoinOptions = choices(sim.join, sim, "a", unknown),
    JoinOptions = choices(ann.join, ann, unknown),
    HostOptions = choices(ann.host, ann, unknown),
    PaceOptions = choices(ann.pace, ann, unknown),
    InputDelayOptions = choices(ann.input_delay, ann, unknown),
    PauseOptions = choices(ann.pause, ann, unknown),
    BotOptions = choices(ann.bot, ann, unknown),
    FindingPattern = choices(expect.finding, unknown),
  } do
    expect.equal(real, declared_fields(class), class)
  end
end)

local _, scenario_error = pcall(scenario, "a", unknown, print)
local _, server_error = pcall(scenario, "a", { server = unknown }, print)

scenario("so do those of a scenario's options", { game = "probe" }, function(sim)
  sim:join("ann")
  sim:wait_until_playing()
  expect.equal(choices(error, scenario_error), declared_fields("ScenarioOptions"))
  expect.equal(choices(error, server_error), declared_fields("ServerOptions"))
end)

-- Loads a file of scenarios, and runs one of them.
local native = require "native"
local check = require "check"
local environment = require "environment"
local expect = require "expect"
local sims = require "sim"
local requirements = require "requirements"

local MAX_SCENARIOS = 100000

local scenario_options = check.options("scenario", {
  game = check.name,
  tags = check.list(check.name),
  settings = check.settings,
  seed = check.integer(0, math.maxinteger),
  players = check.integer(1, 64),
  ignore = check.list(check.name),
  server = sims.server_options,
  requires = requirements.options,
  allow_disconnects = function(value, what)
    return type(value) == "boolean" and value
      or value and check.set(check.list(check.name)(value, what))
  end,
})

local declared, count, loading = {}, 0, true

local function scenario(name, options, body)
  if not loading then
    check.refuse("a scenario can't be declared while another runs")
  elseif declared[check.name(name, "a scenario's name")] then
    check.refuse('line %d already declares a scenario called "%s"', declared[name].line, name)
  elseif count == MAX_SCENARIOS then
    check.refuse("a file can declare at most %d scenarios", MAX_SCENARIOS)
  elseif body == nil and type(options) == "function" then
    options, body = nil, options
  end
  local checked = scenario_options(options)
  checked.body = check.callable(body, "a scenario's last argument")
  checked.settings = checked.settings or {}
  checked.ignore = checked.ignore or {}
  checked.line = native.declare(name, checked.game, checked.tags or {})
  declared[name], count = checked, count + 1
end

local scenarios = {}

function scenarios.load(file)
  -- A file must declare the same scenarios whatever the seed.
  math.randomseed(0)
  local api = { scenario = native.export(scenario), expect = expect.api }
  native.load_file(file, environment.make(file, api))()
  loading = false
end

function scenarios.run(name, seed, is_final_seed)
  local chosen = declared[name]
  if not is_final_seed then
    seed = (seed + (chosen.seed or 1) - 1) & math.maxinteger
  end
  native.begin(chosen.settings, seed, chosen.players or 0, chosen.ignore, chosen.requires)
  local sim = sims.start(seed, chosen.server or {}, chosen.allow_disconnects)
  math.randomseed(seed)
  expect.begin()
  chosen.body(sim)
  environment.check_metatables()
  expect.check_expected_findings(native.finish())
  requirements.check(chosen.requires or {})
end

return scenarios

-- Implements the scenario option `requires`: what must happen for a run to test its subject.
local native = require "native"
local check = require "check"

local names = check.list(check.name)

-- These go from cause to effect, so that a failure names the first thing that went missing.
local KINDS = {
  { "clients", 'the machine "%s" never received the match\'s state' },
  { "commands", 'the command "%s" never ran' },
  { "systems", 'the system or handler "%s" never ran' },
  { "states", 'the run never reached the state "%s"' },
}

local requirements = {}

requirements.options = check.options("requires",
  { clients = names, commands = names, systems = names, states = names })

function requirements.fail(what)
  native.fail("the scenario no longer reaches the situation that it tests: " .. what,
    "This is not evidence of a bug in the game. Update the scenario to match the current game.")
end

function requirements.check(required)
  local activity = native.activity()
  activity.states = setmetatable({}, {
    __index = function(_, state) return native.reached(state) > 0 end,
  })
  for _, kind in ipairs(KINDS) do
    for _, name in ipairs(required[kind[1]] or {}) do
      if not activity[kind[1]][name] then
        requirements.fail(kind[2]:format(name))
      end
    end
  end
end

return requirements

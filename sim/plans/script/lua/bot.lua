-- Implements bots, which are timers that give a machine random inputs and commands.
local native = require "native"
local check = require "check"
local clock = require "clock"
local world = require "world"

-- SplitMix64. Each bot has a stream of its own, so that adding one changes no other.
local function random_stream(seed)
  local state = seed
  return function()
    state = state + 0x9e3779b97f4a7c15
    local bits = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    return (bits ~ bits >> 31) >> 1
  end
end

local function command_name(name)
  local commands = world.types("command")
  return commands[name] and name or check.unknown("command", name, commands)
end

local bot = { command_name = command_name }

local bot_options = check.options("bot", {
  every = clock.positive,
  input = check.table,
  commands = function(value, what)
    if type(value) == "boolean" then
      return value and native.sorted_keys(world.types("command")) or {}
    end
    return check.list(command_name)(value, what)
  end,
  command_every = clock.positive,
})

local function send_input(machine, options, seed)
  local fixed = {}
  for _, name in ipairs(native.sorted_keys(options.input or {})) do
    local value = options.input[name]
    if type(value) == "function" then
      value = value(machine.object)
    end
    fixed[name] = value
  end
  local data = native.encode(world.schema().input, fixed, seed, machine.node)
  clock.apply { kind = "input", machine = machine.name, data = data }
end

local function send_command(machine, options, seed)
  if native.can_send_command(machine.node) then
    local name = options.commands[seed % #options.commands + 1]
    local data = native.encode(name, {}, seed, machine.node)
    clock.apply { kind = "command", machine = machine.name, text = name, data = data }
  end
end

local function repeat_at_random(machine, options, mean_us, act)
  local timer = {
    due_us = native.now_us(),
    fire = function(self, now_us)
      self.due_us = now_us + 1 + machine.random() % (2 * mean_us - 1)
      if not machine.last_info then
        act(machine, options, machine.random())
      end
    end,
  }
  -- The timer fires at once, so that a mistake in the options is reported at their line.
  timer:fire(timer.due_us)
  clock.add_timer(timer)
  table.insert(machine.timers, timer)
end

function bot.stop(machine)
  for _, timer in ipairs(machine.timers or {}) do
    clock.remove_timer(timer)
  end
  machine.timers = {}
end

function bot.start(machine, given)
  local options = bot_options(given)
  local has_commands = options.commands and #options.commands > 0
  if not world.schema().input and (options.input or not has_commands) then
    check.refuse("the game has no input, so a bot can only send commands")
  end
  bot.stop(machine)
  machine.random = machine.random or random_stream(random_stream(machine.seed)() ~ machine.node)
  if world.schema().input then
    repeat_at_random(machine, options, options.every or 200000, send_input)
  end
  if has_commands then
    repeat_at_random(machine, options, options.command_every or 1000000, send_command)
  end
end

return bot

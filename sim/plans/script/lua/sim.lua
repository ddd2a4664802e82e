-- Implements Sim, which gives scripts the run's machines, time and server.
local native = require "native"
local check = require "check"
local clock = require "clock"
local journal = require "journal"
local machines = require "machine"
local world = require "world"

local sims = {}

sims.server_options = check.options("server", machines.PACE, machines.CLOCK, machines.HOST,
  machines.SCREEN, { plays = check.boolean })

local start_options = check.options("machine", machines.PACE, machines.CLOCK, machines.LINKS,
  machines.SCREEN, { dedicated = check.boolean })
local join_options = check.options("machine", machines.PACE, machines.CLOCK, machines.LINKS,
  machines.SCREEN, machines.JOIN)

local known_states = {}

function sims.reached(state)
  if not known_states[check.name(state, "the state")] then
    native.check_state(state)
    known_states[state] = true
  end
  return native.reached(state)
end

local function add_machine(sim, name, options, headless)
  check.name(name, "a machine's name")
  for _, machine in ipairs(sim.all) do
    if machine.name == name then
      check.refuse('there is already a machine called "%s"', name)
    end
  end
  local machine = machines.start(name, options, sim.seed, headless)
  if sim.may_disconnect == true or sim.may_disconnect and sim.may_disconnect[name] then
    native.allow_disconnect(machine.node)
  end
  table.insert(sim.all, machine)
  table.insert(sim.nodes, machine.node)
  return machine
end

local function fail_with_timeout(sim, timeout, what)
  local lines = {}
  for i, machine in ipairs(sim.all) do
    local info = machine.object:info()
    lines[i] = ('"%s" is %s'):format(machine.name, info.state)
      .. (info.state == "playing" and ", with tick " .. info.confirmed_tick .. " confirmed" or "")
      .. (info.ending and " (its match ended: " .. info.ending .. ")" or "")
  end
  native.fail(("timed out after %s waiting for %s"):format(timeout, what),
    table.concat(lines, "\n"))
end

local Sim = {}

function Sim.start(sim, name, given)
  local options = start_options(given)
  local machine = add_machine(sim, name, options, options.dedicated)
  machines.set_screen(machine)
  return machine.object
end

function Sim.join(sim, name, given)
  local options = join_options(given)
  local machine = add_machine(sim, name, options)
  machines.join(machine, options)
  machines.set_screen(machine)
  return machine.object
end

function Sim.machines(sim)
  local objects = {}
  for i = 2, #sim.all do
    objects[i - 1] = sim.all[i].object
  end
  return objects
end

function Sim.wait(sim, duration, each)
  check.optional(check.callable, each, "the function to call after each step")
  clock.wait(duration, sim.nodes, each)
end

function Sim.wait_for(sim, condition, timeout, what)
  check.callable(condition, "the condition")
  timeout = timeout == nil and "10 s" or timeout
  what = check.optional(check.name, what, "the description of the wait", "the condition")
  local limit_us = clock.duration(timeout, "the timeout")
  return condition() or clock.advance(limit_us, condition) or fail_with_timeout(sim, timeout, what)
end

local function blocking_method(wait, what)
  return function(sim, timeout)
    timeout = timeout == nil and "30 s" or timeout
    local pending = clock.await(wait, clock.duration(timeout, "the timeout"))
    if pending then
      fail_with_timeout(sim, timeout, what .. ": " .. pending)
    end
  end
end

Sim.wait_until_playing = blocking_method(native.wait_until_playing, "all machines to be playing")
Sim.settle = blocking_method(native.settle, "the match to settle")

function Sim.now()
  return native.now_us() / 1e6
end

local function host_of(sim)
  local node = native.host()
  return node and sim.all[node + 1]
end

function Sim.host(sim)
  local host = host_of(sim)
  return host and host.object
end

function Sim.hot_reload(sim, options)
  for _, machine in ipairs(sim.all) do
    if not machine.last_info then
      machine.object:hot_reload(options)
    end
  end
end

function Sim.split(sim, ...)
  local group_of = {}
  for i = 1, math.max(select("#", ...), 1) do
    for _, object in ipairs(check.table(select(i, ...) or false, "a group of machines")) do
      check.object("machine")(object, "a member of a group")
      group_of[object.name] = i
    end
  end
  for i, one in ipairs(sim.all) do
    for j = i + 1, #sim.all do
      if group_of[one.name] ~= group_of[sim.all[j].name] then
        one.object.link:partition(sim.all[j].object)
      end
    end
  end
end

function Sim.repair(sim)
  for _, machine in ipairs(sim.all) do
    machine.object.link:repair()
  end
end

function Sim.tick(sim)
  local host = host_of(sim) or sim.all[1]
  return native.tick(host.node, "server") or check.refuse("the server isn't hosting a match")
end

function Sim.world(sim)
  return machines.world(host_of(sim) or sim.all[1], "server")
end

function Sim.unknown_entity(sim)
  sim.unknown_entities = sim.unknown_entities + 1
  return world.unknown_entity(sim.unknown_entities)
end

function Sim.mark(sim)
  return journal.mark(sim.nodes)
end

function Sim.reached(_, state)
  return sims.reached(state)
end

local make_sim = check.class("sim", Sim, { describe = function() return "the sim" end })

-- `may_disconnect` is true for all machines, or a set of names.
function sims.start(seed, options, may_disconnect)
  local sim = {
    seed = seed, all = {}, nodes = {}, may_disconnect = may_disconnect, unknown_entities = 0,
  }
  local server = add_machine(sim, "server", options, not options.plays)
  machines.host(server, options)
  machines.set_screen(server)
  return make_sim({ seed = seed, server = server.object }, sim)
end

return sims

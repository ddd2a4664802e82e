-- Handles virtual time: durations, timers and the loop behind every wait.
local native = require "native"
local check = require "check"

local SECOND_US = 1000000
local MAX_HOURS = 24
local MAX_US = MAX_HOURS * 3600 * SECOND_US

-- `actions` counts the actions that can change a world immediately, and so invalidate snapshots.
local clock = { actions = 0 }

function clock.apply(action)
  if action.kind ~= "input" then
    clock.actions = clock.actions + 1
  end
  return native.apply(action)
end

-- Returns the count and the unit of a duration in ticks or frames, or nil for other units.
local function parse_count(text, what)
  if type(text) ~= "string" then
    check.wrong(text, what, 'text with a unit, such as "100 ms" or "10 ticks"')
  end
  local count, unit = text:lower():match("^%s*([%d.]+)%s*(%a+)%s*$")
  unit = unit and unit:match("^(.-)s?$")
  if unit ~= "tick" and unit ~= "frame" then
    return nil
  end
  return math.tointeger(tonumber(count)) or check.wrong(text, what, "whole " .. unit .. "s"), unit
end

-- Checks a duration now, and returns a function that gives microseconds once the game is loaded.
function clock.lazy_duration(text, what)
  local count, unit = parse_count(text, what)
  if unit == "frame" then
    check.refuse("%s can't be in frames; only wait accepts frames", what)
  elseif unit == "tick" then
    return function()
      return math.min(math.ceil(count * (SECOND_US / native.schema().tick_rate)), MAX_US + 1)
    end
  end
  local duration_us, problem = native.parse_duration(check.text(text, what))
  if not duration_us then
    check.refuse('%s is "%s": %s (ticks are a unit too, and wait also accepts frames)', what, text,
      problem)
  end
  return function() return duration_us end
end

function clock.duration(text, what)
  return clock.lazy_duration(text, what)()
end

function clock.positive(text, what)
  local duration_us = clock.duration(text, what)
  return duration_us > 0 and duration_us or check.wrong(text, what, "longer than 0")
end

-- Each timer has `due_us` and `fire`. They fire in the order they were added.
local timers, next_due_us = {}, math.maxinteger

function clock.add_timer(timer)
  timers[#timers + 1] = timer
  next_due_us = math.min(next_due_us, timer.due_us)
end

function clock.remove_timer(timer)
  for i = #timers, 1, -1 do
    if timers[i] == timer then
      table.remove(timers, i)
    end
  end
end

local function fire_timers(now_us)
  next_due_us = math.maxinteger
  for _, timer in ipairs(table.move(timers, 1, #timers, 1, {})) do
    if timer.due_us <= now_us then
      timer:fire(now_us)
    end
    next_due_us = math.min(next_due_us, timer.due_us)
  end
end

local function deadline_after(duration_us)
  if native.now_us() + duration_us > MAX_US then
    check.refuse("a run can't go on past %d hours of virtual time", MAX_HOURS)
  end
  return native.now_us() + duration_us
end

-- Advances time until `done`, which is called after each step, returns a truthy value.
function clock.advance(duration_us, done)
  local deadline_us = deadline_after(duration_us)
  local move = done and native.step or native.run_until
  while native.now_us() < deadline_us do
    if native.now_us() >= next_due_us then
      fire_timers(native.now_us())
    end
    move(math.min(deadline_us, next_due_us))
    local result = done and done()
    if result then
      return result
    end
  end
end

-- Runs a wait that the cluster implements. Returns nil, or what it was still waiting for.
function clock.await(wait, limit_us)
  deadline_after(limit_us)
  return wait(limit_us)
end

local function wait_frames(count, nodes, each)
  local goals = {}
  for _, node in ipairs(nodes) do
    goals[node] = native.frames(node) and native.frames(node) + count
  end
  if not next(goals) then
    check.refuse("can't wait for frames: a dedicated server or a stopped machine runs none")
  end
  local function done()
    if each then
      each()
    end
    for node, goal in next, goals do
      if (native.frames(node) or goal) < goal then
        return false
      end
    end
    return true
  end
  if count > 0 and not clock.advance(MAX_US - native.now_us(), done) then
    deadline_after(1)
  end
end

-- Frames are counted on each of `nodes`.
function clock.wait(duration, nodes, each)
  local count, unit = parse_count(duration, "the time to wait")
  if unit == "frame" then
    wait_frames(count, nodes, each)
  else
    clock.advance(clock.duration(duration, "the time to wait"), each and function() each() end)
  end
end

return clock

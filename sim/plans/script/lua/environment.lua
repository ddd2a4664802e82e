-- Builds the globals that a script sees: Lua's own, minus anything nondeterministic.
local native = require "native"
local check = require "check"
local show = require "show"

local UNAVAILABLE = {
  io = "scenarios can't access files",
  os = "scenarios can't access the operating system; sim:now() gives the time",
  debug = "scenarios can't inspect the interpreter",
  package = "require loads helpers from the scenario's folder",
  load = "use require to load a helper",
  loadfile = "use require to load a helper",
  dofile = "use require to load a helper",
  collectgarbage = "garbage collection isn't deterministic",
  coroutine = "use sim:wait(duration, each) or a bot to act as time passes",
  warn = "use print",
}

-- Iteration and sorting

local function sorted_pairs(map)
  local meta = getmetatable(map)
  if type(meta) == "table" and rawget(meta, "__pairs") then
    return meta.__pairs(map)
  elseif type(map) ~= "table" then
    error("pairs takes a table, not " .. show(map))
  end
  local keys, i = native.sorted_keys(map), 0
  return function()
    repeat
      i = i + 1
    until keys[i] == nil or rawget(map, keys[i]) ~= nil
    if keys[i] ~= nil then
      return keys[i], rawget(map, keys[i])
    end
    return nil
  end
end

-- Caches each table's sorted keys between calls of next.
local walks = setmetatable({}, { __mode = "k" })

local function sorted_next(map, key)
  local walk = walks[check.table(map, "next's table")]
  if key == nil or not walk or not walk.positions[key] then
    walk = { keys = native.sorted_keys(map), positions = {} }
    for i, each in ipairs(walk.keys) do
      walk.positions[each] = i
    end
    walks[map] = walk
  end
  local position = key == nil and 0 or walk.positions[key] or error("next got an unknown key")
  for i = position + 1, #walk.keys do
    if rawget(map, walk.keys[i]) ~= nil then
      return walk.keys[i], rawget(map, walk.keys[i])
    end
  end
  return nil
end

local function ascending(a, b)
  return a < b
end

-- Lua's own sort picks pivots by the clock, which affects ties and the order of comparisons.
local function merge_sort(list, before)
  before = before or ascending
  local count, width = #list, 1
  local from, to = table.move(list, 1, count, 1, {}), {}
  while width < count do
    for first = 1, count, 2 * width do
      local middle = math.min(first + width, count + 1)
      local stop = math.min(middle + width - 1, count)
      local left, right = first, middle
      for i = first, stop do
        if left < middle and (right > stop or not before(from[right], from[left])) then
          to[i], left = from[left], left + 1
        else
          to[i], right = from[right], right + 1
        end
      end
    end
    from, to, width = to, from, width * 2
  end
  table.move(from, 1, count, 1, list)
end

-- Addresses

local serials, serial_count = setmetatable({}, { __mode = "k" }), 0

local function has_address(value)
  local meta = getmetatable(value)
  return (type(value) == "table" or type(value) == "function")
    and not (type(meta) == "table" and rawget(meta, "__tostring"))
end

local function numbered_tostring(value)
  if not has_address(value) then
    return tostring(value)
  elseif not serials[value] then
    serial_count = serial_count + 1
    serials[value] = serial_count
  end
  return type(value) .. ": #" .. serials[value]
end

local raw_format = string.format

local function numbered_format(format, ...)
  for conversion in tostring(format):gmatch("%%[-+ #%d.]*(.)") do
    if conversion == "p" then
      native.refuse("%p would give an address, which differs from run to run")
    end
  end
  local values = table.pack(...)
  for i = 1, values.n do
    if has_address(values[i]) then
      values[i] = numbered_tostring(values[i])
    end
  end
  return raw_format(format, table.unpack(values, 1, values.n))
end

-- Garbage collection

local metatables = setmetatable({}, { __mode = "k" })

local function check_metatable(meta)
  if rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil then
    check.refuse("scenarios can't use __gc or __mode: garbage collection isn't deterministic")
  end
end

local function plain_setmetatable(value, meta)
  if type(meta) == "table" then
    check_metatable(meta)
    metatables[meta] = true
  end
  return setmetatable(value, meta)
end

-- Random numbers, printing and helpers

local function seed_random(seed, ...)
  return math.randomseed(check.integer(math.mininteger)(seed, "math.randomseed's seed"), ...)
end

local function captured_print(...)
  local values = table.pack(...)
  for i = 1, values.n do
    values[i] = has_address(values[i]) and show(values[i]) or tostring(values[i])
  end
  native.print(table.concat(values, "\t", 1, values.n) .. "\n")
end

local function helper_loader(folder, globals)
  local loaded, loading = {}, {}
  return function(name)
    local path = check.name(name, "a helper's name"):gsub("%.lua$", ""):gsub("^%./", "")
    if not path:find("/") then
      path = path:gsub("%.", "/")
    end
    if not ("/" .. path):find("/_[^/]*$") then
      check.refuse('can\'t require "%s": a helper\'s file name must start with "_"', name)
    elseif loading[path] then
      check.refuse('the helper "%s" requires itself', name)
    elseif loaded[path] == nil then
      local chunk = native.load_file(folder .. path .. ".lua", globals)
      loading[path] = true
      local module = chunk(name)
      loading[path], loaded[path] = nil, module == nil or module
    end
    return loaded[path]
  end
end

local function library(name, changes)
  local copy = {}
  for key, value in next, _G[name] do
    if changes[key] == nil then
      copy[key] = value
    elseif changes[key] then
      copy[key] = native.export(changes[key])
    end
  end
  return check.strict("name in " .. name, copy)
end

local environment = {}

-- `api` holds the globals that Retick adds.
function environment.make(file, api)
  local globals = {
    _VERSION = _VERSION, assert = assert, error = error, getmetatable = getmetatable,
    ipairs = ipairs, pcall = pcall, rawequal = rawequal, rawget = rawget, rawlen = rawlen,
    rawset = rawset, select = select, tonumber = tonumber, type = type, xpcall = xpcall,
    math = library("math", { randomseed = seed_random }),
    string = library("string", { format = numbered_format, dump = false }),
    table = library("table", { sort = merge_sort }),
    utf8 = library("utf8", {}),
  }
  for name, replacement in next, {
    next = sorted_next, pairs = sorted_pairs, print = captured_print, tostring = numbered_tostring,
    setmetatable = plain_setmetatable, require = helper_loader(file:match("^.*/") or "", globals),
  } do
    globals[name] = native.export(replacement)
  end
  for name, value in next, api do
    globals[name] = value
  end
  globals._G = globals
  getmetatable("").__index = globals.string

  return setmetatable(globals, {
    __index = function(_, name)
      if UNAVAILABLE[name] then
        check.refuse("%s isn't available: %s", name, UNAVAILABLE[name])
      end
      check.unknown("global", name, globals)
    end,
  })
end

-- A metatable can also be given a __mode after it was set.
function environment.check_metatables()
  for meta in next, metatables do
    check_metatable(meta)
  end
end

return environment

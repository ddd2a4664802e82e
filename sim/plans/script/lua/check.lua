-- Validates what a script passes to the API, and makes the objects that the API returns.
local native = require "native"
local show = require "show"

local check = {}

function check.refuse(format, ...)
  native.refuse(format:format(...))
end

-- Refuses a name that isn't a key of any of the tables.
function check.unknown(what, name, ...)
  local names = {}
  for _, known in ipairs { ... } do
    for key in next, known do
      if type(key) == "string" then
        names[key] = true
      end
    end
  end
  native.refuse_unknown(what, type(name) == "string" and name or show(name),
    native.sorted_keys(names))
end

function check.set(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

-- The name of the API's class that a value belongs to, or nil.
function check.class_of(value)
  local meta = type(value) == "table" and getmetatable(value)
  return type(meta) == "table" and rawget(meta, "__object") or nil
end

-- A checker takes a value and its name for error messages, and returns the normalized value.

function check.wrong(value, what, wanted)
  check.refuse("%s must be %s, not %s", what, wanted, show(value))
end

local function of_type(kind, wanted)
  return function(value, what)
    if type(value) ~= kind or check.class_of(value) then
      check.wrong(value, what, wanted)
    end
    return value
  end
end

check.boolean = of_type("boolean", "true or false")
check.callable = of_type("function", "a function")
check.table = of_type("table", "a table")

function check.text(value, what)
  if type(value) ~= "string" or value:find("\0", 1, true) then
    check.wrong(value, what, "text")
  elseif not utf8.len(value) then
    check.wrong(value, what, "UTF-8 (is the file saved as UTF-8?)")
  end
  return value
end

function check.name(value, what)
  if check.text(value, what) == "" or value:find("%c") then
    check.wrong(value, what, "one line of text")
  end
  return value
end

function check.number(low, high)
  return function(value, what)
    if type(value) ~= "number" or value ~= value or value < low or value > high then
      check.wrong(value, what, ("a number from %g to %g"):format(low, high))
    end
    return value
  end
end

function check.integer(low, high)
  return function(value, what)
    local whole = type(value) == "number" and math.tointeger(value)
    if not whole then
      check.wrong(value, what, "a whole number")
    elseif whole < low then
      check.wrong(value, what, "at least " .. low)
    elseif high and whole > high then
      check.wrong(value, what, "at most " .. high)
    end
    return whole
  end
end

function check.one_of(names)
  local known = check.set(names)
  return function(value, what)
    return known[value] and value or check.unknown(what, value, known)
  end
end

function check.object(class)
  return function(value, what)
    if check.class_of(value) ~= class then
      check.wrong(value, what, (class:find("^[aeiou]") and "an " or "a ") .. class)
    end
    return value
  end
end

function check.list(checker)
  return function(value, what)
    local list = {}
    for i, key in ipairs(native.sorted_keys(check.table(value, what))) do
      if key ~= i then
        check.wrong(value, what, "a list")
      end
      list[i] = checker(value[i], ("%s[%d]"):format(what, i))
    end
    return list
  end
end

-- Converts a game's settings to strings.
function check.settings(value, what)
  local texts = {}
  for _, key in ipairs(native.sorted_keys(check.table(value, what))) do
    local setting, kind = value[check.name(key, "a setting's name")], type(value[key])
    if kind ~= "number" and kind ~= "boolean" and kind ~= "string" then
      check.wrong(setting, "the setting " .. key, "text, a number or a boolean")
    end
    texts[key] = kind == "string" and check.text(setting, "the setting " .. key) or show(setting)
  end
  return texts
end

function check.optional(checker, value, what, default)
  if value == nil then
    return default
  end
  return checker(value, what)
end

-- Makes a checker for an options table, which may be nil, from tables of checkers by option name.
function check.options(kind, ...)
  local checkers = {}
  for _, group in ipairs { ... } do
    for name, checker in next, group do
      checkers[name] = checker
    end
  end
  return function(value)
    local given, options = check.optional(check.table, value, kind .. " options", {}), {}
    for _, name in ipairs(native.sorted_keys(given)) do
      if type(name) ~= "string" then
        check.refuse("%s options must be named, but %s has no name", kind, show(given[name]))
      end
      local checker = checkers[name] or check.unknown(kind .. " option", name, checkers)
      options[name] = checker(given[name], name)
    end
    return options
  end
end

-- Makes a table raise an error when a missing key is read.
function check.strict(what, fields)
  return setmetatable(fields, {
    __index = function(_, name) check.unknown(what, name, fields) end,
  })
end

-- Returns a function that makes an object from its public fields and its private state, and one
-- that gives an object's state. Methods get that state in place of the object. `class.lookup`
-- resolves any other name, or refuses it.
function check.class(name, methods, class)
  local states = setmetatable({}, { __mode = "k" })
  local exported = {}
  for method_name, method in next, methods do
    exported[method_name] = native.export(function(self, ...)
      if not states[self] then
        check.refuse("call %s with a colon, as in %s:%s(...)", method_name, name, method_name)
      end
      return method(states[self], ...)
    end)
  end

  local meta = { __object = name, __name = name, __methods = exported }
  function meta.__index(self, key)
    if class.lookup then
      return class.lookup(states[self], key, exported)
    end
    return exported[key] or check.unknown(name .. " method", key, exported, self)
  end
  function meta.__tostring(self)
    return class.describe(states[self])
  end
  function meta.__eq(a, b)
    return class.equal ~= nil and states[a] ~= nil and states[b] ~= nil
      and class.equal(states[a], states[b])
  end
  for event, hook in next, class.hooks or {} do
    meta[event] = function(self) return hook(states[self]) end
  end

  local function make(fields, state)
    states[fields] = state
    return setmetatable(fields, meta)
  end
  return make, function(object) return states[object] end
end

return check

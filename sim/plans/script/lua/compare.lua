-- Deep equality and patterns.
local native = require "native"
local check = require "check"
local show = require "show"

local MOST_DEPTH = 100
local AXES = { "x", "y", "z", "w" }

local compare = {}

local function is_plain(value)
  return type(value) == "table" and not check.class_of(value)
end

local function has_meta(value, key, wanted)
  local meta = getmetatable(value)
  return type(meta) == "table" and rawget(meta, key) == wanted
end

-- Lets a machine stand for its player, and { 1, 0 } for a vector.
local function spell_out(expected, actual)
  if type(actual) == "number" and check.class_of(expected) == "machine" then
    return expected:player()
  elseif is_plain(expected) and rawget(expected, 1) and has_meta(actual, "__name", "vector") then
    local named = {}
    for key, value in next, expected do
      named[AXES[key] or key] = value
    end
    return named
  end
  return expected
end

local function step_text(key)
  return type(key) == "string" and key:find("^[%a_][%w_]*$") and "." .. key
    or "[" .. show(key) .. "]"
end

local function same_number(actual, expected, how)
  return actual == expected or (actual ~= actual and expected ~= expected)
    or (how.tolerance and math.abs(actual + 0.0 - expected) <= how.tolerance)
    or (how.partial and math.type(actual) == "float" and actual == native.to_float(expected))
end

local differ

local function differ_in(keys, actual, expected, how, depth)
  for _, key in ipairs(keys) do
    local found = differ(actual[key], rawget(expected, key), how, depth + 1)
    if found then
      found[#found + 1] = key
      return found
    end
  end
end

-- Returns nil, or the first difference as its `actual`, `expected` and keys, innermost first.
function differ(actual, expected, how, depth)
  if depth > MOST_DEPTH then
    check.refuse("can't compare tables nested over %d deep; does one contain itself?", MOST_DEPTH)
  end
  expected = spell_out(expected, actual)
  local same
  if how.partial and type(expected) == "function" then
    same = expected(actual)
  elseif type(actual) == "number" and type(expected) == "number" then
    same = same_number(actual, expected, how)
  elseif rawequal(actual, expected) or not is_plain(expected) or type(actual) ~= "table" then
    same = actual == expected
  elseif how.partial then
    return differ_in(native.sorted_keys(expected), actual, expected, how, depth)
  elseif is_plain(actual) then
    local found = differ_in(native.sorted_keys(expected), actual, expected, how, depth)
    for _, key in ipairs(found and {} or native.sorted_keys(actual)) do
      if rawget(expected, key) == nil then
        return { key, actual = actual[key] }
      end
    end
    return found
  end
  return not same and { actual = actual, expected = expected } or nil
end

-- Such as "spares[2].level".
function compare.path(found)
  local path = ""
  for _, key in ipairs(found) do
    path = step_text(key) .. path
  end
  return (path:gsub("^%.", ""))
end

function compare.difference(actual, expected, tolerance)
  return differ(actual, expected, { tolerance = tolerance }, 0)
end

local PARTIAL = { partial = true }

function compare.mismatch(actual, pattern)
  return differ(actual, pattern, PARTIAL, 0)
end

-- Returns a test for the pattern. Conditions try one on many items after every step, so the test
-- sorts keys once and settles the plain cases itself.
function compare.matcher(pattern)
  if type(pattern) == "function" then
    return pattern
  elseif not is_plain(pattern) or rawget(pattern, 1) ~= nil then
    return function(actual) return not differ(actual, pattern, PARTIAL, 0) end
  end
  local keys = native.sorted_keys(pattern)
  return function(actual)
    if type(actual) ~= "table" then
      return false
    end
    for i = 1, #keys do
      local value, wanted = actual[keys[i]], pattern[keys[i]]
      if value ~= wanted and (type(wanted) == "string" or math.type(wanted) == "integer"
          and math.type(value) == "integer" or differ(value, wanted, PARTIAL, 1)) then
        return false
      end
    end
    return true
  end
end

-- A list of ours knows which patterns make sense for its items, even while it is empty.
local pattern_readers = setmetatable({}, { __mode = "k" })

function compare.typed_list(list, read_pattern)
  pattern_readers[list] = read_pattern
  return list
end

function compare.pattern_for(list, pattern)
  if pattern == nil then
    check.refuse("the pattern is nil")
  end
  local read_pattern = pattern_readers[list]
  return read_pattern and type(pattern) ~= "function" and read_pattern(pattern) or pattern
end

function compare.filter(list, pattern)
  if pattern == nil then
    return list
  end
  local matches, kept = compare.matcher(compare.pattern_for(list, pattern)), {}
  for _, item in ipairs(list) do
    if matches(item) then
      kept[#kept + 1] = item
    end
  end
  return compare.typed_list(kept, pattern_readers[list])
end

-- For options that a pattern may also give as a function, or as anything at all.
function compare.or_test(checker)
  return function(value, what)
    return type(value) == "function" and value or checker(value, what)
  end
end

function compare.anything(value)
  return value
end

return compare

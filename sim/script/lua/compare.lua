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
      found.path = how.quiet and "" or step_text(key) .. found.path
      return found
    end
  end
end

-- Returns nil, or the first difference as { path, actual, expected }.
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
        return { path = step_text(key), actual = actual[key] }
      end
    end
    return found
  end
  return not same and { path = "", actual = actual, expected = expected } or nil
end

function compare.difference(actual, expected, tolerance)
  return differ(actual, expected, { tolerance = tolerance }, 0)
end

function compare.mismatch(actual, pattern)
  return differ(actual, pattern, { partial = true }, 0)
end

local QUIET_MATCH = { partial = true, quiet = true }

function compare.matches(actual, pattern)
  return not differ(actual, pattern, QUIET_MATCH, 0)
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
  pattern = compare.pattern_for(list, pattern)
  local kept = {}
  for _, item in ipairs(list) do
    if compare.matches(item, pattern) then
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

-- Compares values deeply, and matches them against patterns.
local native = require "native"
local check = require "check"
local show = require "show"

local MAX_DEPTH = 100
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
local function expand_shorthand(expected, actual)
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

local function same_number(actual, expected, options)
  return actual == expected or (actual ~= actual and expected ~= expected)
    or (options.tolerance and math.abs(actual + 0.0 - expected) <= options.tolerance)
    or (options.partial and math.type(actual) == "float" and actual == native.to_float(expected))
end

local differ

local function differ_in(keys, actual, expected, options, depth)
  for _, key in ipairs(keys) do
    local found = differ(actual[key], rawget(expected, key), options, depth + 1)
    if found then
      found[#found + 1] = key
      return found
    end
  end
end

-- Returns nil, or the first difference as its `actual`, `expected` and keys, innermost first.
function differ(actual, expected, options, depth)
  if depth > MAX_DEPTH then
    check.refuse("can't compare tables nested over %d deep; does one contain itself?", MAX_DEPTH)
  end
  expected = expand_shorthand(expected, actual)
  local same
  if options.partial and type(expected) == "function" then
    same = expected(actual)
  elseif type(actual) == "number" and type(expected) == "number" then
    same = same_number(actual, expected, options)
  elseif rawequal(actual, expected) or not is_plain(expected) or type(actual) ~= "table" then
    same = actual == expected
  elseif options.partial then
    return differ_in(native.sorted_keys(expected), actual, expected, options, depth)
  elseif is_plain(actual) then
    local found = differ_in(native.sorted_keys(expected), actual, expected, options, depth)
    for _, key in ipairs(found and {} or native.sorted_keys(actual)) do
      if rawget(expected, key) == nil then
        return { key, actual = actual[key] }
      end
    end
    return found
  end
  return not same and { actual = actual, expected = expected } or nil
end

-- Formats the path to a difference, such as "spares[2].level".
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

-- Returns a predicate for the pattern. A wait's condition may apply it to many items after every
-- step, so it sorts the keys once and has a fast path for simple values.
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

-- Each list that the API returns has a validator for patterns, which works even if it is empty.
local pattern_validators = setmetatable({}, { __mode = "k" })

function compare.typed_list(list, validate)
  pattern_validators[list] = validate
  return list
end

function compare.pattern_for(list, pattern)
  if pattern == nil then
    check.refuse("the pattern is nil")
  end
  local validate = pattern_validators[list]
  return validate and type(pattern) ~= "function" and validate(pattern) or pattern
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
  return compare.typed_list(kept, pattern_validators[list])
end

-- These check a pattern's fields: the first also allows a function, and the second allows anything.
function compare.or_function(checker)
  return function(value, what)
    return type(value) == "function" and value or checker(value, what)
  end
end

function compare.anything(value)
  return value
end

return compare

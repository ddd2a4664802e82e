-- Implements `expect`. A failed expectation ends the run, showing the expected and actual values.
local native = require "native"
local check = require "check"
local compare = require "compare"
local show = require "show"
local sims = require "sim"
local requirements = require "requirements"
local world = require "world"

local MAX_LINES = 20

local running = false

-- The subject, or else the note, becomes part of the finding's id. The message doesn't.
local function fail(message, note, detail, subject)
  note = type(note) == "string" and note or nil
  native.fail(note and note .. ": " .. message or message, detail, subject or note)
end

local function fail_with(expected, actual, note, detail, subject)
  fail(("expected %s, but got %s"):format(expected, show(actual)), note, detail, subject)
end

local function fail_on_difference(found, actual, expected, template, note)
  if not found then
    return
  end
  local lines, subject = {}, nil
  if #found > 0 then
    subject = (note or "") .. " " .. compare.path(found)
    lines = { "expected  " .. show(expected), "actual    " .. show(actual) }
    note = (note and note .. ": " or "") .. "at " .. compare.path(found)
  end
  if type(found.expected) == "number" and found.actual == native.to_float(found.expected) then
    lines[#lines + 1] = "A float field holds the nearest 32-bit value: use expect.near."
  end
  fail_with(template:format(show(found.expected)), found.actual, note,
    lines[1] and table.concat(lines, "\n"), subject)
end

local function show_item(item)
  local meta = getmetatable(item)
  if type(meta) ~= "table" or rawget(meta, "__name") ~= "entry" then
    return show(item)
  end
  return ("%s%s%s%s  (%s, frame %d, tick %d)"):format(item.event,
    item.entity and " " .. show(item.entity) or "",
    next(item.fields) and " " .. show(item.fields) or "",
    item.fate ~= "heard" and " " .. item.fate or "", item.handler, item.frame, item.tick)
end

-- A long list shows the items that `prefer` picks, if there are any.
local function listing(list, prefer)
  local shown = {}
  for i, item in ipairs(list) do
    if #list <= MAX_LINES or prefer(item) then
      shown[#shown + 1] = i
    end
  end
  if #shown == 0 then
    for i = math.max(1, #list - MAX_LINES + 1), #list do
      shown[#shown + 1] = i
    end
  end
  local count = math.min(#shown, MAX_LINES)
  local lines = {
    #list == 0 and "the list is empty"
      or count == #list and "the list is:" or ("%d of the list's %d items:"):format(count, #list),
  }
  for i = 1, count do
    lines[i + 1] = ("  %d: %s"):format(shown[i], show_item(list[shown[i]]))
  end
  return table.concat(lines, "\n")
end

local function matcher(list, pattern)
  return compare.matcher(compare.pattern_for(list, pattern))
end

local function is_number(value)
  return type(value) == "number" and value == value
end

local function number(value, what)
  return is_number(value) and value or check.wrong(value, what, "a number")
end

-- The game may be the reason that the list is nil, so this is a finding and not bad input.
local function require_list(list)
  if type(list) ~= "table" or check.class_of(list) then
    fail_with("a list", list)
  end
end

local expect = {}

function expect.equal(actual, expected, note)
  fail_on_difference(compare.difference(actual, expected), actual, expected, "%s", note)
end

function expect.not_equal(actual, other, note)
  if not compare.difference(actual, other) then
    fail_with("a different value", actual, note)
  end
end

function expect.near(actual, expected, tolerance, note)
  tolerance = check.optional(check.number(0, math.huge), tolerance, "the tolerance", 0.0001)
  fail_on_difference(compare.difference(actual, expected, tolerance), actual, expected,
    "%s give or take " .. show(tolerance), note)
end

function expect.truthy(actual, note)
  return actual or fail_with("a truthy value", actual, note)
end

function expect.falsy(actual, note)
  if actual then
    fail_with("nil or false", actual, note)
  end
end

function expect.at_least(actual, bound, note)
  number(bound, "the bound")
  if not is_number(actual) or actual < bound then
    fail_with("at least " .. show(bound), actual, note)
  end
end

function expect.at_most(actual, bound, note)
  number(bound, "the bound")
  if not is_number(actual) or actual > bound then
    fail_with("at most " .. show(bound), actual, note)
  end
end

function expect.matches(actual, pattern, note)
  pattern = compare.pattern_for(nil, pattern)
  fail_on_difference(compare.mismatch(actual, pattern), actual, pattern, "a match for %s", note)
end

function expect.contains(actual, pattern, note)
  if type(actual) == "string" then
    if not actual:find(check.text(pattern, "the text to look for"), 1, true) then
      fail_with("text with " .. show(pattern) .. " in it", actual, note)
    end
    return actual
  end
  require_list(actual)
  local matches = matcher(actual, pattern)
  for _, item in ipairs(actual) do
    if matches(item) then
      return item
    end
  end
  fail(("expected an item matching %s, but there is none"):format(show(pattern)), note,
    listing(actual, matches))
end

function expect.count(list, pattern, count, note)
  count = check.integer(0)(count, "the count, which follows the pattern,")
  require_list(list)
  local matches = matcher(list, pattern)
  local found = #compare.filter(list, matches)
  if found ~= count then
    local items = count == 1 and "1 item" or count .. " items"
    fail(("expected %s matching %s, but got %d"):format(items, show(pattern), found), note,
      listing(list, matches))
  end
end

function expect.in_order(list, ...)
  require_list(list)
  local patterns, matchers = table.pack(...), {}
  for i = 1, math.max(patterns.n, 1) do
    matchers[i] = matcher(list, patterns[i])
  end
  local position = 1
  for _, item in ipairs(list) do
    if matchers[position] and matchers[position](item) then
      position = position + 1
    end
  end
  if matchers[position] then
    local after = position > 1 and " after " .. show(patterns[position - 1]) or ""
    fail(("expected %s%s, but there is none"):format(show(patterns[position]), after), nil,
      listing(list, function(item)
        for _, matches in ipairs(matchers) do
          if matches(item) then
            return true
          end
        end
      end))
  end
end

function expect.entity(within, pattern, nth)
  check.table(pattern, "the entity's pattern")
  nth = check.optional(check.integer(1), nth, "the entity's number in order of spawning", 1)
  if within == nil then
    requirements.fail("there is no world to search for an entity matching " .. show(pattern))
  end
  local found = world.by_age(check.object("world")(within, "the world to search"), pattern)
  local needed = nth == 1 and "an entity" or nth .. " entities"
  return found[nth] or requirements.fail(("it needs %s matching %s, but there %s %d")
    :format(needed, show(pattern), #found == 1 and "is" or "are", #found))
end

function expect.reached(state, times)
  times = check.optional(check.integer(1), times, "the number of times", 1)
  local count = sims.reached(state)
  native.require_state(state)
  if count < times then
    fail(('expected the run to have reached the state "%s"%s, but %s'):format(state,
      times > 1 and (" %d times"):format(times) or "",
      count == 0 and "it never did" or "the count is " .. count), nil, nil, state)
  end
end

local finding_options = check.options("finding", {
  kind = check.one_of { "desync", "crash", "hang", "invariant" },
  check = check.one_of {
    "hashes", "reference", "lifecycle", "ledger", "liveness", "audience", "reach", "runtime",
    "game", "widgets", "identity", "orders",
  },
  machine = function(value, what)
    return check.class_of(value) == "machine" and value.name or check.name(value, what)
  end,
  field = check.name,
  message = check.text,
})

local expected_findings = {}

function expect.finding(given)
  local pattern = finding_options(check.table(given, "the finding"))
  local is_desync = not pattern.check or pattern.check == "hashes" or pattern.check == "reference"
  pattern.kind = pattern.kind or is_desync and "desync" or "invariant"
  native.expect_finding(pattern.kind, pattern.check, pattern.machine)
  expected_findings[#expected_findings + 1] = pattern
end

-- The cluster has matched kind, check and machine. This compares the remaining fields.
local function check_expected_findings(findings)
  for _, pattern in ipairs(expected_findings) do
    local wanted = {}
    for key, value in next, pattern do
      wanted[key] = key ~= "message" and value
        or function(message) return message:find(value, 1, true) end
    end
    if #compare.filter(findings, wanted) == 0 then
      fail(("expected a finding matching %s, but there is none"):format(show(pattern)), nil,
        listing(findings, function() return true end), show(pattern))
    end
  end
end

-- The position of each comparison's note. A number there is probably a misplaced argument.
local NOTE_POSITIONS = {
  equal = 3, not_equal = 3, near = 4, at_least = 3, at_most = 3, matches = 3, contains = 3,
  count = 4,
}

local exported = {}
for name, expectation in next, expect do
  local position = NOTE_POSITIONS[name]
  exported[name] = native.export(function(...)
    if not running then
      check.refuse("expect.%s can only be called in a scenario's function", name)
    elseif rawequal((...), exported) then
      check.refuse("call expect.%s with a dot, not a colon", name)
    elseif position and select("#", ...) < 2 then
      check.refuse("expect.%s takes the actual value, and then the expected one", name)
    elseif position then
      check.optional(check.text, (select(position, ...)), "the note of expect." .. name)
    end
    return expectation(...)
  end)
end

return {
  api = check.strict("expectation", exported),
  begin = function() running = true end,
  check_expected_findings = check_expected_findings,
}

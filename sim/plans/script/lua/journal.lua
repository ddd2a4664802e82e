-- Lists the events that a machine handled, filtered by patterns.
local native = require "native"
local check = require "check"
local compare = require "compare"
local show = require "show"
local world = require "world"

local or_function = compare.or_function

local journal = {}

local function local_code_name(value, what)
  local names = {}
  for _, code in ipairs(world.schema().local_code) do
    names[code.name] = true
  end
  return names[value] and value or check.unknown(what, value, names)
end

-- A search for an event that has no handler would always find nothing, and so prove nothing.
local function handled_event(value)
  local handled = {}
  for _, code in ipairs(world.schema().local_code) do
    handled[code.on] = true
  end
  if not handled[value] and world.types("event")[value] then
    check.refuse("%s is never in a journal, because the game has no local handler for it", value)
  end
  return value and handled[value] and value or check.unknown("event", value, handled)
end

local function entity_or_none(value, what)
  return value and check.object("entity")(value, what)
end

local make_mark, mark_state = check.class("mark", {}, {
  describe = function() return "a mark" end,
})

function journal.mark(nodes)
  local ends = {}
  for _, node in ipairs(nodes) do
    ends[node] = select(2, native.journal_span(node))
  end
  return make_mark({}, ends)
end

local entry_options = check.options("journal pattern", {
  event = or_function(handled_event),
  entity = or_function(entity_or_none),
  handler = or_function(local_code_name),
  fields = or_function(check.table),
  fate = or_function(check.one_of { "heard", "confirmed", "retracted", "unknown" }),
  verified = or_function(check.boolean),
  tick = or_function(check.integer(0)),
  frame = or_function(check.integer(0)),
  since = check.object("mark"),
})

local SHORT_FORM = { "event", "entity" }

local function expand_shorthand(pattern)
  if type(pattern) == "string" then
    pattern = { pattern }
  end
  local named = {}
  for key, value in next, check.table(pattern, "a journal pattern") do
    named[SHORT_FORM[key] or key] = value
  end
  return entry_options(named)
end

-- If the pattern's event doesn't determine the type, the fields must fit one of the possible types.
local function check_fields(pattern)
  local candidates = pattern.event == "Forgotten"
      and world.types("component's fields", "singleton's fields")
    or type(pattern.event) == "string" and { [pattern.event] = true }
    or world.types("event", "component's fields", "singleton's fields")
  local names = native.sorted_keys(candidates)
  for _, name in ipairs(names) do
    if #names == 1 then
      return native.check_pattern(name, pattern.fields)
    elseif pcall(native.check_pattern, name, pattern.fields) then
      return
    end
  end
  check.refuse("the fields %s don't match any of the types %s", show(pattern.fields),
    table.concat(names, ", "))
end

-- Entries have fields of different types, so a name that one lacks is only a mismatch.
local function fields_matcher(pattern)
  local matches = compare.matcher(pattern)
  return function(fields)
    for key in next, pattern do
      if rawget(fields, key) == nil then
        return false
      end
    end
    return matches(fields)
  end
end

local function entry_pattern(pattern)
  local named = expand_shorthand(pattern)
  if named.since then
    check.refuse("since can only be used as in machine:journal { since = mark }")
  elseif type(named.fields) == "table" then
    check_fields(named)
    named.fields = fields_matcher(named.fields)
  end
  return named
end

-- Returns the numbers of the first entry to read, and of the one after the last.
local function span(machine, since)
  local first, stop = native.journal_span(machine.node)
  local from = since and mark_state(since)[machine.node] or 0
  if from < first then
    check.refuse('the journal of "%s" keeps only its latest %d entries: read it with a later '
      .. "{ since = mark }", machine.name, stop - first)
  end
  return from, stop
end

function journal.read(machine, pattern)
  local since
  if pattern ~= nil and type(pattern) ~= "function" then
    pattern = expand_shorthand(pattern)
    since, pattern.since = pattern.since, nil
  end
  local from, stop = span(machine, since)
  -- A wait's condition reads the same range repeatedly, so the latest range is cached and extended.
  if machine.cached_from ~= from then
    machine.cached, machine.cached_from, machine.cached_stop = {}, from, from
  end
  local cached = machine.cached
  for number = machine.cached_stop, stop - 1 do
    cached[#cached + 1] = native.journal_entry(machine.node, number, world.bare_entity) or nil
  end
  machine.cached_stop = stop
  local entries = pattern and cached or table.move(cached, 1, #cached, 1, {})
  return compare.filter(compare.typed_list(entries, entry_pattern), pattern)
end

-- Makes a function that lists one kind of entry that doesn't come from a handler.
local function entry_reader(kind, read, fields)
  local item_pattern = check.options(kind .. " pattern", fields)
  local list_pattern = check.options(kind .. " pattern", fields, { since = check.object("mark") })
  return function(machine, pattern)
    local since
    if pattern ~= nil and type(pattern) ~= "function" then
      pattern = list_pattern(pattern)
      since, pattern.since = pattern.since, nil
    end
    local items, from, stop = {}, span(machine, since)
    for number = from, stop - 1 do
      items[#items + 1] = read(machine.node, number, world.bare_entity)
    end
    return compare.filter(compare.typed_list(items, item_pattern), pattern)
  end
end

journal.self_blocks = entry_reader("block", native.self_block, {
  entity = or_function(entity_or_none),
  groups = or_function(check.list(check.name)),
  last_command = or_function(check.integer(0, 0xffff)),
  tick = or_function(check.integer(0)),
})

journal.warnings = entry_reader("warning", native.warning, {
  text = or_function(check.text),
  player = or_function(check.integer(0, 64)),
  tick = or_function(check.integer(0)),
})

journal.local_code_name, journal.entity_or_none = local_code_name, entity_or_none

return journal

-- Implements World and Entity on snapshots, whose values are decoded only when they are read.
local native = require "native"
local check = require "check"
local compare = require "compare"

local world = {}

local schema

function world.schema()
  schema = schema or native.schema()
  return schema
end

-- The set of the game's types that have one of these roles.
function world.types(...)
  local roles, names = check.set { ... }, {}
  for name, role in next, world.schema().roles do
    names[name] = roles[role]
  end
  return names
end

local function role_of(name)
  return world.schema().roles[name]
end

local function is_per_entity(name)
  return role_of(name) == "component" or role_of(name) == "component's fields"
end

local function is_single(name)
  return role_of(name) == "singleton" or role_of(name) == "singleton's fields"
end

-- Entities

local make_entity, entity_state

local function entity_in(snapshot, id)
  return make_entity({}, { id = id, snapshot = snapshot })
end

-- Makes an entity that belongs to no snapshot, for a journal entry or a shape.
function world.bare_entity(id)
  return entity_in(nil, id)
end

-- No run is long enough to reuse a slot so often.
function world.unknown_entity(number)
  return entity_in(nil, ("1.%d@0#00000000"):format(0x7fffffff - number))
end

local function decode(snapshot, name, bytes)
  return bytes and native.decode(name, bytes, function(id) return entity_in(snapshot, id) end)
end

local function id_part(pattern)
  return function(id) return tonumber(id:match(pattern)) end
end

local slot_of, generation_of = id_part("^%d+"), id_part("%.(%d+)")

local ENTITY_FIELDS = {
  id = function(id) return id end,
  slot = slot_of,
  generation = generation_of,
  born = id_part("@(%w+)"),
  handle = function(id) return generation_of(id) << 32 | slot_of(id) end,
}

local function entity_field(entity, key)
  if is_per_entity(key) then
    local snapshot, slot = entity.snapshot, slot_of(entity.id)
    if not snapshot then
      check.refuse("an entity from a journal or a shape has no %s: read it with world:get", key)
    end
    return snapshot.ids[slot] == entity.id and decode(snapshot, key, snapshot.values[key][slot])
      or nil
  elseif is_single(key) then
    check.refuse("%s belongs to a singleton: read it as world.%s", key, key)
  elseif not ENTITY_FIELDS[key] then
    check.unknown("component", key, world.types("component", "component's fields"), ENTITY_FIELDS)
  end
  return ENTITY_FIELDS[key](entity.id)
end

make_entity, entity_state = check.class("entity", {}, {
  lookup = entity_field,
  describe = function(entity) return "entity " .. entity.id end,
  equal = function(a, b) return a.id == b.id end,
  hooks = { __id = function(entity) return entity.id end },
})

local function check_component(name)
  if not is_per_entity(name) then
    if is_single(name) or role_of(name) == "local singleton" then
      check.refuse("%s is a singleton: read it as world.%s", name, name)
    end
    check.unknown("component", name, world.types("component", "component's fields"))
  end
end

local function entity_pattern(pattern)
  if type(pattern) ~= "table" or check.class_of(pattern) then
    return check.object("entity")(pattern, "a pattern for entities")
  end
  for _, key in ipairs(native.sorted_keys(pattern)) do
    if not ENTITY_FIELDS[key] then
      check_component(key)
      native.check_pattern(key, pattern[key])
    end
  end
  return pattern
end

-- Worlds

-- Only patterns see these values, so they can be decoded once.
local function searched_value(snapshot, component, slot)
  local column = snapshot.searched[component] or {}
  snapshot.searched[component] = column
  column[slot] = column[slot] or decode(snapshot, component, snapshot.values[component][slot])
  return column[slot]
end

local function search(snapshot, component, fields, limit)
  if component ~= nil or fields ~= nil or limit then
    check_component(component)
  end
  local matches
  if fields ~= nil then
    native.check_pattern(component, fields)
    matches = compare.matcher(fields)
  end
  local column, found = snapshot.values[component], {}
  for _, slot in ipairs(snapshot.slots) do
    if (not column or column[slot])
      and (not matches or matches(searched_value(snapshot, component, slot))) then
      found[#found + 1] = entity_in(snapshot, snapshot.ids[slot])
      if #found == limit then
        break
      end
    end
  end
  return found
end

local World = {}

function World.find(snapshot, component, fields)
  return search(snapshot, component, fields, 1)[1]
end

function World.all(snapshot, component, fields)
  return compare.typed_list(search(snapshot, component, fields), entity_pattern)
end

function World.at(snapshot, handle)
  handle = check.integer(math.mininteger)(handle, "the handle")
  local id = snapshot.ids[handle & 0xffffffff]
  return id and ENTITY_FIELDS.handle(id) == handle and entity_in(snapshot, id) or nil
end

function World.get(snapshot, entity)
  if entity == false then
    return nil
  end
  local id = entity_state(check.object("entity")(entity, "the argument of world:get")).id
  return snapshot.ids[slot_of(id)] == id and entity_in(snapshot, id) or nil
end

function World.field(snapshot, path)
  local fields = snapshot.fields or check.refuse("world:field works only for adapter games")
  local value = fields[check.name(path, "the field's path")]
  if value == nil then
    check.unknown("field", path, fields)
  end
  return value
end

-- A machine stands for its player.
function world.player_number(player)
  if check.class_of(player) ~= "machine" then
    return check.integer(1, 64)(player, "the player")
  end
  return player:player() > 0 and player:player()
    or check.refuse('"%s" is not a player in a match now', player.name)
end

function World.seat(snapshot, player)
  native.note_roster_read()
  return decode(snapshot, "Self", (snapshot.seats or {})[world.player_number(player)])
end

local WORLD_FIELDS = {
  tick = function(snapshot) return snapshot.tick end,
  hash = function(snapshot) return snapshot.hash end,
  identities = function(snapshot)
    native.note_roster_read()
    return snapshot.identities or {}
  end,
  players = function(snapshot)
    native.note_roster_read()
    local players = {}
    for player = 1, 64 do
      if (snapshot.players or 0) >> (player - 1) & 1 == 1 then
        players[#players + 1] = player
      end
    end
    return players
  end,
}

local function world_field(snapshot, key, methods)
  local is_local = snapshot.which == "local"
  if is_single(key) or role_of(key) == "local singleton" then
    if is_single(key) == is_local then
      check.refuse("%s is in %s", key,
        is_local and "the match, not the local world" or "machine:local_world(), not the match")
    end
    return decode(snapshot, key, snapshot.values[key])
  elseif WORLD_FIELDS[key] then
    return WORLD_FIELDS[key](snapshot)
  elseif not methods[key] and is_per_entity(key) then
    check.refuse('%s belongs to entities: get one with world:find("%s")', key, key)
  end
  return methods[key] or check.unknown("singleton or world method", key, methods, WORLD_FIELDS,
    is_local and world.types("local singleton") or world.types("singleton", "singleton's fields"))
end

local make_world, world_state = check.class("world", World, {
  lookup = world_field,
  describe = function(snapshot)
    local when = snapshot.tick and (" at tick %d (hash %016x)"):format(snapshot.tick, snapshot.hash)
    return ('the %s world of "%s"%s'):format(snapshot.which, snapshot.owner, when or "")
  end,
  equal = function(a, b) return a.hash ~= nil and a.hash == b.hash and a.tick == b.tick end,
})

local function has_components(snapshot, slot, names, pattern)
  for _, name in ipairs(names) do
    local value = searched_value(snapshot, name, slot)
    if (not value) ~= (not pattern[name]) or value and compare.mismatch(value, pattern[name]) then
      return false
    end
  end
  return true
end

-- Returns the matching entities, oldest first. The pattern gives each component's fields, or false
-- for a component that must be absent.
function world.by_age(object, pattern)
  local snapshot, names, found = world_state(object), native.sorted_keys(pattern), {}
  for _, name in ipairs(names) do
    check_component(name)
    if pattern[name] then
      native.check_pattern(name, pattern[name])
    end
  end
  for _, slot in ipairs(snapshot.slots) do
    if has_components(snapshot, slot, names, pattern) then
      local age = ((snapshot.tick or 0) - (ENTITY_FIELDS.born(snapshot.ids[slot]) or 0)) % (1 << 32)
      found[#found + 1] = { age = age, slot = slot }
    end
  end
  table.sort(found, function(a, b) return a.age > b.age or a.age == b.age and a.slot < b.slot end)
  for i, each in ipairs(found) do
    found[i] = entity_in(snapshot, snapshot.ids[each.slot])
  end
  return found
end

function world.snapshot(machine, which)
  local snapshot = native.snapshot(machine.node, which)
  if not snapshot then
    return nil
  end
  snapshot.which, snapshot.owner, snapshot.searched = which, machine.name, {}
  return make_world({}, snapshot)
end

return world

-- Heroes walk around a ring and open a chest. `fault` plants one of the bugs that are marked below.
local fault, seed = ...

local RING = 8
local LOOT = { amber = 3, coral = 5, jade = 8, onyx = 13, pearl = 21 }
local raid = { random = seed, tick = 0, chest = 0, heroes = {} }
for id = 1, 4 do
  raid.heroes[id] = { id = id, x = 0, gold = 0, sparks = 0 }
end
local chests_opened = 0
local resting = {}

if fault == "seeded" then
  math.randomseed(seed)
end

local function roll(sides)
  if fault == "random" or fault == "seeded" then
    return math.random(sides) -- fault: no save has this generator
  end
  raid.random = (raid.random * 75 + 74) % 65537
  return raid.random % sides + 1
end

local function choose_opener(claimants)
  local opener
  for hero in pairs(claimants) do -- fault: the first hero wins
    if not opener or fault ~= "order" and hero.id < opener.id then
      opener = hero
    end
  end
  return opener
end

local function choose_loot()
  local total = 0
  for _, value in pairs(LOOT) do
    total = total + value
  end
  if fault == "names" then
    return LOOT[next(LOOT)] -- fault: which name comes first isn't defined
  elseif fault == "clock" then
    return os.time() % total -- fault: the real time
  elseif fault == "counter" then
    chests_opened = chests_opened + 1 -- fault: it isn't saved
    return chests_opened
  end
  return roll(total)
end

function raid.advance(...)
  raid.tick = raid.tick + 1
  local claimants = {}
  for id, hero in ipairs(raid.heroes) do
    local pad = select(id, ...)
    hero.x = (hero.x + pad % 2) % RING
    if math.abs(hero.x - raid.chest) < 3 and (resting[hero] or 0) < raid.tick then
      claimants[hero] = true
    end
  end
  local opener = raid.tick % 4 == 0 and choose_opener(claimants)
  if opener then
    opener.gold = opener.gold + choose_loot()
    raid.chest = roll(RING) - 1
    if fault == "resting" then
      resting[opener] = raid.tick + 6 -- fault: nor is this table
    end
    if fault ~= "seeded" then
      opener.sparks = math.random(9) -- they are only for show
    end
  end
end

-- These two take the members of struct Raid in order.
function raid.save()
  local values = { raid.random, raid.tick, raid.chest }
  for id, hero in ipairs(raid.heroes) do
    values[2 * id + 2], values[2 * id + 3] = hero.x, hero.gold
  end
  return values
end

function raid.load(...)
  raid.random, raid.tick, raid.chest = ...
  for id, hero in ipairs(raid.heroes) do
    hero.x, hero.gold = select(2 * id + 2, ...)
  end
end

return raid

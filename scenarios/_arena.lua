-- What several scenarios do in the game `arena`.
local arena = {}

-- A player's fighter in this world, or nil while they are dead.
function arena.fighter_of(world, machine)
  for _, owned in ipairs(world:all("Owner", { player = machine:player() })) do
    if owned.Fighter then
      return owned
    end
  end
end

-- Has the hunter keep firing at where the prey stands now. Returns the prey's fighter.
function arena.open_fire(sim, hunter, prey, weapon)
  sim:settle()
  local target = arena.fighter_of(sim:world(), prey)
  local from, to = arena.fighter_of(sim:world(), hunter).Body.position, target.Body.position
  local turns = math.atan(to.y - from.y, to.x - from.x) / (2 * math.pi)
  hunter:input { fire = weapon, aim = math.floor(turns * 256 + 0.5) % 256 }
  return target
end

return arena

-- What several scenarios do in the game `heist`.
local heist = {}

heist.BAD_LINK = "delay 60ms 20ms loss 15% reorder 10% duplicate 5%"
-- With this setting nothing comes within sight of the doors unless a scenario puts it there.
heist.STILL = { guards = "still" }
heist.FAR_AWAY = { 8, 8 }

-- Joins the players in this order, so that odd ones are red and even ones blue, and returns them.
function heist.join(sim, link, ...)
  local players = {}
  for i, name in ipairs { ... } do
    players[i] = sim:join(name, { link = link })
    sim:wait_until_playing()
  end
  sim:settle()
  return table.unpack(players)
end

-- A player's thief in this world, or nil while they are dead.
function heist.thief_of(world, machine)
  for _, thief in ipairs(world:all("Thief")) do
    if thief.Owner.player == machine:player() then
      return thief
    end
  end
end

function heist.place(sim, entity, position)
  sim:host():server_command("Place", { entity = entity, position = position })
end

-- Puts the entity where this player sees it, but out of their reach.
function heist.show(sim, entity, machine)
  local position = heist.thief_of(sim:world(), machine).Body.position
  heist.place(sim, entity, { position.x, position.y + 2 })
end

-- Has a thief or the drone steal one piece of loot, and returns that piece.
function heist.steal(sim, carrier)
  local loot = sim:world():find("Loot")
  heist.place(sim, loot, sim:world():get(carrier).Body.position)
  sim:wait_for(function() return not sim:world():get(loot) end)
  return loot
end

-- Has a guard set a player's thief on fire and go away. Returns the thief as the fire starts.
function heist.ignite(sim, machine)
  local guard, thief = sim:world():find("Guard"), heist.thief_of(sim:world(), machine)
  heist.place(sim, guard, thief.Body.position)
  sim:wait_for(function() return sim:world():get(thief).Burning end)
  heist.place(sim, guard, heist.FAR_AWAY)
  return sim:world():get(thief)
end

-- The same, and then waits for the fire to go out, which leaves the thief 60 health less.
function heist.burn(sim, machine)
  local thief = heist.ignite(sim, machine)
  sim:wait_for(function()
    local now = sim:world():get(thief)
    return not (now and now.Burning)
  end)
  return thief
end

return heist

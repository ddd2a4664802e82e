-- Helpers for the game `muster`.
local muster = {}

-- Joins `ann`, on a slow link, and `bob`, who sits beside the server.
function muster.join(sim, link)
  local ann = sim:join("ann", { link = link or "delay 100ms", frame_rate = 60 })
  local bob = sim:join("bob", { link = "lan", frame_rate = 60 })
  sim:wait_until_playing()
  sim:wait("1 s")
  return ann, bob
end

-- A player's units, oldest first.
function muster.units_of(world, machine)
  local units = {}
  for _, entity in ipairs(world:all("Unit")) do
    units[#units + 1] = entity.Owner.player == machine:player() and entity or nil
  end
  table.sort(units, function(a, b) return a.Unit.number < b.Unit.number end)
  return units
end

-- Waits until a machine presents its own unit of that place, and returns it.
function muster.wait_for_unit(sim, machine, place)
  return sim:wait_for(function() return muster.units_of(machine:presented(), machine)[place] end)
end

return muster

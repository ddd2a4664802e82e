-- Three players roam and shoot on poor links, until two of them turn on the third.
local arena = require "_arena"

scenario("a skirmish on poor links", { game = "./arena.so" }, function(sim)
  local players = {
    sim:join("berlin", { link = "delay 25ms 5ms" }),
    sim:join("tokyo", { link = "delay 110ms 20ms loss 4%" }),
    sim:join("lima", { link = "delay 70ms 30ms loss 8%" }),
  }
  sim:wait_until_playing()
  for round = 1, 12 do
    for place, player in ipairs(players) do
      local way = (round + place) // 2 % 2 * 2 - 1
      player:input { move_x = way, move_y = round % 3 - 1, fire = "bullet", aim = place * 98 % 256 }
    end
    if round == 5 then
      players[3].link:partition()
    elseif round == 7 then
      players[3].link:repair()
    end
    sim:wait("300 ms")
  end
  for _, player in ipairs(players) do
    player:input {}
  end
  arena.open_fire(sim, players[1], players[3], "rocket")
  arena.open_fire(sim, players[2], players[3], "rocket")
  sim:wait("2 s")
end)

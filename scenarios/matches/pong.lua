-- Pong, played through its keys.

-- Holds the key that takes the player's paddle towards the ball.
local function chase_ball(player)
  local world = player:presented()
  local paddle = world:find("Owner", { player = player:player() })
  local gap = paddle and world:find("Ball").Body.position.y - paddle.Body.position.y or 0
  for key, wanted in pairs { up = gap > 0.5, down = gap < -0.5 } do
    if wanted then
      player:key_down(key)
    else
      player:key_up(key)
    end
  end
end

scenario("two players keep a rally going", {
  game = "pong", tags = { "hash-equality", "input-sample" },
}, function(sim)
  local left = sim:join("left", { link = "wifi" })
  local right = sim:join("right", { link = "mobile" })
  sim:wait_until_playing()
  for _ = 1, 200 do
    chase_ball(left)
    chase_ball(right)
    sim:wait("50 ms")
  end
  expect.reached("returned", 3)
  expect.reached("rollback")
end)

scenario("goals are counted and shown, and a key resets them", { game = "pong" }, function(sim)
  local player = sim:join("player", { link = "delay 30ms" })
  sim:wait_until_playing()
  local function goals(world) return world.Score.left + world.Score.right end
  sim:wait_for(function() return goals(player:confirmed()) == 3 end, "20 s")
  player:wait("1 frame")
  local score = player:confirmed().Score
  expect.contains(player:drawn(), { text = ("%d : %d"):format(score.left, score.right) })

  player:press("r")
  sim:wait_for(function() return goals(sim:world()) == 0 end, "500 ms")
  player:leave()
  sim:wait("500 ms")
  expect.equal(sim:world():all("Owner"), {})
end)

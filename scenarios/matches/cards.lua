-- Crazy eights: a turn-based game with hidden hands, written in C++.

---@param sim Sim
---@return Machine, Machine
local function seat_two(sim)
  local ann = sim:join("ann", { link = "delay 20ms" })
  sim:wait_until_playing()
  local bob = sim:join("bob", { link = "delay 90ms 20ms loss 5%" })
  sim:wait_until_playing()
  sim:settle()
  return ann, bob
end

---@param world World
---@param player Machine
---@return Entity
local function seat_of(world, player)
  return expect.truthy(world:find("Owner", { player = player }))
end

scenario("each player sees one hand, and how many cards the others hold", {
  game = "cards",
}, function(sim)
  local ann, bob = seat_two(sim)
  local watcher = sim:join("watcher", { spectator = true })
  sim:wait_until_playing()
  sim:settle()
  local seen = ann:confirmed()
  local own, other = seat_of(seen, ann), seat_of(seen, bob)
  expect.equal(#own.Hand.cards, own.Seat.cards)
  expect.falsy(other.Hand)
  expect.at_least(other.Seat.cards, 5)
  expect.falsy(seen.Piles)
  expect.equal(watcher:confirmed():all("Hand"), {})
  expect.equal(#watcher:drawn(), 1, "the top card alone")
end)

scenario("two players play until one has no cards", { game = "cards" }, function(sim)
  local ann, bob = seat_two(sim)
  while sim:reached("round-won") == 0 do
    local world = sim:world()
    local player = world.Table.turn == ann:player() and ann or bob
    local top, choice = world.Table.top, nil
    for place, card in ipairs(seat_of(world, player).Hand.cards) do
      if card.rank == 8 or card.rank == top.rank or card.suit == top.suit then
        choice = place - 1
      end
    end
    player:command(choice and "Play" or "Draw", choice and { place = choice })
    sim:wait_for(function() return sim:world().Table.turn ~= player:player() end)
    expect.at_most(sim:now(), 600, "seconds that a round may take")
  end
  sim:settle()
  local wins = bob:confirmed().Table.wins
  expect.equal(wins[1] + wins[2], 1)
end)

scenario("a player who is out of turn can't draw", { game = "cards" }, function(sim)
  local ann, bob = seat_two(sim)
  sim:wait_for(function() return sim:world().Table.turn == ann:player() end)
  sim:wait_for(function() return sim:world().Table.turn == bob:player() end)
  local before = seat_of(sim:world(), ann).Seat.cards
  ann:press(" ")
  sim:wait("500 ms")
  expect.equal(seat_of(sim:world(), ann).Seat.cards, before)
  bob:press(" ")
  sim:wait_for(function() return sim:world().Table.turn == ann:player() end, "1 s")
end)

-- Found by retick check: the leaver drew a card for the missed turn, and took it along.
scenario("no card is lost when a player leaves on their turn", { game = "cards" }, function(sim)
  local ann, bob = seat_two(sim)
  sim:wait_for(function() return sim:world().Table.turn == ann:player() end)
  sim:wait_for(function() return sim:world().Table.turn == bob:player() end)
  bob.link:set("lan") -- so that the disconnect message arrives
  bob:quit()
  sim:wait_for(function() return #sim:world():all("Seat") == 1 end)
  local world = sim:world()
  expect.equal(1 + #world.Piles.stock + #world.Piles.discards + seat_of(world, ann).Seat.cards, 52)
end)

-- Packets that are lost, doubled, damaged, late and out of order.

-- Two players whose inputs change on every few ticks, and who each sign the guestbook.
local function play_busily(sim, link)
  local players = { sim:join("ann", { link = link }), sim:join("bob", { link = link }) }
  sim:wait_until_playing("60 s")
  for _, player in ipairs(players) do
    player:bot { every = "50 ms" }
  end
  return table.unpack(players)
end

local function signed_by(world, machine)
  local numbers = {}
  for _, line in ipairs(world.Guestbook.lines) do
    if line.sender == machine:player() then
      numbers[#numbers + 1] = line.number
    end
  end
  return numbers
end

local function one_to(count)
  local numbers = {}
  for i = 1, count do
    numbers[i] = i
  end
  return numbers
end

scenario("each confirmed tick has the server's hash, and none is ever taken back", {
  game = "puppets", tags = { "hash-equality", "confirmed-never-back", "field-fault" },
}, function(sim)
  local ann, bob = play_busily(sim, "delay 100ms 90ms reorder 25% duplicate 20% loss 10%")
  local hashes, newest, compared = {}, { ann = 0, bob = 0 }, 0
  sim:wait("4 s", function()
    hashes[sim:tick()] = sim:world().hash
    for _, client in ipairs { ann, bob } do
      local confirmed = client:confirmed()
      expect.at_least(confirmed.tick, newest[client.name])
      if hashes[confirmed.tick] and confirmed.tick > newest[client.name] then
        expect.equal(confirmed.hash, hashes[confirmed.tick])
        compared = compared + 1
      end
      newest[client.name] = confirmed.tick
    end
  end)
  expect.at_least(compared, 50)
  expect.at_least(ann.down:stats().reordered, 20)
end)

scenario("packets that come a second late change nothing", {
  game = "puppets", tags = { "confirmed-never-back", "loss-tolerance" },
}, function(sim)
  local client = sim:join("client", { link = "delay 20ms" })
  sim:wait_until_playing()
  client.link:set("delay 1s")
  client:command("Sign", { number = 1 })
  sim:wait("200 ms")
  client.link:set("delay 20ms")
  sim:wait("500 ms")

  local before, in_flight = client:info(), client.down:stats().in_flight
  local newest = before.confirmed_tick
  sim:wait("1 s", function()
    expect.at_least(client:info().confirmed_tick, newest)
    newest = client:info().confirmed_tick
  end)
  expect.at_least(in_flight - client.down:stats().in_flight, 1, "the stragglers have arrived")
  expect.equal(client:info().rollbacks, before.rollbacks)
  expect.equal(signed_by(sim:world(), client), { 1 })
end)

for _, direction in ipairs { "up", "down" } do
  scenario("each packet " .. direction .. " is dropped in turn", {
    game = "puppets", tags = { "loss-tolerance", "commands-once", "field-fault" },
  }, function(sim)
    local client = sim:join("client", { link = "delay 30ms" })
    local watcher = sim:join("watcher", { link = "delay 30ms" })
    sim:wait_until_playing()
    -- Twelve packets span a change of input and a command, from sending to acknowledgement.
    for nth = 1, 12 do
      local lost = client[direction]:stats().lost
      client[direction]:drop(1, nth)
      client:input { step = 1 }
      client:command("Sign", { number = nth })
      sim:wait("100 ms")
      client:input {}
      sim:wait_for(function() return client[direction]:stats().lost > lost end)
      sim:settle()
      for _, machine in ipairs { client, watcher } do
        expect.equal(machine:presented().Stage.steps, sim:world().Stage.steps)
        expect.equal(signed_by(machine:presented(), client), one_to(nth))
      end
    end
    expect.matches(client:info(), { desyncs = 0, worlds_received = 1 })
  end)

  scenario("each packet " .. direction .. " of a join is dropped in turn", {
    game = "arena", tags = { "loss-tolerance", "late-join" },
  }, function(sim)
    for nth = 1, 8 do
      local joiner = sim:start("joiner " .. nth, { link = "delay 20ms" })
      joiner[direction]:drop(1, nth)
      joiner:join()
    end
    sim:wait_until_playing()
    sim:wait("500 ms")
    expect.equal(sim:world().players, one_to(8))
    for _, joiner in ipairs(sim:machines()) do
      expect.equal(joiner[direction]:stats().lost, 1)
      expect.equal(#joiner:confirmed():all("Fighter"), 8)
    end
  end)
end

scenario("an input whose packet is lost comes with the next", {
  game = "puppets", tags = { "loss-tolerance" },
}, function(sim)
  local client = sim:join("client", { link = "delay 100ms", frame_rate = 60 })
  sim:wait_until_playing()
  -- Once the delay is shorter, inputs arrive several ticks early until the lead has shrunk.
  client.up:set("delay 10ms")
  sim:wait("150 ms")
  client.up:drop(2)
  client:input { step = 1 }
  sim:wait_for(function() return client:predicted().Stage.steps[1] > 0 end)
  client:input {}
  local tapped = client:predicted().Stage.steps[1]
  sim:settle()
  expect.equal(sim:world().Stage.steps[1], tapped)
  expect.equal(client.up:stats().lost, 2)
end)

scenario("doubled packets change nothing", {
  game = "puppets", tags = { "loss-tolerance" },
}, function(sim)
  local client = sim:join("client", { link = "delay 40ms duplicate 100%" })
  sim:wait_until_playing()
  client:command("Sign", { number = 1 })
  sim:settle()
  local before = client:info()
  client:bot { every = "50 ms" }
  sim:wait("2 s")
  expect.equal(client:info().rollbacks, before.rollbacks)
  expect.equal(sim:world().players, { 1 })
  expect.equal(signed_by(sim:world(), client), { 1 })
  expect.at_least(client.link:stats().duplicated, 100)
end)

scenario("damaged packets count as lost", {
  game = "puppets", tags = { "loss-tolerance" },
}, function(sim)
  local ann = play_busily(sim, "delay 40ms corrupt 30%")
  for number = 1, 20 do
    ann:command("Sign", { number = number })
    sim:wait("150 ms")
  end
  sim:settle()
  expect.equal(signed_by(sim:world(), ann), one_to(20))
  expect.at_least(ann:info().datagrams_dropped, 20)
  expect.matches(ann:info(), { desyncs = 0, worlds_received = 1, reconnects = 0 })
end)

scenario("no datagram is over 1,200 bytes", {
  game = "puppets", tags = { "loss-tolerance", "commands-once" },
}, function(sim)
  local narrow = "delay 40ms mtu 1228" -- with IP's and UDP's headers
  local ann, bob = play_busily(sim, narrow)
  ann:command("Perform", { cues = { { verb = "crowd", value = 1000 } } })
  for number = 1, 5 do
    ann:command("Sign", { number = number, remark = ("é"):rep(1999) })
  end
  bob.link:hold()
  sim:wait("1 s")
  bob.link:release()
  sim:join("joiner", { link = narrow })
  sim:wait_until_playing()
  sim:settle()
  for _, machine in ipairs(sim:machines()) do
    expect.equal(machine.link:stats().lost, 0)
    expect.count(machine:confirmed().Guestbook.lines, { remark_bytes = 3998 }, 5)
  end
end)

scenario("commands run once, in order, and as their true sender's", {
  game = "puppets", tags = { "commands-once" },
}, function(sim)
  local ann, bob = play_busily(sim, "delay 100ms 50ms loss 30% duplicate 30% reorder 20%")
  for number = 1, 60 do
    ann:command("Sign", { number = number, claims_to_be = bob })
    bob:command("Sign", { number = number, claims_to_be = ann, remark = "from bob" })
    -- The first 40 go together, and are more than one tick takes.
    if number > 40 then
      sim:wait("50 ms")
    end
  end
  sim:settle()
  for _, world in ipairs { sim:world(), ann:presented(), bob:presented() } do
    expect.equal(signed_by(world, ann), one_to(60))
    expect.equal(signed_by(world, bob), one_to(60))
    expect.count(world.Guestbook.lines, { sender = bob:player(), remark_bytes = 8 }, 60)
  end
end)

scenario("values out of range, not finite or not UTF-8 never reach the match", {
  game = "puppets", tags = { "commands-once" },
}, function(sim)
  local client = sim:join("client", { link = "delay 20ms" })
  sim:wait_until_playing()
  -- On this key the game tries four bad commands, and samples a step of 100.
  expect.finding { kind = "invariant", machine = client }
  client:key_down("f")
  sim:wait("200 ms")
  client:key_up("f")
  sim:settle()
  expect.equal(client:local_world().Forgeries.refused, 4)
  expect.equal(sim:world().Guestbook.lines, {})
  expect.equal(sim:world().Stage.steps[1], 0)
end)

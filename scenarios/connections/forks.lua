-- Matches that a partition forks, and that merge again when it ends.
local SLOW = { link = "delay 30ms", frame_rate = 15 }

local function options(...)
  return {
    game = "arena", settings = { ["local"] = "off" }, tags = { ... },
    server = { plays = true, timeout = "1 s", frame_rate = 15 },
  }
end

local function join_guests(sim, count)
  for i = 1, count do
    sim:join("guest " .. i, SLOW)
  end
  sim:wait_until_playing()
  sim:wait("1 s")
  return table.unpack(sim:machines())
end

local function wait_until_hosts_are(sim, count)
  sim:wait_for(function()
    local hosts = sim.server:info().hosting and 1 or 0
    for _, guest in ipairs(sim:machines()) do
      hosts = hosts + (guest:info().hosting and 1 or 0)
    end
    return hosts == count
  end, "20 s", count .. " hosts")
  sim:wait("500 ms")
end

scenario("a guest who hosted alone rejoins, and what it did meanwhile is gone",
  options("one-match", "merge"), function(sim)
  local guest = join_guests(sim, 1)
  guest:command("Say", { text = "before" })
  sim:settle()
  guest.link:partition()
  wait_until_hosts_are(sim, 2)
  guest:command("Say", { text = "alone" })
  sim:wait_for(function() return #guest:confirmed().Chat.lines == 2 end)

  guest.link:repair()
  sim:wait_for(function() return guest:info().ending == "superseded" end)
  sim:settle()
  expect.matches(guest:info(), { state = "playing", hosting = false, merges = 1, player = 2 })
  expect.equal(guest:info().ending, false)
  expect.equal(#guest:confirmed().Chat.lines, 1)
  expect.equal(sim:host(), sim.server)
end)

scenario("of three forks, the one with most players goes on", options("one-match"), function(sim)
  local ann, bob, cat = join_guests(sim, 3)
  sim:split({ bob, cat })
  wait_until_hosts_are(sim, 2)
  sim:split({ ann })
  wait_until_hosts_are(sim, 3)
  sim:repair()
  wait_until_hosts_are(sim, 1)
  sim:settle()
  expect.equal(bob:info().merges + cat:info().merges, 0)
  expect.equal(sim:world().players, { 1, 2, 3, 4 })
  expect.equal(sim:reached("fork-merged"), 2)
end)

scenario("a player who has left is neither brought back nor able to end the match",
  options("merge-trust"), function(sim)
  local ann, bob = join_guests(sim, 2)
  ann:leave()
  sim:settle()
  bob.link:partition()
  wait_until_hosts_are(sim, 2)
  ann:host()
  local before = ann.down:stats().sent
  bob.link:repair()
  sim:wait_for(function() return bob:info().merges == 1 end)
  sim:settle()
  expect.equal(ann.down:stats().sent, before)
  expect.matches(ann:info(), { hosting = true, merges = 0 })
end)

scenario("a vote that nobody wins is retried", options("split-vote"), function(sim)
  local ann, bob = join_guests(sim, 2)
  sim.server:quit()
  -- Their first ballots cross, and then the network fails for longer than a term.
  sim:wait_for(function()
    return ann:info().state == "reconnecting" and bob:info().state == "reconnecting"
  end)
  sim:wait("70 ms")
  ann.link:partition(bob)
  sim:wait("5 s")
  expect.equal(sim:host(), nil)
  sim:repair()
  wait_until_hosts_are(sim, 1)
  sim:settle()
  expect.matches(ann:info(), { state = "playing", epoch = 1 })
  expect.matches(bob:info(), { state = "playing", epoch = 1 })
end)

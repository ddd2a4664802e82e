-- Who the players are, who is let in, and who is sent away.

local function knock(sim, name, options)
  options = options or {}
  options.payload = options.payload or "open sesame " .. name
  options.link = options.link or "delay 20ms"
  return sim:join(name, options)
end

local function wait_for_state(sim, machine, state)
  sim:wait_for(function() return machine:info().state == state end)
end

local function enter(sim, name, options)
  local machine = knock(sim, name, options)
  wait_for_state(sim, machine, "playing")
  return machine
end

-- Fills the inn. Ann is player 1, and has 42 gold.
local function fill(sim)
  local ann, bob, cat = enter(sim, "ann"), enter(sim, "bob"), enter(sim, "cat")
  ann:command("Earn", { gold = 42 })
  sim:settle()
  return ann, bob, cat
end

local function has_her_gold(machine)
  local world = machine:confirmed()
  return world ~= nil and world:find("Purse", { gold = 42 }) ~= nil
end

for how, go_away in pairs {
  ["times out"] = function(sim, ann)
    ann:crash()
    sim:wait("1100 ms")
    ann:restart()
  end,
  ["leaves"] = function(_, ann) ann:leave() end,
  ["is kicked"] = function(sim, ann) sim.server:kick(ann) end,
} do
  scenario("a newcomer gets nothing of a player who " .. how .. ", and she gets it all back", {
    game = "inn", tags = { "identity", "ownership-follows-identity" }, server = { timeout = "1 s" },
  }, function(sim)
    local ann, bob = fill(sim)
    local identity, room = ann:info().identity, sim:world():find("Purse", { gold = 42 })
    go_away(sim, ann)
    local dan = knock(sim, "dan")
    sim:wait("600 ms", function()
      expect.falsy(has_her_gold(dan))
      expect.equal(dan:drawn { view = "show_own_room", size = 1 }, {})
    end)
    expect.equal(dan:player(), 1)
    expect.equal(sim:world():get(room).Owner, nil)

    bob:leave()
    ann:rejoin()
    wait_for_state(sim, ann, "playing")
    sim:settle()
    expect.matches(ann:info(), { player = 2, identity = identity })
    expect.matches(ann:confirmed():get(room),
      { Owner = { player = 2 }, Purse = { gold = 42 }, Guest = { visits = 2 } })
    expect.count(dan:confirmed().identities, { profile = "bob", player = 0, present = false }, 1)
    expect.reached("entities-returned")
  end)
end

scenario("a newcomer takes an unused slot before one whose player left something behind", {
  game = "inn", tags = { "ownership-follows-identity" },
}, function(sim)
  local ann = enter(sim, "ann")
  enter(sim, "bob")
  ann:leave()
  sim:settle()
  expect.equal(enter(sim, "cat"):player(), 3)
end)

scenario("a letter to an identity reaches a player who has lost her slot", {
  game = "inn", tags = { "identity" },
}, function(sim)
  local ann, bob = fill(sim)
  bob:command("Post", { to = ann })
  sim:settle()
  ann:leave()
  local dan = enter(sim, "dan")
  sim:wait_for(function() return sim:world():find("Purse", { gold = 43 }) end, "3 s")
  expect.matches(dan:confirmed():find("Purse"), { Purse = { gold = 0 } })
end)

scenario("a client that is refused reads why, and gets nothing of the match", {
  game = "inn", tags = { "join-approval" },
}, function(sim)
  local ann = enter(sim, "ann")
  local eve = knock(sim, "eve", { payload = "let me in", link = "delay 30ms loss 30%" })
  wait_for_state(sim, eve, "idle")
  eve:wait("2 frames")
  expect.matches(eve:info(),
    { ending = "refused", reason = "That is not the password.", worlds_received = 0 })
  expect.count(eve:drawn(), { text = "That is not the password." }, 1)
  expect.count(ann:drawn(), { view = "show_name", text = "ann" }, 1)
  expect.equal(sim:world().players, { 1 })
end)

scenario("the host program takes its time to decide", {
  game = "inn", tags = { "join-approval" },
}, function(sim)
  sim.server:hold_joins()
  local ann, bob = knock(sim, "ann"), knock(sim, "bob")
  sim:wait("6 s")
  expect.count(sim.server:waiting_joins(), { payload = "open sesame ann" }, 1)
  expect.matches(ann:info(), { state = "connecting", worlds_received = 0 })
  sim.server:approve(ann, { profile = "Queen Ann", roles = 2 })
  sim.server:refuse(bob, "No room for you.")
  wait_for_state(sim, ann, "playing")
  wait_for_state(sim, bob, "idle")
  expect.matches(bob:info(), { ending = "refused", reason = "No room for you." })
  expect.matches(ann:confirmed().identities, { { profile = "Queen Ann", joins = 1 } })
  expect.equal(sim:world():seat(ann).roles, 2)
end)

scenario("a kicked player and a kicked spectator stay out, though the first word of it is lost", {
  game = "inn", tags = { "kick" }, server = { timeout = "1 s" },
}, function(sim)
  local ann, eve = enter(sim, "ann"), enter(sim, "eve", { spectator = true })
  ann.link:partition()
  sim.server:kick(ann, "Too loud.")
  sim.server:kick(eve, "No watching.")
  sim:wait("1500 ms")
  ann.link:repair()
  wait_for_state(sim, ann, "idle")
  expect.matches(ann:info(), { ending = "kicked", reason = "Too loud." })
  expect.matches(eve:info(), { state = "idle", ending = "kicked", reason = "No watching." })
  expect.equal(sim:world().players, {})

  ann:rejoin { payload = "" }
  wait_for_state(sim, ann, "idle")
  expect.equal(ann:info().ending, "refused")
end)

scenario("a ban from match code, approval and an absent player's things outlast the host", {
  game = "inn", settings = { secrets = "off" }, server = { timeout = "1 s" },
  tags = { "kick", "join-approval", "ownership-follows-identity", "host-migration" },
}, function(sim)
  local ann, bob = fill(sim)
  ann:leave()
  local dan = enter(sim, "dan")
  bob:command("Earn", { gold = 777 })
  wait_for_state(sim, bob, "idle")
  expect.matches(bob:info(), { ending = "banned", reason = "That coin is forged." })
  sim:settle()
  sim:wait("300 ms")
  sim.server:quit()
  sim:wait_for(function() return dan:info().epoch == 1 and dan:info().state == "playing" end)

  local host = sim:host()
  local eve = knock(sim, "eve", { payload = "hello", host = host })
  bob:rejoin { host = host }
  ann:rejoin { host = host }
  wait_for_state(sim, ann, "playing")
  expect.equal(eve:info().ending, "refused")
  expect.equal(bob:info().ending, "banned")
  expect.matches(ann:confirmed():find("Purse", { gold = 42 }), { Owner = { player = 2 } })

  ann:leave()
  host:unban(bob)
  bob:rejoin()
  wait_for_state(sim, bob, "playing")
end)

scenario("a client with another option is told which, unless that is local or spelt differently", {
  game = "inn", tags = { "match-options" },
}, function(sim)
  local function join_with(name, settings)
    local machine = sim:start(name)
    machine:hot_reload { settings = settings }
    machine:join()
    return machine
  end
  local ann = join_with("ann", { wage = "1.0", text_height = 2, secrets = "on" })
  local bob = join_with("bob", { wage = 3 })
  wait_for_state(sim, ann, "playing")
  wait_for_state(sim, bob, "idle")
  expect.matches(bob:info(), {
    ending = "other-options", worlds_received = 0,
    reason = "the option wage is 3 here, but has another value on the server",
  })
end)

scenario("a client whose new version has other options leaves before it can desync", {
  game = "heist", tags = { "match-options", "hot-reload" },
}, function(sim)
  local ann = sim:join("ann")
  sim:wait_until_playing()
  ann:input { move_x = 1 }
  sim.server:hot_reload { settings = { version = 2, speed = 1.5 } }
  ann:hot_reload { settings = { version = 2, speed = 2 } }
  wait_for_state(sim, ann, "idle")
  expect.matches(ann:info(), { ending = "other-options", desyncs = 0 })
end)

for _, game in ipairs { "ladder", "ladder-lockstep" } do
  scenario("a late joiner of " .. game .. " is told the identities that the others were", {
    game = game, players = 2, tags = { "identity" },
  }, function(sim)
    sim.server:hold_joins()
    local ann = sim:join("ann")
    sim:wait("300 ms")
    sim.server:approve(ann, { profile = "Ann" })
    sim.server:hold_joins(false)
    sim:wait_until_playing()
    ann:input { bytes = { 1 } }
    sim:settle()
    local identity = ann:info().identity
    ann:leave()
    sim:settle()
    local bob = sim:join("bob")
    sim:wait_until_playing()
    sim:settle()
    local world = bob:confirmed()
    expect.equal(bob:player(), 1)
    expect.equal(world:field("rungs[0].identity"), identity)
    expect.equal(world:field("rungs[0].name_size"), 3)
    expect.equal(world:field("rungs[1].identity"), bob:info().identity)
    expect.equal(world:field("rungs[1].points"), 0)
  end)
end

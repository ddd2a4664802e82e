-- Implements Machine, through which scripts control a machine and read its state.
local native = require "native"
local bot = require "bot"
local check = require "check"
local clock = require "clock"
local journal = require "journal"
local make_link = require "link"
local screen = require "screen"
local world = require "world"

local FLOAT = check.number(-3.4e38, 3.4e38)
local NO_PREDICTION = -1 -- as in <retick/pacing.h>

-- The codes of <retick/devices.h>.
local KEYS = {
  backspace = 8, tab = 9, enter = 13, escape = 27, space = 32, delete = 127, left = 128,
  right = 129, up = 130, down = 131, shift = 132, control = 133, alt = 134, pointer = 160,
  pointer_right = 161, pointer_middle = 162,
}
for n = 1, 12 do
  KEYS["f" .. n] = 143 + n
end
for n = 0, 63 do
  KEYS["pad" .. n] = 192 + n
end

local function key_code(key)
  local name = check.text(key, "the key"):lower()
  return name:find("^[ -~]$") and name:byte() or KEYS[name] or check.unknown("key", key, KEYS)
end

local function link_settings(value, what)
  native.check_link(check.text(value, what))
  return value
end

local function drift_ppm(value, what)
  return math.floor(check.number(-0.5, 0.5)(value, what) * 1e6 + 0.5)
end

-- An action's payload ends with a zero, so that an empty one differs from none.
local function payload(value, what)
  if type(value) ~= "string" or #value > 1024 then
    check.refuse("%s must be a string of up to 1024 bytes", what)
  end
  return value .. "\0"
end

local machines = {}

machines.PACE = { frame_rate = check.integer(1, 1000), steady = check.boolean, drift = drift_ppm }
machines.CLOCK = { clock = check.integer(math.mininteger) }
machines.SCREEN = { screen = screen.size }
machines.LINKS = { link = link_settings, up = link_settings, down = link_settings }
machines.HOST = {
  first_tick = check.integer(0, 0xffffffff),
  first_command = check.integer(0, 0xffff),
  secret_seed = check.integer(math.mininteger),
  timeout = clock.lazy_duration,
  saved = check.name,
  saved_file = check.name,
  return_timeout = clock.lazy_duration,
}
machines.JOIN = {
  spectator = check.boolean,
  window = check.integer(1, 240),
  sync_test = check.integer(0, 8),
  timeout = clock.positive,
  host = check.object("machine"),
  payload = payload,
}

local join_options = check.options("join", machines.JOIN)
local rejoin_options = check.options("rejoin", { host = machines.JOIN.host, payload = payload })
local approval_options = check.options("approval",
  { profile = check.text, roles = check.integer(0, 0xffffffff) })
local host_options = check.options("host", machines.HOST)
local restart_options = check.options("restart", machines.PACE, machines.CLOCK,
  { same_draws = check.boolean })
local build_options = check.options("hot reload", { game = check.name, settings = check.settings })
local pace_options = check.options("pace", machines.PACE)
local delay_options = check.options("input delay", {
  ticks = check.integer(0, 120), max_ticks = check.integer(0, 120),
  max_prediction = check.integer(0, 240),
})
local pause_options = check.options("pause", {
  timeout = clock.positive, until_join = check.boolean, players_may_resume = check.boolean,
})

local function apply(machine, action)
  action.machine = machine.name
  return clock.apply(action)
end

local function input_type()
  return world.schema().input or check.refuse("the game has no input type")
end

local Machine = {}

-- Lifecycle

local function start_program(machine)
  local options = machine.options
  machine.node = apply(machine, {
    kind = "start", headless = machine.headless, frame_rate = options.frame_rate,
    steady = options.steady, drift_ppm = options.drift, clock_us = options.clock,
    same_draws = options.same_draws,
  })
  machine.last_info = nil
end

local function stop_program(machine, kind, state)
  local info = native.info(machine.node)
  apply(machine, { kind = kind })
  info.state, info.hosting = state, false
  machine.last_info = info
end

local function send_join(machine, rejoin)
  local options = machine.join_options or {}
  apply(machine, {
    kind = "join", rejoin = rejoin, peer = options.host and options.host.name,
    spectator = options.spectator, window_ticks = options.window, timeout_us = options.timeout,
    sync_test_ticks = options.sync_test, data = options.payload,
  })
end

function machines.join(machine, options)
  machine.join_options = options
  send_join(machine, false)
end

function machines.host(machine, options)
  local saved, bytes = options.saved, nil
  if saved and options.saved_file then
    check.refuse("give either saved or saved_file, but not both")
  elseif options.saved_file then
    saved, bytes = native.read_saved_match(options.saved_file)
  elseif options.return_timeout and not saved then
    check.refuse("return_timeout needs saved or saved_file")
  end
  apply(machine, {
    text = saved, data = bytes,
    return_timeout_us = options.return_timeout and options.return_timeout(),
    kind = "host", first_tick = options.first_tick, first_command = options.first_command,
    secret_seed = options.secret_seed, timeout_us = options.timeout and options.timeout(),
  })
end

function Machine.join(machine, options)
  machines.join(machine, join_options(options))
end

function Machine.host(machine, options)
  machines.host(machine, host_options(options))
end

function Machine.rejoin(machine, options)
  machine.join_options = machine.join_options or {}
  for name, value in next, rejoin_options(options) do
    machine.join_options[name] = value
  end
  send_join(machine, true)
end

function Machine.leave(machine)
  apply(machine, { kind = "leave" })
end

function Machine.quit(machine)
  stop_program(machine, "quit", "quit")
end

function Machine.crash(machine)
  stop_program(machine, "crash", "crashed")
end

function Machine.restart(machine, pace)
  machine.options = pace == nil and machine.options or restart_options(pace)
  start_program(machine)
end

function Machine.stall(machine, duration)
  apply(machine, { kind = "stall", duration_us = clock.duration(duration, "the stall") })
end

function Machine.stall_frames(machine, duration)
  local duration_us = clock.duration(duration, "the stall")
  apply(machine, { kind = "stall", duration_us = duration_us, frames_only = true })
end

function Machine.pace(machine, given)
  local changes, options = pace_options(given), machine.options
  if changes.drift then
    apply(machine, { kind = "drift", drift_ppm = changes.drift })
  end
  for name, value in next, changes do
    options[name] = value
  end
  if changes.frame_rate or changes.steady ~= nil then
    local frame_rate = options.frame_rate or native.frame_rate(machine.node)
    apply(machine, { kind = "frame-rate", frame_rate = frame_rate, steady = options.steady })
  end
end

function Machine.input_delay(machine, given)
  local options = delay_options(given)
  apply(machine, {
    kind = "input-delay", ticks = options.ticks, max_ticks = options.max_ticks,
    max_prediction_ticks = options.max_prediction == 0 and NO_PREDICTION or options.max_prediction,
  })
end

function Machine.pause(machine, given)
  local options = pause_options(given)
  apply(machine, {
    kind = "pause", timeout_us = options.timeout, until_join = options.until_join,
    players_may_resume = options.players_may_resume,
  })
end

function Machine.resume(machine)
  apply(machine, { kind = "resume" })
end

function Machine.save(machine, name)
  name = check.optional(check.name, name, "the saved match's name", "save")
  apply(machine, { kind = "save", text = name })
  return name
end

function Machine.corrupt(machine, name)
  local types = world.types("component", "singleton")
  if name ~= nil and not types[name] then
    check.unknown("component or singleton", name, types)
  end
  apply(machine, { kind = "corrupt", text = name })
end

function Machine.roll_back(machine, ticks, fields, player)
  local input = fields ~= nil and input_type()
  apply(machine, {
    kind = "roll-back",
    ticks = check.integer(1, 240)(ticks, "the number of mispredicted ticks"),
    player = check.optional(check.integer(1, 64), player, "the player's number"),
    data = input and native.encode(input, fields) or nil,
  })
end

function Machine.fetch_world(machine)
  apply(machine, { kind = "fetch-world" })
end

function Machine.hot_reload(machine, given)
  local options, texts = build_options(given), {}
  for i, key in ipairs(native.sorted_keys(options.settings or {})) do
    texts[i] = key .. "\0" .. options.settings[key] .. "\0"
  end
  local path = options.game and native.find_game(options.game)
  apply(machine, { kind = "hot-reload", text = path, data = table.concat(texts) })
end

function Machine.run_pipeline(machine, name)
  apply(machine, { kind = "run-pipeline", text = check.name(name, "the pipeline's name") })
end

function Machine.wait(machine, duration)
  clock.wait(duration, { machine.node })
end

-- Player input

function Machine.input(machine, fields)
  local input = input_type()
  apply(machine, { kind = "input", data = fields ~= nil and native.encode(input, fields) or nil })
end

local function command_sender(kind)
  return function(machine, name, fields)
    local data = native.encode(bot.command_name(name), fields == nil and {} or fields)
    apply(machine, { kind = kind, text = name, data = data })
  end
end

Machine.command = command_sender("command")

function Machine.bot(machine, options)
  if options ~= false then
    return bot.start(machine, options)
  end
  bot.stop(machine)
  if world.schema().input and not machine.last_info then
    Machine.input(machine, {})
  end
end

function Machine.key_down(machine, key)
  apply(machine, { kind = "key", code = key_code(key), down = true })
end

function Machine.key_up(machine, key)
  apply(machine, { kind = "key", code = key_code(key) })
end

function Machine.press(machine, key)
  Machine.key_down(machine, key)
  Machine.key_up(machine, key)
end

function Machine.point(machine, x, y)
  apply(machine, { kind = "pointer", x = FLOAT(x, "x"), y = FLOAT(y, "y") })
end

function Machine.axis(machine, axis, value)
  local index = check.integer(0, 7)(axis, "the axis")
  apply(machine, { kind = "axis", index = index, value = FLOAT(value, "the axis's value") })
end

function Machine.type(machine, text)
  apply(machine, { kind = "type", text = check.text(text, "the text to type") })
end

-- Server actions

Machine.server_command = command_sender("server-command")

function Machine.give_control(machine, player, entity)
  local id = (entity == false or type(entity) == "string") and entity
    or entity ~= false and check.object("entity")(entity, "the entity to control").id
  apply(machine, {
    kind = "give-control", player = world.player_number(player), entity = id or nil,
  })
end

function Machine.set_roles(machine, player, roles)
  apply(machine, {
    kind = "set-roles", player = world.player_number(player),
    roles = check.integer(0, 0xffffffff)(roles, "the mask of roles"),
  })
end

function Machine.set_spectator_roles(machine, spectator, roles)
  apply(machine, {
    kind = "set-spectator-roles", peer = check.object("machine")(spectator, "the spectator").name,
    roles = check.integer(0, 0xffffffff)(roles, "the mask of roles"),
  })
end

local function client_action(kind)
  return function(machine, client, reason)
    apply(machine, {
      kind = kind, peer = check.object("machine")(client, "the client").name,
      text = check.optional(check.text, reason, "the reason"),
    })
  end
end

Machine.kick = client_action("kick")
Machine.ban = client_action("ban")
Machine.unban = client_action("unban")
Machine.refuse = client_action("answer-join")

function Machine.approve(machine, client, given)
  local options = approval_options(given)
  apply(machine, {
    kind = "answer-join", peer = check.object("machine")(client, "the client").name,
    approved = true, text = options.profile, roles = options.roles,
  })
end

function Machine.hold_joins(machine, holds)
  apply(machine, {
    kind = "hold-joins", holds = holds == nil or check.boolean(holds, "whether to hold joins"),
  })
end

function Machine.waiting_joins(machine)
  return native.waiting_joins(machine.node)
end

-- Reading state

-- Most steps belong to other machines, so a snapshot is cached until its world changes.
function machines.world(machine, which)
  local key = clock.actions .. native.snapshot_key(machine.node, which)
  local cached = machine.worlds[which]
  if not cached or cached.key ~= key then
    cached = { key = key, world = world.snapshot(machine, which) }
    machine.worlds[which] = cached
  end
  if not cached.world then
    native.note_output_read(machine.node)
  end
  return cached.world
end

local function with_frames(what, read)
  return function(machine, ...)
    if machine.headless then
      check.refuse("a dedicated server has no %s; use sim:world() to read its match", what)
    end
    native.note_output_read(machine.node)
    return read(machine, ...)
  end
end

local function world_reader(which)
  return with_frames(which .. " world", function(machine) return machines.world(machine, which) end)
end

Machine.predicted = world_reader("predicted")
Machine.presented = world_reader("presented")
Machine.local_world = world_reader("local")

function Machine.confirmed(machine)
  return machines.world(machine, "confirmed")
end

function Machine.info(machine)
  native.note_state_read(machine.node)
  return machine.last_info or native.info(machine.node)
end

function Machine.player(machine)
  return Machine.info(machine).player
end

Machine.journal = with_frames("journal", journal.read)
Machine.self_blocks = with_frames("blocks of owner state", journal.self_blocks)
Machine.warnings = journal.warnings
Machine.drawn = with_frames("draw list", screen.drawn)
Machine.camera = with_frames("camera", function(machine) return (native.camera(machine.node)) end)
Machine.screen = with_frames("screen", function(machine) return native.screen(machine.node) end)
Machine.widgets = with_frames("widgets", screen.widgets)
Machine.widget = with_frames("widgets", screen.widget)

for _, name in ipairs { "resize", "point_at", "hover", "click", "drag" } do
  Machine[name] = function(machine, ...)
    if machine.headless then
      check.refuse("a dedicated server has no screen")
    end
    screen[name](machine, ...)
  end
end

function machines.set_screen(machine)
  if machine.options.screen then
    Machine.resize(machine, table.unpack(machine.options.screen))
  end
end

local make_machine = check.class("machine", Machine, {
  describe = function(machine) return ('machine "%s"'):format(machine.name) end,
  hooks = { __player = Machine.player },
})

-- Returns the machine's private state, whose `object` is what scripts get.
function machines.start(name, options, seed, headless)
  local machine = { name = name, options = options, seed = seed, headless = headless, worlds = {} }
  start_program(machine)
  local object = make_machine({
    name = name,
    link = make_link(machine, true, true),
    up = make_link(machine, true, false),
    down = make_link(machine, false, true),
  }, machine)
  for _, direction in ipairs { "link", "up", "down" } do
    if options[direction] then
      object[direction]:set(options[direction])
    end
  end
  machine.object = object
  return machine
end

return machines

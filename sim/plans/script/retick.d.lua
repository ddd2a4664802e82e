---@meta
-- The Lua API of scenarios, as annotations for the Lua language server. It is never run.

---Text such as "100 ms", "2.5 s", "10 ticks" or "3 frames".
---@alias Duration string

---Link settings in the language of tc netem, such as "delay 80ms 20ms loss 2%", or a preset.
---@alias LinkSettings string

---Describes the values to look for. A table matches any table that has all of its fields, to any
---depth. A function matches the values for which it returns true. Anything else matches an equal
---value. For a journal entry, `{ "Shown", rocket }` is short for
---`{ event = "Shown", entity = rocket }`, and "Shown" for `{ event = "Shown" }`.
---@alias Pattern any

---A game's value, by field name. Vectors are `{ x =, y = }`, an integer with `names` is its name, a
---player is a number (0 is nobody), an entity is an Entity (false is none). Arrays, lists and sets
---are sequences, a map is a table (an entity's key is its `id`), and a grid is
---`{ width =, height =, [y] = { [x] = } }`, from 1. When a script writes a value, omitted fields
---have their defaults, a vector may be `{ 1, 0 }`, a Machine stands for its player, and an `id`
---stands for its entity.
---@alias Fields table<string, any>

---@class ScenarioOptions
---@field game? string A game's name, or the path of a shared object relative to this file's folder.
---@field tags? string[] Labels for selecting scenarios with `--tag`.
---@field settings? table<string, string|number|boolean> The game's settings. `--set` overrides them.
---@field seed? integer The seed to use in place of seed 1, which is the default. Other seeds are offset by the same amount.
---@field players? integer The number of player slots, for an adapter game. Default: the game's maximum.
---@field ignore? string[] Fields that comparisons between machines leave out.
---@field server? ServerOptions
---@field allow_disconnects? boolean|string[] The machines that may fail to join or be disconnected, or true for all.
---@field requires? Requirements What must have happened by the end of the run, or else it fails.

---@class Requirements
---@field clients? string[] Machines that must receive the match's state.
---@field commands? string[] Commands that must run.
---@field systems? string[] Systems, handlers and views that must run.
---@field states? string[] States that must be reached. See `Sim:reached`.

---Omitted options are generated from the seed.
---@class PaceOptions
---@field frame_rate? integer Frames per second, or updates per second for a dedicated server.
---@field steady? boolean Makes all frames equally long. Otherwise they vary by up to a quarter.
---@field drift? number How much faster its clock runs: 0.01 is 1% fast, -0.01 is 1% slow.

---@class HostOptions
---@field first_tick? integer The match's first tick; it may be just below 2^32.
---@field first_command? integer Players' commands are numbered from the one after this. Numbers wrap after 65535.
---@field secret_seed? integer The seed of restricted random generators. If it is omitted or 0, it is generated from the run's seed.
---@field timeout? Duration How long a player may be silent before being dropped from the match. Default: 10 s.
---@field saved? string Continues the match that `Machine:save` saved under this name.
---@field saved_file? string Continues the saved match in this file, whose path is relative to the scenario's.
---@field return_timeout? Duration How long a saved match waits for its players. Default: 30 s.

---@class ServerOptions: HostOptions, PaceOptions
---@field screen? number[] Its screen's width and height, as in `{ 800, 600 }`. By default they are generated from the seed if the game reads them, and are otherwise 1280 and 720.
---@field plays? boolean Makes it a listen server, which also has a player, frames and local state.
---@field clock? integer The initial value of its clock, in microseconds. With -1000, the clock wraps after 1 ms.

---Declares a scenario, at the top level of a file or in a loop there. Names are unique in a file.
---@param name string
---@param options ScenarioOptions
---@param body fun(sim: Sim)
---@overload fun(name: string, body: fun(sim: Sim))
function scenario(name, options, body) end

---------------------------------------------------------------------------------------------------

---One run: a server, the machines that the script adds, the network and virtual time. Time moves
---only in `wait`, `wait_for`, `wait_until_playing` and `settle`, and while a widget is awaited.
---@class Sim
---@field seed integer The run's seed, which also seeds `math.random`.
---@field server Machine The server, called "server", which is up when the scenario starts.
local Sim = {}

---@class JoinOptions
---@field spectator? boolean Watches the match without taking a player slot.
---@field window? integer How many ticks it may predict beyond the confirmed one. Default: 64.
---@field sync_test? integer Makes a spectator run this many ticks ahead and reload its save before each confirmed tick. From 0 (off) to 8.
---@field payload? string For the approver. Default: the `test_payload` of the game.
---@field timeout? Duration How long the server may be silent before the machine gives up. Default: 30 s.
---@field host? Machine The machine whose match to join. Default: the server.

---@class MachineOptions: PaceOptions
---@field screen? number[] Its screen's width and height, as in `{ 800, 600 }`. By default they are generated from the seed if the game reads them, and are otherwise 1280 and 720.
---@field link? LinkSettings The settings for both directions. Default: a perfect link.
---@field up? LinkSettings Overrides `link` for the packets that it sends.
---@field down? LinkSettings Overrides `link` for the packets that it receives.
---@field clock? integer The initial value of its clock, in microseconds. With -1000, the clock wraps after 1 ms.

---@class StartOptions: MachineOptions
---@field dedicated? boolean Gives it no frames and no local state, so that it can act as another dedicated server.

---@class MachineAndJoinOptions: MachineOptions, JoinOptions

---Starts a machine outside any match.
---@param name string
---@param options? StartOptions
---@return Machine
function Sim:start(name, options) end

---Starts a machine and makes it join the match. It is playing a few round trips later.
---@param name string
---@param options? MachineAndJoinOptions
---@return Machine
function Sim:join(name, options) end

---Returns all the machines except the server, in the order they were started.
---@return Machine[]
function Sim:machines() end

---Advances time. Frames are counted on the slowest machine.
---@param duration Duration
---@param each? fun() Called after each step of any machine.
function Sim:wait(duration, each) end

---Advances time until the condition returns a truthy value, and returns that value. The condition
---is called at once and after each step of any machine. The run fails on a timeout.
---@generic T
---@param condition fun(): T?
---@param timeout? Duration Default: 10 s.
---@param what? string A description of the condition, for the failure message.
---@return T
function Sim:wait_for(condition, timeout, what) end

---Waits until each machine that has asked to join is playing and has run a frame of the match.
---@param timeout? Duration Default: 30 s.
function Sim:wait_until_playing(timeout) end

---Waits until all inputs and commands sent so far have been confirmed and presented on every
---machine in the match. It doesn't repair links. Inputs don't change meanwhile, even a bot's.
---@param timeout? Duration Default: 30 s.
function Sim:settle(timeout) end

---Returns the seconds of virtual time since the run began.
---@return number
function Sim:now() end

---Returns the match's current host: `server`, its successor after a host migration, or nil. `tick`
---and `world` read from this machine.
---@return Machine?
function Sim:host() end

---Partitions the network, so that machines reach only those of their own group. The machines that
---aren't named form one more group.
---@param ... Machine[]
function Sim:split(...) end

---Ends all partitions.
function Sim:repair() end

---Calls `hot_reload` on every running machine, starting with the server.
---@param options? BuildOptions
function Sim:hot_reload(options) end

---Returns the newest tick that the server has finalized.
---@return integer
function Sim:tick() end

---Returns the server's world, including the state that only the server has.
---@return World
function Sim:world() end

---Marks the current position in all machines' journals, for `journal { since = mark }`.
---@return Mark
function Sim:mark() end

---Returns how often the run has reached a state, which is either built in or named by the game.
---@param state string
---@return integer
function Sim:reached(state) end

---Returns an entity that exists in no world. Each call returns a different one.
---@return Entity
function Sim:unknown_entity() end

---@class Mark

---------------------------------------------------------------------------------------------------

---One program with its own copy of the game. After it has crashed or quit, only `name`, its links,
---`info`, `journal` and `restart` can be used.
---@class Machine
---@field name string
---@field link Link Both directions between it and all the machines started so far.
---@field up Link The direction in which it sends.
---@field down Link The direction in which it receives.
local Machine = {}

---Leaves its current match, if any, and joins as a new player.
---@param options? JoinOptions
function Machine:join(options) end

---Leaves its current match, if any, and hosts a new one.
---@param options? HostOptions
function Machine:host(options) end

---Joins again with the same options and its token, to get its player slot back.
---@param options? { host?: Machine, payload?: string } The new host, after a host migration.
function Machine:rejoin(options) end

---Leaves the match and keeps running. If the machine is the server, this closes the match.
function Machine:leave() end

---Freezes the machine for this long, starting now. The call returns at once.
---@param duration Duration
function Machine:stall(duration) end

---Stops its frames for this long, while its ticks and packets continue. The call returns at once.
---@param duration Duration
function Machine:stall_frames(duration) end

---Changes its frame rate or its drift. Omitted options keep their values.
---@param options PaceOptions
function Machine:pace(options) end

---@class InputDelayOptions
---@field ticks? integer The delay or, with the other options, the shortest that it gets. Up to 120.
---@field max_ticks? integer Makes the delay follow the round trip, up to this many ticks.
---@field max_prediction? integer The most ticks to predict, which may be 0. The delay grows as far as that takes.

---Sets its player's input delay, for this match and later ones. Without options there is none.
---@param options? InputDelayOptions
function Machine:input_delay(options) end

---These apply only to a pause by the machine that hosts.
---@class PauseOptions
---@field timeout? Duration Ends the pause after this long.
---@field until_join? boolean Ends it when a player is ready to join or to return.
---@field players_may_resume? boolean Lets any player end it.

---Pauses the match that it hosts or, in a game that allows it, asks its server to pause.
---@param options? PauseOptions
function Machine:pause(options) end

---Resumes the match that it hosts, or asks its server to resume.
function Machine:resume() end

---Saves the match that it hosts. Any machine of the run can then host it, with the option `saved`.
---@param name? string Default: "save".
---@return string name
function Machine:save(name) end

---Injects a desync, by flipping a bit in what its match code writes until the machine detects it.
---See `expect.finding`.
---@param type? string The component or singleton to corrupt. Default: any.
function Machine:corrupt(type) end

---Forces a rollback. The machine predicts extra ticks with a wrong input, restores its confirmed
---world, and predicts again.
---@param ticks integer How many ticks to mispredict, from 1 to 240.
---@param fields? Fields The wrong input. Default: the input type's defaults.
---@param player? integer The number of the player who gets the wrong input. Default: all players.
function Machine:roll_back(ticks, fields, player) end

---Asks the server for the whole world, which it loads over its own a round trip later.
function Machine:fetch_world() end

---@class BuildOptions
---@field game? string The build to load, named as in ScenarioOptions. Default: the scenario's game.
---@field settings? table<string, string|number|boolean> Settings that override the run's.

---Swaps in another build of the game, which has fresh globals. Its local code changes at once, and
---its match code when the server moves to the build's `version`. `restart` returns to the original
---build.
---@param options? BuildOptions
function Machine:hot_reload(options) end

---Runs a pipeline: its views at once, and its systems in the next tick of the match that it hosts.
---@param name string
function Machine:run_pipeline(name) end

---Sends a command that comes from no player, in the match that it hosts.
---@param name string
---@param fields? Fields
function Machine:server_command(name, fields) end

---Gives a player control of an entity, or of none, in the match that it hosts. This takes effect
---two ticks later.
---@param player Machine|integer
---@param entity Entity|string|false
function Machine:give_control(player, entity) end

---Replaces a player's roles, from the next tick of the match that it hosts.
---@param player Machine|integer
---@param roles integer A bit mask.
function Machine:set_roles(player, roles) end

---The same for a spectator. The roles belong to its latest identity, and outlast its connection.
---@param spectator Machine
---@param roles integer A bit mask.
function Machine:set_spectator_roles(spectator, roles) end

---Disconnects a player or a spectator from the match that it hosts. The client doesn't reconnect,
---but may ask to join again.
---@param client Machine
---@param reason? string
function Machine:kick(client, reason) end

---The same, and refuses the client's identity for the rest of the match.
---@param client Machine
---@param reason? string
function Machine:ban(client, reason) end

---Lifts the ban of the client's latest identity.
---@param client Machine
function Machine:unban(client) end

---Gives its host program an approver, which defers every join until `approve` or `refuse`. With
---`false` it approves them again, as it does by default for those that the game defers.
---@param holds? boolean Default: true.
function Machine:hold_joins(holds) end

---@class JoinRequest
---@field identity integer
---@field payload string
---@field spectator boolean
---@field returning boolean

---Returns the deferred joins, oldest first.
---@return JoinRequest[]
function Machine:waiting_joins() end

---Approves a deferred join. Options replace the whole answer of the game's approver.
---@param client Machine
---@param options? { profile?: string, roles?: integer }
function Machine:approve(client, options) end

---Refuses a deferred join.
---@param client Machine
---@param reason? string
function Machine:refuse(client, reason) end

---Shuts the program down cleanly.
function Machine:quit() end

---Kills the program. It doesn't notify other machines, and runs no Hidden or Forgotten handlers.
function Machine:crash() end

---@class RestartOptions: PaceOptions
---@field clock? integer The initial value of its clock, in microseconds.
---@field same_draws? boolean Reuses the random values of its first start: clock, pace, tokens and seeds. If all machines do this and no link is random, the same script sends the same bytes again.

---Starts it again after `crash` or `quit`, outside any match. `rejoin` still has its token.
---@param options? RestartOptions These replace all its previous options.
function Machine:restart(options) end

---Advances time, with frames counted on this machine.
---@param duration Duration
function Machine:wait(duration) end

---Holds this input until the next call. `{}` is the default input, and nil returns control to the
---game's input sampler.
---@param fields? Fields
function Machine:input(fields) end

---Sends a command.
---@param name string
---@param fields? Fields
function Machine:command(name, fields) end

---@class BotOptions
---@field every? Duration The mean time for which it holds an input. Default: 200 ms.
---@field input? table<string, any> Fields that shouldn't be random. Each is a value, or a function that takes the machine and returns one.
---@field commands? string[]|boolean The commands that it sends, with random fields, or true for all. Default: none.
---@field command_every? Duration The mean time between commands. Default: 1 s.

---Starts a bot, which generates inputs and commands from the seed, within the range of each field.
---`false` stops the bot and restores the default input.
---@param options? BotOptions|false
function Machine:bot(options) end

---Presses and releases a key. A key is a character ("w"), or "space", "enter", "escape", "tab",
---"backspace", "delete", "left", "right", "up", "down", "shift", "control", "alt", "f1" to "f12",
---"pointer", "pointer_right", "pointer_middle" or "pad0" to "pad63".
---@param key string
function Machine:press(key) end

---Holds a key down.
---@param key string
function Machine:key_down(key) end

---Releases a key.
---@param key string
function Machine:key_up(key) end

---Moves the pointer.
---@param x number
---@param y number
function Machine:point(x, y) end

---Sets a stick's axis, numbered from 0 as in the game.
---@param axis integer
---@param value number
function Machine:axis(axis, value) end

---Types text.
---@param text string
function Machine:type(text) end

---Returns its world at the newest confirmed tick, or nil if it has none.
---@return World
function Machine:confirmed() end

---Returns its predicted world, or nil if it has none.
---@return World
function Machine:predicted() end

---Returns the predicted world that its latest frame used, before interpolation, or nil.
---@return World
function Machine:presented() end

---Returns its local entities and local singletons.
---@return World
function Machine:local_world() end

---Returns its player's number, or 0 if it is a spectator or outside a match.
---@return integer
function Machine:player() end

---@class Info
---@field state "idle"|"connecting"|"loading"|"playing"|"reconnecting"|"crashed"|"quit"
---@field ending false|"left"|"closed"|"timeout"|"full"|"other-protocol"|"other-schema"|"bad-data"|"no-memory"|"other-version"|"other-options"|"refused"|"kicked"|"banned"|"left-behind"|"superseded" Why its latest match ended.
---@field reason string More about `ending`, such as the reason for a kick, or "".
---@field identity integer In its latest match, or 0 until a server has let it in.
---@field hosting boolean
---@field paused false|"host"|"match"|"player"|"waiting" What paused its match. "waiting" is a saved match that waits for its players.
---@field paused_by integer The player who paused it, or 0.
---@field input_delay_ticks integer
---@field player integer
---@field epoch integer How many hosts its match has had before the present one.
---@field version integer The version of the match code that ran its confirmed tick.
---@field confirmed_tick integer
---@field predicted_tick integer
---@field window_ticks integer
---@field pending_commands integer
---@field round_trip_us integer
---@field frames integer
---@field ticks_run integer This includes ticks that ran again after a rollback.
---@field rollbacks integer
---@field ticks_undone integer
---@field deepest_rollback integer
---@field window_waits integer Updates that found the prediction window full.
---@field clock_jumps integer How often its clock was set instead of being adjusted gradually.
---@field desyncs integer
---@field worlds_received integer
---@field reconnects integer
---@field merges integer How often its fork of a match was superseded by another.
---@field late_inputs integer Ticks that the server ran without some player's input.
---@field datagrams_sent integer
---@field bytes_sent integer
---@field datagrams_received integer
---@field datagrams_dropped integer

---Returns its state, and its counters since it started.
---@return Info
function Machine:info() end

---@class Shape
---@field kind "circle"|"rect"|"line"|"text"|"mesh"|"ellipse"|"clear"
---@field view string The code that drew it.
---@field entity Entity|false The match entity that the code ran for.
---@field on_screen boolean
---@field color integer 0xRRGGBBAA
---@field position { x: number, y: number, z: number }
---@field extent { x: number, y: number } A rectangle's width and height, an ellipse's radii or a line's end.
---@field size number A radius, a line's width, a text's height or a mesh's scale.
---@field rotation { x: number, y: number, z: number, w: number }
---@field text string|false
---@field triangles integer The number of triangles in a mesh.
---@field vertices integer The number of its vertices.
---@field pixels integer The number of pixels in its texture.
---@field material integer
---@field transform { x: number, y: number, z: number, w: number }[]|false The four columns of a mesh's matrix.
---@field corner_radius number

---Returns the shapes that its latest frame drew, in order, optionally filtered by a pattern.
---@param pattern? Pattern
---@return Shape[]
function Machine:drawn(pattern) end

---@class Camera
---@field position { x: number, y: number, z: number }
---@field rotation { x: number, y: number, z: number, w: number }
---@field height number
---@field field_of_view number In radians, or 0 for an orthographic camera.

---Returns the camera of its latest frame, or nil if no view set one.
---@return Camera?
function Machine:camera() end

---@class Screen
---@field width number
---@field height number
---@field pointer_on_ui boolean The pointer was on a widget, or was using one.

---Returns its screen as its latest frame had it.
---@return Screen
function Machine:screen() end

---Changes its screen's size, from its next frame on and through restarts.
---@param width number
---@param height number
function Machine:resize(width, height) end

---Moves the pointer to where its latest frame showed a position of the world.
---@param x number
---@param y number
---@param z? number Default: 0.
function Machine:point_at(x, y, z) end

---@class Widget
---@field kind "button"|"slider"|"panel"
---@field label string
---@field name string The name that the game gave it, or else its label.
---@field view string The code that drew it.
---@field entity Entity|false The match entity that the code ran for.
---@field x number Its left edge.
---@field y number Its top edge.
---@field width number
---@field height number
---@field disabled boolean
---@field hovered boolean
---@field held boolean
---@field value number Of a slider, like `min` and `max`.
---@field min number
---@field max number

---One button or slider: its name or label, or a pattern. If several match, the pattern needs `nth`,
---as in `{ label = "Sell", nth = 2 }`.
---@alias WidgetChoice string|table

---Returns the widgets that its latest frame drew, in order, optionally filtered by a pattern.
---@param pattern? Pattern
---@return Widget[]
function Machine:widgets(pattern) end

---Returns one widget of its latest frame. The scenario fails if there is none.
---@param which WidgetChoice
---@return Widget
function Machine:widget(which) end

---Waits up to 10 s until the widget is shown and isn't covered, and moves the pointer to it.
---@param which WidgetChoice
function Machine:hover(which) end

---Waits up to 10 s until the widget can be used. Then moves the pointer to it, and presses and
---releases the button at once. The machine's next frame sees the click.
---@param which WidgetChoice
function Machine:click(which) end

---As `click`, but moves the pointer along a slider before the release. The slider gets the value as
---exactly as a position on the screen can give it.
---@param which WidgetChoice
---@param value number
function Machine:drag(which, value) end

---One call of a local handler. An event without a local handler leaves no entry, and an event with
---two handlers leaves two.
---@class Entry
---@field event string "Shown", "Hidden", "Forgotten", "Spawned", "Gap", or any of the game's.
---@field entity Entity|false The event's target. Use `world:get` to read its components.
---@field handler string
---@field fields Fields The event's fields or, for Forgotten, the local fields that are being released.
---@field fate "heard"|"confirmed"|"retracted"|"unknown" This is "heard" for the event itself. The other values report what became of a predicted event.
---@field verified boolean Whether the handler receives only confirmed events.
---@field tick integer The tick of a match event, or else the presented tick.
---@field frame integer

---Returns the calls of its local handlers, oldest first, optionally filtered by a pattern. The
---pattern may also have `since`, a Mark: `journal { "Shown", rocket, since = mark }`.
---@param pattern? Pattern
---@return Entry[]
function Machine:journal(pattern) end

---@class Block
---@field entity Entity|false The entity that the player controls. Use `world:get` to read its components.
---@field groups string[] The groups that the block carried, in the order they were declared.
---@field last_command integer The 16-bit number of the player's last command that had run by that tick.
---@field tick integer

---Returns the blocks of owner state that it applied, oldest first. The pattern may have `since`.
---@param pattern? Pattern
---@return Block[]
function Machine:self_blocks(pattern) end

---@class Warning
---@field text string
---@field player integer The player that it concerns, or 0.
---@field tick integer

---Returns its runtime's warnings, oldest first. The optional pattern may have `since`.
---@param pattern? Pattern
---@return Warning[]
function Machine:warnings(pattern) end

---------------------------------------------------------------------------------------------------

---One direction, or both, between a machine and the others.
---@class Link
local Link = {}

---Replaces its settings. Packets in flight keep their arrival times.
---@param settings LinkSettings
function Link:set(settings) end

---Drops the packets in flight, and all that are sent until `repair`.
---@param peer? Machine Only between its machine and this one.
function Link:partition(peer) end

---Ends a partition.
---@param peer? Machine Only between its machine and this one.
function Link:repair(peer) end

---Holds back the packets in flight, and all that are sent until `release`.
---@param peer? Machine Only between its machine and this one.
function Link:hold(peer) end

---Ends a hold: overdue packets arrive at once.
---@param peer? Machine Only between its machine and this one.
function Link:release(peer) end

---Drops consecutive packets.
---@param count? integer Default: 1.
---@param first? integer The first packet to drop. Default: 1, which is the next one sent.
function Link:drop(count, first) end

---@class LinkStats
---@field sent integer
---@field delivered integer
---@field lost integer
---@field in_flight integer
---@field duplicated integer
---@field corrupted integer
---@field reordered integer
---@field sent_bytes integer
---@field delivered_bytes integer

---Returns its packet counts since the run began.
---@return LinkStats
function Link:stats() end

---Returns a hash of all the bytes sent into it since its machine last started, including lost ones.
---@return integer
function Link:digest() end

---------------------------------------------------------------------------------------------------

---A snapshot, which never changes. Singletons are read by name, as in `world.Score.goals`, and so
---are a singleton's local fields, which are nil until the machine has written them. Restricted rows
---that the machine doesn't hold are nil too, and a client's `world.Self` says what it controls.
---@class World
---@field tick integer
---@field hash integer The hash of the public state. Two worlds are equal if their ticks and hashes are.
---@field players integer[] The players in the match.
---@field identities { identity: integer, player: integer, present: boolean, joins: integer, tick: integer, profile: string }[] All whom the match remembers, as in rtk_player_info.
---@field [string] Fields?
local World = {}

---Returns the value at a path such as "ships[0].x", for an adapter game. Enums and pointers are
---returned as strings.
---@param path string
---@return number|boolean|string
function World:field(path) end

---Returns the first entity, by slot, that has the component with matching fields, or nil.
---@param component string
---@param fields? Pattern
---@return Entity?
function World:find(component, fields) end

---Returns all such entities in order of slot, or every entity if no component is given.
---@param component? string
---@param fields? Pattern
---@return Entity[]
function World:all(component, fields) end

---Returns the entity that has this handle in this world, or nil.
---@param handle integer
---@return Entity?
function World:at(handle) end

---Returns the same entity, by identity, as it is in this world, or nil.
---@param entity Entity
---@return Entity?
function World:get(entity) end

---Returns a player's Self, with `entity` and `roles`. A client's world returns nil for other
---players.
---@param player Machine|integer
---@return Fields?
function World:seat(player) end

---An entity as one snapshot has it. `==` compares identity, across snapshots and machines.
---Components are read by name, as in `rocket.Shot.kind`, and are nil if absent; so are local
---fields, which are nil until the machine has written them. One from a journal or a shape has no
---components: look it up with `world:get`.
---@class Entity
---@field id string Its identity as text, for use as a table's key.
---@field handle integer Slot and generation, which a rollback can give to another entity.
---@field slot integer
---@field generation integer
---@field born integer The tick it was spawned in.
---@field [string] Fields?

---------------------------------------------------------------------------------------------------

---An expectation that fails ends the run with a finding. `note` is added to its message.
expect = {}

---Expects deep equality. Numbers must match exactly, so use `near` for floats.
---@param note? string
function expect.equal(actual, expected, note) end

---Expects the values to differ somewhere.
---@param note? string
function expect.not_equal(actual, other, note) end

---Works like `equal`, but each number may differ by up to the tolerance.
---@param tolerance? number Default: 0.0001.
---@param note? string
function expect.near(actual, expected, tolerance, note) end

---Expects a value other than nil or false, and returns it.
---@generic T
---@param actual T?
---@param note? string
---@return T
function expect.truthy(actual, note) end

---Expects nil or false.
---@param note? string
function expect.falsy(actual, note) end

---Expects a number that is no less than the bound.
---@param actual number
---@param bound number
---@param note? string
function expect.at_least(actual, bound, note) end

---Expects a number that is no more than the bound.
---@param actual number
---@param bound number
---@param note? string
function expect.at_most(actual, bound, note) end

---Expects the value to match the pattern.
---@param pattern Pattern
---@param note? string
function expect.matches(actual, pattern, note) end

---Expects a list to have a matching item, which it returns, or a string to contain a substring.
---@param actual any[]|string
---@param pattern Pattern
---@param note? string
function expect.contains(actual, pattern, note) end

---Expects exactly this many items of a list to match.
---@param list any[]
---@param pattern Pattern
---@param count integer
---@param note? string
function expect.count(list, pattern, count, note) end

---Expects items to match the patterns in this order. Other items may come between them.
---@param list any[]
---@param ... Pattern
function expect.in_order(list, ...) end

---Expects the world to have a matching entity, and returns it.
---@param world World?
---@param components table<string, Pattern|false> A pattern for each component's fields, or false if the component must be absent.
---@param nth? integer Which match to return, in order of spawning. Default: 1.
---@return Entity
function expect.entity(world, components, nth) end

---Expects the run to have reached this state by now. See `Sim:reached`.
---@param state string
---@param times? integer The minimum number of times. Default: 1.
function expect.reached(state, times) end

---@class FindingPattern
---@field kind? "desync"|"crash"|"hang"|"invariant" Default: "desync", or "invariant" if `check` names one that doesn't find desyncs.
---@field check? "hashes"|"reference"|"lifecycle"|"ledger"|"liveness"|"audience"|"identity"|"orders"|"reach"|"runtime"|"game"|"widgets" The check "runtime" is misuse of the C API, and "game" is a failed `rtk_require`.
---@field machine? Machine|string
---@field field? string Such as "Body.position.x".
---@field message? string Text that its message must contain.

---Declares that the scenario causes a finding on purpose. From here on, matching findings don't
---fail or end the run. The run fails if it ends without one.
---@param pattern FindingPattern
function expect.finding(pattern) end

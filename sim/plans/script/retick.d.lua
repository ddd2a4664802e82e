---@meta
-- The Lua API of scenarios, as annotations for the Lua language server. It is never run.

---Text such as "100 ms", "2.5 s", "10 ticks" or "3 frames".
---@alias Duration string

---Link settings in the language of tc netem, such as "delay 80ms 20ms loss 2%", or a preset.
---@alias LinkSettings string

---What to look for. A table matches a table that has all it names, to any depth; a function
---matches what it returns true for; anything else matches what it equals. For a journal entry,
---`{ "Shown", rocket }` is short for `{ event = "Shown", entity = rocket }`, and "Shown" for
---`{ event = "Shown" }`.
---@alias Pattern any

---A game's value, by field name. Vectors are `{ x =, y = }`, an integer with `names` is its name,
---a player is a number (0 is nobody), an entity is an Entity (false is none). Arrays, lists and
---sets are sequences, a map is a table (an entity's key is its `id`), and a grid is
---`{ width =, height =, [y] = { [x] = } }`, from 1. In what a script writes, fields left out have
---their defaults, a vector may be `{ 1, 0 }` a Machine stands for its player and an `id` for its
---entity.
---@alias Fields table<string, any>

---@class ScenarioOptions
---@field game? string A game's name, or a shared object's path from this file's folder.
---@field tags? string[] What `--tag` selects by.
---@field settings? table<string, string|number|boolean> The game's options; `--set` wins over them.
---@field seed? integer The seed that it takes for seed 1, the default. Other seeds count on from it.
---@field players? integer For an adapter's game: the places in its match. By default, its most.
---@field ignore? string[] Fields that comparisons between machines leave out.
---@field server? ServerOptions
---@field allow_disconnects? boolean|string[] The machines that may fail to join or be disconnected, or true for all.
---@field requires? Requirements What the run must get to by its end, or else it fails.

---@class Requirements
---@field clients? string[] Machines that receive the match's state.
---@field commands? string[] Commands that run.
---@field systems? string[] Systems, handlers and views that run.
---@field states? string[] States that are reached. See `Sim:reached`.

---What isn't given is drawn from the seed.
---@class PaceOptions
---@field frame_rate? integer Frames a second; for a dedicated server, updates.
---@field steady? boolean All frames are equally long. Otherwise they differ by up to a quarter.
---@field drift? number How much faster its clock runs: 0.01 is 1% fast, -0.01 is 1% slow.

---@class HostOptions
---@field first_tick? integer The match's first tick; it may be just below 2^32.
---@field first_command? integer What players' commands are numbered after; they wrap after 65535.
---@field secret_seed? integer For restricted generators: drawn from the seed, as it is for 0.
---@field timeout? Duration The silence after which a player leaves the match: 10 s.

---@class ServerOptions: HostOptions, PaceOptions
---@field plays? boolean The server is a player's own host, with frames and local state.
---@field clock? integer What its clock reads at the start, in microseconds: -1000 wraps in 1 ms.

---Declares a scenario, at the top level of a file or in a loop there. Names are unique in a file.
---@param name string
---@param options ScenarioOptions
---@param body fun(sim: Sim)
---@overload fun(name: string, body: fun(sim: Sim))
function scenario(name, options, body) end

---------------------------------------------------------------------------------------------------

---One run: a server, the machines that the script adds, the network and virtual time. Time moves
---only in `wait`, `wait_for`, `wait_until_playing` and `settle`.
---@class Sim
---@field seed integer The run's seed, which `math.random` starts from too.
---@field server Machine The server, called "server", which is up when the scenario starts.
local Sim = {}

---@class JoinOptions
---@field spectator? boolean Watch, and take no place.
---@field window? integer How many ticks it predicts beyond the confirmed one: 64.
---@field sync_test? integer For a spectator: before each settled tick, it runs so many ticks ahead and loads its save again. From 0 (off) to 8.
---@field timeout? Duration The silence after which it gives up: 30 s.
---@field host? Machine Whose match to join: the server's.

---@class MachineOptions: PaceOptions
---@field link? LinkSettings For each direction; a perfect link.
---@field up? LinkSettings For what it sends, in place of `link`.
---@field down? LinkSettings For what it receives, in place of `link`.
---@field clock? integer What its clock reads at the start, in microseconds: -1000 wraps in 1 ms.

---@class StartOptions: MachineOptions
---@field dedicated? boolean It has no frames and no local state, and can host as a further server.

---@class MachineAndJoinOptions: MachineOptions, JoinOptions

---Starts a machine outside any match.
---@param name string
---@param options? StartOptions
---@return Machine
function Sim:start(name, options) end

---Starts a machine and has it ask to join. It is playing some round trips later.
---@param name string
---@param options? MachineAndJoinOptions
---@return Machine
function Sim:join(name, options) end

---All the machines but the server, in the order they were started.
---@return Machine[]
function Sim:machines() end

---Lets time pass. Frames are counted on the slowest machine.
---@param duration Duration
---@param each? fun() Called after each step of any machine.
function Sim:wait(duration, each) end

---Lets time pass until the condition, which is asked now and after each step of any machine,
---returns something true. Returns that. The run fails if the time runs out.
---@generic T
---@param condition fun(): T?
---@param timeout? Duration 10 s
---@param what? string What is being waited for, for the failure's message.
---@return T
function Sim:wait_for(condition, timeout, what) end

---Waits until each machine that has asked to join is playing and has run a frame of the match.
---@param timeout? Duration 30 s
function Sim:wait_until_playing(timeout) end

---Waits until all that was sent so far, inputs and commands, has been confirmed and presented on
---each machine in the match. It repairs nothing. Inputs stay as they are, a bot's too.
---@param timeout? Duration 30 s
function Sim:settle(timeout) end

---Seconds of virtual time since the run began.
---@return number
function Sim:now() end

---Who hosts the server's match: `server`, its latest successor or nil. `tick` and `world` are its.
---@return Machine?
function Sim:host() end

---Does `hot_reload` on each machine that runs, the server first.
---@param options? BuildOptions
function Sim:hot_reload(options) end

---The newest tick that the server has settled.
---@return integer
function Sim:tick() end

---The server's world, with what only the server has.
---@return World
function Sim:world() end

---This point in all machines' journals, for `journal { since = mark }`.
---@return Mark
function Sim:mark() end

---How often the run has got to a state: one of the harness's, or one that the game names.
---@param state string
---@return integer
function Sim:reached(state) end

---An entity that is in no world, and another at each call.
---@return Entity
function Sim:unknown_entity() end

---@class Mark

---------------------------------------------------------------------------------------------------

---One program with its own copy of the game. Once it has crashed or quit it has `name`, its
---links, `info`, `journal` and `restart`.
---@class Machine
---@field name string
---@field link Link Both directions, between it and all the machines so far.
---@field up Link What it sends.
---@field down Link What it receives.
local Machine = {}

---Asks to join as a newcomer, and leaves the match that it is in.
---@param options? JoinOptions
function Machine:join(options) end

---Hosts a match of its own, and leaves the one that it is in.
---@param options? HostOptions
function Machine:host(options) end

---Joins as it last did, with its token, to get its place back.
---@param options? { host: Machine } Where the match is now, after a migration.
function Machine:rejoin(options) end

---Leaves the match and goes on running. The server closes the match.
function Machine:leave() end

---Freezes it from now, for that long. It returns at once.
---@param duration Duration
function Machine:stall(duration) end

---Stops its frames for that long, while its ticks and packets go on. It returns at once.
---@param duration Duration
function Machine:stall_frames(duration) end

---Changes its frame rate or its drift. What isn't given stays.
---@param options PaceOptions
function Machine:pace(options) end

---Plants a desync: flips a bit in what its match code writes, until it notices. See
---`expect.finding`.
---@param type? string The component or singleton; any.
function Machine:corrupt(type) end

---Forces a rollback: it guesses further ticks with a wrong input, goes back to its confirmed world
---and predicts again.
---@param ticks integer How many wrong ticks: 1 to 240.
---@param fields? Fields The wrong input: the defaults.
---@param player? integer The number of the player who holds it: everyone.
function Machine:roll_back(ticks, fields, player) end

---Asks the server for the whole world, which it loads over its own a round trip later.
function Machine:fetch_world() end

---@class BuildOptions
---@field game? string Another shared object, named as in ScenarioOptions: the scenario's own.
---@field settings? table<string, string|number|boolean> Options that override the run's.

---Swaps in another build of the game, which has fresh globals. Its local code changes at once, and
---its match code when the server moves to the build's `version`. `restart` goes back to the first.
---@param options? BuildOptions
function Machine:hot_reload(options) end

---Runs a pipeline: its views at once, and its systems in the next tick of the match that it hosts.
---@param name string
function Machine:run_pipeline(name) end

---Sends a command whose sender is nobody, in the match that it hosts.
---@param name string
---@param fields? Fields
function Machine:server_command(name, fields) end

---Gives a player control of an entity or of none, from two ticks on in the match that it hosts.
---@param player Machine|integer
---@param entity Entity|string|false
function Machine:give_control(player, entity) end

---Replaces a player's roles, from the next tick of the match that it hosts.
---@param player Machine|integer
---@param roles integer A mask.
function Machine:set_roles(player, roles) end

---Ends the program in good order.
function Machine:quit() end

---Pulls its plug: it says no goodbye, and runs no Hidden or Forgotten.
function Machine:crash() end

---@class RestartOptions: PaceOptions
---@field clock? integer What its clock reads at the start, in microseconds.
---@field same_draws? boolean It draws as from its first start: clock, pace, tokens and seeds. With that on all machines, and links that leave nothing to chance, the same script sends the same bytes again.

---Starts it afresh after `crash` or `quit`, outside any match. `rejoin` still has its token.
---@param options? RestartOptions In place of all that it had.
function Machine:restart(options) end

---Lets time pass, with frames counted on this machine.
---@param duration Duration
function Machine:wait(duration) end

---Holds this input until the next call. `{}` is the defaults; nil goes back to the game's sampler.
---@param fields? Fields
function Machine:input(fields) end

---Sends a command.
---@param name string
---@param fields? Fields
function Machine:command(name, fields) end

---@class BotOptions
---@field every? Duration The mean time for which it holds an input: 200 ms.
---@field input? table<string, any> Fields not to draw at random: a value, or a function of the machine.
---@field commands? string[]|boolean Which commands it sends, with random fields; true is all. None.
---@field command_every? Duration The mean time between commands: 1 s.

---Hands the machine to a bot, which draws inputs and commands from the seed and the game's field
---tables, within each field's range. `false` stops it and leaves the default input.
---@param options? BotOptions|false
function Machine:bot(options) end

---Presses a key and lets it go. A key is a character ("w"), or "space", "enter", "escape", "tab",
---"backspace", "delete", "left", "right", "up", "down", "shift", "control", "alt", "f1" to "f12",
---"pointer", "pointer_right", "pointer_middle" or "pad0" to "pad63".
---@param key string
function Machine:press(key) end

---Holds a key down.
---@param key string
function Machine:key_down(key) end

---Lets a key go.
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

---The match at the newest tick that it knows to be settled, or nil if it has none.
---@return World
function Machine:confirmed() end

---Its guess beyond that, or nil if it has none.
---@return World
function Machine:predicted() end

---The predicted world as its latest frame saw it, unblended, or nil if it has none.
---@return World
function Machine:presented() end

---Its local entities and local singletons.
---@return World
function Machine:local_world() end

---Its player's number; 0 for a spectator and outside a match.
---@return integer
function Machine:player() end

---@class Info
---@field state "idle"|"connecting"|"loading"|"playing"|"reconnecting"|"crashed"|"quit"
---@field ending false|"left"|"closed"|"timeout"|"full"|"other-protocol"|"other-schema"|"bad-data"|"no-memory"|"other-version"|"left-behind" Why its latest match ended.
---@field hosting boolean
---@field player integer
---@field epoch integer How many hosts its match has had before the present one.
---@field version integer Of the match code that its confirmed tick ran.
---@field confirmed_tick integer
---@field predicted_tick integer
---@field window_ticks integer
---@field pending_commands integer
---@field round_trip_us integer
---@field frames integer
---@field ticks_run integer Replays included.
---@field rollbacks integer
---@field ticks_undone integer
---@field deepest_rollback integer
---@field window_waits integer Updates that found the prediction window full.
---@field clock_jumps integer Times that its clock was set, and not stretched.
---@field desyncs integer
---@field worlds_received integer
---@field reconnects integer
---@field late_inputs integer Ticks that the server ran without some player's input.
---@field datagrams_sent integer
---@field bytes_sent integer
---@field datagrams_received integer
---@field datagrams_dropped integer

---Its state, and its counters since it started.
---@return Info
function Machine:info() end

---@class Shape
---@field kind "circle"|"rect"|"line"|"text"|"mesh"
---@field view string The code that drew it.
---@field entity Entity|false The match entity that the code ran for.
---@field on_screen boolean
---@field color integer 0xRRGGBBAA
---@field position { x: number, y: number, z: number }
---@field extent { x: number, y: number } A rectangle's width and height, or a line's end.
---@field size number A radius, a line's width, a text's height or a mesh's scale.
---@field rotation { x: number, y: number, z: number, w: number }
---@field text string|false
---@field triangles integer Of a mesh.

---What its latest frame drew, in order: all, or the shapes that match.
---@param pattern? Pattern
---@return Shape[]
function Machine:drawn(pattern) end

---@class Camera
---@field position { x: number, y: number, z: number }
---@field rotation { x: number, y: number, z: number, w: number }
---@field height number

---The camera of its latest frame, or nil if no view set one.
---@return Camera?
function Machine:camera() end

---One call of a local handler. An event that the game has no local handler for leaves none, and
---one with two handlers leaves two.
---@class Entry
---@field event string "Shown", "Hidden", "Forgotten", "Spawned", "Gap", or any of the game's.
---@field entity Entity|false Its target, by identity alone.
---@field handler string
---@field fields Fields The event's own; for Forgotten, the local fields that are released.
---@field fate "heard"|"confirmed"|"retracted"|"unknown" All but "heard" are a fate's notice.
---@field verified boolean The handler hears only what is confirmed.
---@field tick integer Of a match event, or else the one presented.
---@field frame integer

---What its local handlers have heard, oldest first: all, or the entries that match. The pattern
---may also have `since`, a Mark: `journal { "Shown", rocket, since = mark }`.
---@param pattern? Pattern
---@return Entry[]
function Machine:journal(pattern) end

---@class Block
---@field entity Entity|false What it controls, by identity alone.
---@field groups string[] Those that the block carried, in the order they were declared.
---@field last_command integer The 16-bit number of its last command that the tick took.
---@field tick integer

---The blocks of owner state that it has applied, oldest first. The pattern may have `since`.
---@param pattern? Pattern
---@return Block[]
function Machine:self_blocks(pattern) end

---@class Warning
---@field text string
---@field player integer Whom it is about, or 0.
---@field tick integer

---What its runtime has warned of, oldest first: all, or what matches. The pattern may have `since`.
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

---Loses what is in flight, and all that is sent until `repair`.
function Link:partition() end

---Ends a partition.
function Link:repair() end

---Keeps back what is in flight, and all that is sent until `release`.
function Link:hold() end

---Ends a hold: overdue packets arrive at once.
function Link:release() end

---Loses packets in a row.
---@param count? integer 1
---@param first? integer Which to start with: 1, the next that is sent.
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

---Counts of its packets since the run began.
---@return LinkStats
function Link:stats() end

---Sums up the bytes of all that was sent into it since its machine last started, lost or not.
---@return integer
function Link:digest() end

---------------------------------------------------------------------------------------------------

---A snapshot, which never changes. Singletons are read by name, as in `world.Score.goals`, and so
---are a singleton's local fields, which are nil until the machine has written them. Restricted rows
---that the machine doesn't hold are nil too, and a client's `world.Self` says what it controls.
---@class World
---@field tick integer
---@field hash integer Of public state. Two worlds are equal if their ticks and hashes are.
---@field players integer[] Who is in the match.
---@field [string] Fields?
local World = {}

---For an adapter's game: the value at a path such as "ships[0].x". An enum or a pointer is text.
---@param path string
---@return number|boolean|string
function World:field(path) end

---The first entity, by slot, that has the component, with fields that match; or nil.
---@param component string
---@param fields? Pattern
---@return Entity?
function World:find(component, fields) end

---All such entities by slot, or with no component every entity.
---@param component? string
---@param fields? Pattern
---@return Entity[]
function World:all(component, fields) end

---Whichever entity has this handle here, or nil.
---@param handle integer
---@return Entity?
function World:at(handle) end

---That same entity, by identity, as it is here; or nil.
---@param entity Entity
---@return Entity?
function World:get(entity) end

---A player's Self, with `entity` and `roles`. A client's world has its own alone, and else nil.
---@param player Machine|integer
---@return Fields?
function World:seat(player) end

---An entity as one snapshot has it. `==` compares identity, across snapshots and machines.
---Components are read by name, as in `rocket.Shot.kind`, and are nil if absent; so are local fields,
---which are nil until the machine has written them. One from a journal or a shape has no
---components: look it up with `world:get`.
---@class Entity
---@field id string Its identity as text, for use as a table's key.
---@field handle integer Slot and generation, which a rollback can give to another entity.
---@field slot integer
---@field generation integer
---@field born integer The tick it was spawned in.
---@field [string] Fields?

---------------------------------------------------------------------------------------------------

---An expectation that doesn't hold ends the run with a finding. `note` goes into its message.
expect = {}

---Equal, to any depth. Numbers are exact: for floats see `near`.
---@param note? string
function expect.equal(actual, expected, note) end

---Different somewhere.
---@param note? string
function expect.not_equal(actual, other, note) end

---Like `equal`, but each number may be off by the tolerance.
---@param tolerance? number 0.0001
---@param note? string
function expect.near(actual, expected, tolerance, note) end

---Neither nil nor false. Returns the value.
---@generic T
---@param actual T?
---@param note? string
---@return T
function expect.truthy(actual, note) end

---Nil or false.
---@param note? string
function expect.falsy(actual, note) end

---A number that is no less than the bound.
---@param actual number
---@param bound number
---@param note? string
function expect.at_least(actual, bound, note) end

---A number that is no more than the bound.
---@param actual number
---@param bound number
---@param note? string
function expect.at_most(actual, bound, note) end

---The value matches the pattern.
---@param pattern Pattern
---@param note? string
function expect.matches(actual, pattern, note) end

---Some item of a list matches, and is returned; or text has this text in it.
---@param actual any[]|string
---@param pattern Pattern
---@param note? string
function expect.contains(actual, pattern, note) end

---Exactly this many items of a list match.
---@param list any[]
---@param pattern Pattern
---@param count integer
---@param note? string
function expect.count(list, pattern, count, note) end

---Items match the patterns in this order, with any others between them.
---@param list any[]
---@param ... Pattern
function expect.in_order(list, ...) end

---The world has such an entity, which is returned.
---@param world World?
---@param components table<string, Pattern|false> For each component, what its fields match; false if it must be absent.
---@param nth? integer Which of those that match, in order of spawning: 1.
---@return Entity
function expect.entity(world, components, nth) end

---The run has got to this state by now. See `Sim:reached`.
---@param state string
---@param times? integer At least this often: 1.
function expect.reached(state, times) end

---@class FindingPattern
---@field kind? "desync"|"crash"|"hang"|"invariant" "desync", or "invariant" for a check that finds none.
---@field check? "hashes"|"reference"|"lifecycle"|"ledger"|"liveness"|"audience"|"reach"|"runtime"|"game" The last two are misuse of the C API, and an `rtk_require`.
---@field machine? Machine|string
---@field field? string Such as "Body.position.x".
---@field message? string Text that its message has in it.

---Says that the scenario plants a fault. Findings that match, from here on, don't fail or end the
---run; it fails if it ends without one.
---@param pattern FindingPattern
function expect.finding(pattern) end

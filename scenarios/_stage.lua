-- Directs the game `puppets`, so that a scenario can say what a client predicts and what really
-- happens.
--
-- A play is cues with commas between them, such as "spawn hero 5, +4 ring hero, +8 destroy hero".
-- Each has a verb from games/puppets/types.h, and may have a tick, a puppet's name and a value.
local Stage = {}
Stage.__index = Stage

local function parse(play)
  local cues, tick = {}, 0
  for text in (play or ""):gmatch("[^,]+") do
    tick = tonumber(text:match("%+(%d+)")) or tick
    local verb, name = text:match("(%a[%w_]*) *(%a*)")
    local value = tonumber(text:match(" (%-?%d+)%s*$"))
    cues[#cues + 1] = { tick = tick, verb = verb, name = name, value = value }
  end
  return cues
end

-- Joins `fast`, who sits beside the server, and `slow`, who receives everything 15 ticks late.
-- Given a frame rate, `slow` keeps to it exactly.
function Stage.open(sim, frame_rate)
  local stage = setmetatable({ sim = sim, take = 0, read_up_to = 0 }, Stage)
  stage.fast = sim:join("fast", { link = "lan", frame_rate = 60 })
  stage.slow = sim:join("slow", {
    link = "delay 250ms", frame_rate = frame_rate, steady = frame_rate ~= nil,
  })
  sim:wait_until_playing()
  sim:wait("1 s")
  return stage
end

-- Waits until the server has finished the play, and all have seen that confirmed.
function Stage:finish()
  self.sim:settle()
  self.sim:wait_for(function() return #self.sim:world().Play.running == 0 end)
  self.sim:settle()
end

-- Has a play start, and returns at once. `slow` can't predict it, and so learns of it late.
function Stage:begin(play)
  self.fast:command("Perform", { cues = parse(play) })
end

-- Runs a play to its end, and skips what the diary says of it.
function Stage:set_up(play)
  self:begin(play)
  self:finish()
  self:new_lines()
end

-- Makes `slow` predict `plays.predicted` while the server runs `plays.real`, and returns at once.
-- The play starts on the next tick that `slow` predicts. Which version it is depends on an input of
-- `fast`, which reaches the server in time for that tick, and `slow` about 15 ticks after it.
function Stage:begin_mispredicting(plays)
  self.take = self.take + 1
  self.fast:command("Rehearse", {
    take = self.take, straight = parse(plays.predicted), twisted = parse(plays.real),
  })
  self.sim:settle()
  self.slow:input { start = self.take }
  self.fast:input { twist = self.take }
  self.rollbacks = self.slow:info().rollbacks
end

-- Waits for the first frame after the correction, when the play's start is still unconfirmed.
function Stage:wait_for_correction()
  self.sim:wait_for(function() return self.slow:info().rollbacks > self.rollbacks end)
end

-- Does both, and waits until all is confirmed.
function Stage:mispredict(plays)
  self:begin_mispredicting(plays)
  self:wait_for_correction()
  self:finish()
end

-- The puppet of that name in the given world, or else in the one that `slow` presents.
function Stage:puppet(name, world)
  return (world or self.slow:presented()):find("Puppet", { name = name })
end

function Stage:wait_for_puppet(name)
  return self.sim:wait_for(function() return self:puppet(name) end, "10 s", "the puppet " .. name)
end

-- The lines that a machine's diary has in these voices, from the given note on.
function Stage.diary(machine, voices, first)
  local lines, notes = {}, machine:local_world().Diary.notes
  for i = first or 1, #notes do
    if (voices or "predicted"):find(notes[i].voice) then
      lines[#lines + 1] = notes[i].line
    end
  end
  return lines, #notes
end

-- The diary lines that `slow` has added since this was last called.
function Stage:new_lines(voices)
  local lines
  lines, self.read_up_to = Stage.diary(self.slow, voices, self.read_up_to + 1)
  return lines
end

-- The latest note of `slow` with that line, which has the values that the handler was given.
function Stage:note(line, voice)
  local found
  for _, note in ipairs(self.slow:local_world().Diary.notes) do
    if note.line == line and note.voice == (voice or "predicted") then
      found = note
    end
  end
  return expect.truthy(found, "the diary has " .. line)
end

-- The texts that a view of `slow` drew in its latest frame, sorted.
function Stage:drawn(view, machine)
  local texts = {}
  for i, shape in ipairs((machine or self.slow):drawn { view = view }) do
    texts[i] = shape.text
  end
  table.sort(texts)
  return texts
end

-- Makes `slow` compute a wrong world, and waits until the server's has replaced it.
-- `meanwhile` is called once the fault has been noticed.
function Stage:desync_and_repair(meanwhile)
  local before = self.slow:info()
  expect.finding { kind = "desync", machine = self.slow }
  self.slow:corrupt("Stage")
  self.sim:wait_for(function() return self.slow:info().desyncs > before.desyncs end)
  if meanwhile then
    meanwhile()
  end
  self.sim:wait_for(function() return self.slow:info().worlds_received > before.worlds_received end)
  self:finish()
end

return Stage

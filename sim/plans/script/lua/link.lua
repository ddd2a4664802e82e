-- Implements Link: the network between one machine and all the others, in one direction or both.
local native = require "native"
local check = require "check"
local clock = require "clock"

local function apply(link, action)
  action.machine, action.outgoing, action.incoming = link.machine.name, link.outgoing, link.incoming
  clock.apply(action)
end

local Link = {}

for _, kind in ipairs { "partition", "repair", "hold", "release" } do
  Link[kind] = function(link, peer)
    check.optional(check.object("machine"), peer, "the other machine")
    apply(link, { kind = kind, peer = peer and peer.name })
  end
end

function Link.set(link, settings)
  apply(link, { kind = "link", link = check.text(settings, "the link's settings") })
end

function Link.drop(link, count, first)
  local positive = check.integer(1, 0x7fffffff)
  apply(link, {
    kind = "drop",
    count = check.optional(positive, count, "the number of packets to drop", 1),
    skip = check.optional(positive, first, "the first packet to drop", 1) - 1,
  })
end

function Link.stats(link)
  return native.link_stats(link.machine.node, link.outgoing, link.incoming)
end

function Link.digest(link)
  return native.link_digest(link.machine.node, link.outgoing, link.incoming)
end

local make_link = check.class("link", Link, {
  describe = function(link) return ('a link of "%s"'):format(link.machine.name) end,
})

return function(machine, outgoing, incoming)
  return make_link({}, { machine = machine, outgoing = outgoing, incoming = incoming })
end

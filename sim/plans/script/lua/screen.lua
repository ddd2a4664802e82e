-- Reads the shapes and widgets that a machine shows, and uses its widgets by label.
local native = require "native"
local check = require "check"
local clock = require "clock"
local compare = require "compare"
local journal = require "journal"
local show = require "show"
local world = require "world"

local anything, or_function = compare.anything, compare.or_function
local FLOAT = check.number(-3.4e38, 3.4e38)
local SIDE = check.number(1, 65536)
local PATIENCE = "10 s"
local MOST_LISTED = 12

local screen = {}

local ORIGIN = {
  view = or_function(journal.local_code_name),
  entity = or_function(journal.entity_or_none),
}

local shape_pattern = check.options("shape pattern", ORIGIN, {
  kind = or_function(check.one_of { "circle", "rect", "line", "text", "mesh", "ellipse", "clear" }),
  on_screen = or_function(check.boolean),
  color = or_function(check.integer(0, 0xffffffff)),
  position = anything,
  extent = anything,
  size = anything,
  corner_radius = anything,
  rotation = anything,
  text = anything,
  triangles = or_function(check.integer(0)),
  vertices = or_function(check.integer(0)),
  pixels = or_function(check.integer(0)),
  material = or_function(check.integer(math.mininteger)),
  transform = anything,
})

function screen.drawn(machine, pattern)
  local shapes = native.shapes(machine.node, world.bare_entity)
  return compare.filter(compare.typed_list(shapes, shape_pattern), pattern)
end

-- The size

function screen.size(value, what)
  local sides = check.list(SIDE)(value, what)
  return #sides == 2 and sides or check.wrong(value, what, "a size such as { 800, 600 }")
end

function screen.resize(machine, width, height)
  local x, y = SIDE(width, "the width"), SIDE(height, "the height")
  clock.apply { kind = "resize", machine = machine.name, x = x, y = y }
end

function screen.point_at(machine, x, y, z)
  local across, down = native.world_to_screen(machine.node, FLOAT(x, "x"), FLOAT(y, "y"),
    check.optional(FLOAT, z, "z", 0))
  if not across then
    native.fail(('"%s" can\'t point at a position that is behind its camera'):format(machine.name))
  end
  clock.apply { kind = "pointer", machine = machine.name, x = across, y = down }
end

-- Finding widgets

local WIDGET = {
  kind = or_function(check.one_of { "button", "slider", "panel" }),
  disabled = or_function(check.boolean),
  hovered = or_function(check.boolean),
  held = or_function(check.boolean),
}
for _, name in ipairs { "label", "name", "x", "y", "width", "height", "value", "min", "max" } do
  WIDGET[name] = anything
end

local widget_pattern = check.options("widget pattern", ORIGIN, WIDGET)
local widget_choice = check.options("widget pattern", ORIGIN, WIDGET, { nth = check.integer(1) })

function screen.widgets(machine, pattern)
  local widgets = native.widgets(machine.node, world.bare_entity)
  return compare.filter(compare.typed_list(widgets, widget_pattern), pattern)
end

local function describe(widget)
  return widget.kind == "panel" and ("a panel in %s"):format(widget.view)
    or ("the %s %s in %s"):format(widget.kind, show(widget.label), widget.view)
end

local function list(widgets)
  local lines = {}
  for i = 1, math.min(#widgets, MOST_LISTED) do
    lines[i] = ("%s, at %g, %g"):format(describe(widgets[i]), widgets[i].x, widgets[i].y)
  end
  if #widgets > MOST_LISTED then
    lines[#lines + 1] = ("and %d more"):format(#widgets - MOST_LISTED)
  end
  return table.concat(lines, "\n")
end

-- Returns the buttons and sliders that match, and the index of each among all the widgets.
local function matching(widgets, matches)
  local found, indices = {}, {}
  for index, widget in ipairs(widgets) do
    if widget.kind ~= "panel" and matches(widget) then
      found[#found + 1], indices[#found + 1] = widget, index
    end
  end
  return found, indices
end

-- Returns the widget and its index, or nil. Text is a name or, if no widget has that name, a label.
local function find(machine, which)
  local patterns, nth = { { name = which }, { label = which } }, nil
  if type(which) ~= "string" then
    patterns = { widget_choice(check.table(which, "the widget, if it isn't a label,")) }
    nth, patterns[1].nth = patterns[1].nth, nil
  end
  local widgets = screen.widgets(machine)
  for _, pattern in ipairs(patterns) do
    local found, indices = matching(widgets, compare.matcher(pattern))
    if #found > 1 and not nth then
      check.refuse('"%s" shows %d widgets that match %s. Choose one with a pattern such as '
        .. "{ label = %s, nth = 2 }, or by its entity or view:\n%s", machine.name, #found,
        show(which), show(found[2].label), list(found))
    elseif found[nth or 1] then
      return found[nth or 1], indices[nth or 1]
    end
  end
end

local function fail_as_absent(machine, which, prefix)
  local widgets = screen.widgets(machine)
  local similar = type(which) == "string" and native.similar_label(machine.node, which)
  native.fail(('%s"%s" shows no widget %s%s'):format(prefix, machine.name, show(which),
    similar and ("; did you mean %s?"):format(show(similar)) or ""),
    #widgets > 0 and "it shows:\n" .. list(widgets) or "it shows no widgets at all")
end

function screen.widget(machine, which)
  return find(machine, which) or fail_as_absent(machine, which, "")
end

-- Using widgets

-- Waits, as a player would, until the widget is there to be used. Returns it, and its action.
local function await(machine, kind, which)
  local frames, widget, index, nth = -1, nil, nil, nil
  local function is_ready()
    if native.frames(machine.node) ~= frames then
      frames = native.frames(machine.node)
      widget, index = find(machine, which)
      nth = widget and (kind == "hover" or not widget.disabled)
        and native.reach_widget(machine.node, index)
    end
    return nth
  end
  if not (is_ready() or clock.advance(clock.duration(PATIENCE, "the timeout"), is_ready)) then
    local prefix = ("after %s, "):format(PATIENCE)
    if not widget then
      fail_as_absent(machine, which, prefix)
    end
    native.fail(('%s%s on "%s" is still %s'):format(prefix, describe(widget), machine.name,
      widget.disabled and kind ~= "hover" and "disabled" or "covered by other widgets"))
  end
  return widget, { kind = kind, machine = machine.name, text = widget.name, nth = nth }
end

function screen.hover(machine, which)
  clock.apply((select(2, await(machine, "hover", which))))
end

function screen.click(machine, which)
  clock.apply((select(2, await(machine, "click", which))))
end

function screen.drag(machine, which, value)
  FLOAT(value, "the slider's value")
  local slider, action = await(machine, "drag", which)
  -- The slider's range is in 32-bit floats.
  action.value = string.unpack("f", string.pack("f", value))
  if slider.kind == "slider" and (action.value < slider.min or action.value > slider.max) then
    check.refuse("%s goes from %g to %g, so it can't be dragged to %g", describe(slider),
      slider.min, slider.max, value)
  end
  clock.apply(action)
end

return screen

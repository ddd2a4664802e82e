-- Writes any value on one line, for messages, the same way in every run.
local native = require "native"

local MAX_ITEMS, MAX_DEPTH, MAX_TEXT_BYTES = 12, 4, 200
local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

local function show_number(number)
  if math.type(number) == "integer" then
    return tostring(number)
  elseif number ~= number then
    return "nan"
  end
  for digits = 15, 16 do
    local text = ("%." .. digits .. "g"):format(number)
    if tonumber(text) == number then
      return text
    end
  end
  return ("%.17g"):format(number)
end

local function show_text(text)
  local valid = utf8.len(text)
  local cut = ""
  if #text > MAX_TEXT_BYTES then
    local stop = valid and utf8.offset(text, 0, MAX_TEXT_BYTES) or MAX_TEXT_BYTES
    text, cut = text:sub(1, stop - 1), "..."
  end
  local escaped = text:gsub(valid and '[%c"\\]' or '[%c"\\\128-\255]', function(byte)
    return ESCAPES[byte] or ("\\x%02x"):format(byte:byte())
  end)
  return '"' .. escaped .. '"' .. cut
end

local show

local function show_table(value, depth)
  local plain, count = {}, 0
  for key, item in next, value do
    count = count + 1
    if type(key) ~= "table" and type(key) ~= "function" then
      plain[key] = item
    end
  end
  local parts, position = {}, 1
  for i, key in ipairs(native.sorted_keys(plain)) do
    if i > MAX_ITEMS or depth == MAX_DEPTH then
      break
    end
    local label = ""
    if key == position then
      position = position + 1
    elseif type(key) == "string" and key:find("^[%a_][%w_]*$") then
      label = key .. " = "
    else
      label = "[" .. show(key) .. "] = "
    end
    parts[i] = label .. show(plain[key], depth + 1)
  end
  if count > #parts then
    parts[#parts + 1] = ("... %d more"):format(count - #parts)
  end
  return count == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

function show(value, depth)
  local kind = type(value)
  if kind == "number" then
    return show_number(value)
  elseif kind == "string" then
    return show_text(value)
  elseif kind == "function" then
    return "a function"
  elseif kind ~= "table" then
    return tostring(value)
  end
  local meta = getmetatable(value)
  if type(meta) == "table" and rawget(meta, "__tostring") then
    return tostring(value)
  end
  return show_table(value, depth or 0)
end

return show

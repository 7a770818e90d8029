-- Saves, hashes and desync hunting for any game, over parts that the game names. C turns the parts
-- into bytes and back; state/ checks what a script gives, and compares two saves.

local core = require("game.sim.core")
local diff = require("game.sim.state.diff")
local parts = require("game.sim.state.parts")

local DEFAULT_LIMIT = 1000
local HEX = "%016x"

---@class kessrel.Difference
---@field part string
---@field field? string a dotted path
---@field index? integer the slot, element or entity
---@field ours any
---@field theirs any

---@class kessrel.GameState
---@field package leaves kessrel.Leaf[]
---@field package bound any the same leaves, as C holds them
local methods = {}
local metatable = { __index = methods, __name = "game.sim.state" }

---@param self any
---@param name string
local function checkSelf(self, name)
  if getmetatable(self) ~= metatable then
    error(("%s needs a state: write s:%s()"):format(name, name), 3)
  end
end

---@param name string
---@param text any
local function checkText(name, text)
  if type(text) ~= "string" then
    error(("s:%s: text must be a string, got %s"):format(name, type(text)), 3)
  end
end

--- Raises what C refused. It leaves the words to us when a table is not plain.
---@param self kessrel.GameState
---@param name string
---@param problem string
local function fail(self, name, problem)
  if problem == "" then problem = parts.findFault(self.leaves) or "a table changed meanwhile" end
  error(("s:%s: %s"):format(name, problem), 3)
end

--- All parts as a string.
---@return string
function methods:save()
  checkSelf(self, "save")
  local text, problem = self.bound:save()
  if not text then fail(self, "save", problem) end
  return text
end

--- Puts every part back in place, or raises and changes none.
---@param text string
---@param options? {partial: boolean?} a partial restore allows parts that only one side has
function methods:restore(text, options)
  checkSelf(self, "restore")
  checkText("restore", text)
  if options ~= nil and type(options) ~= "table" then
    error("s:restore: options must be a table, got " .. type(options), 2)
  end
  for key, value in pairs(options or {}) do
    if key ~= "partial" then
      error(("s:restore: options has an unknown key %s: it takes partial"):format(key), 2)
    elseif type(value) ~= "boolean" then
      error("s:restore: partial must be true or false, got " .. type(value), 2)
    end
  end
  local done, problem = self.bound:restore(text, options and options.partial)
  if not done then fail(self, "restore", problem) end
end

--- 16 hex digits over all parts.
---@return string
function methods:hash()
  checkSelf(self, "hash")
  local hash, problem = self.bound:hash()
  if not hash then fail(self, "hash", problem) end
  return HEX:format(hash)
end

--- 16 hex digits for each part, by name.
---@return table<string, string>
function methods:hashes()
  checkSelf(self, "hashes")
  local hashes, problem = self.bound:hashes()
  if not hashes then fail(self, "hashes", problem) end
  local byName = {}
  for index, leaf in ipairs(self.leaves) do
    local hash, before = HEX:format(hashes[index]), byName[leaf.name]
    byName[leaf.name] = before and HEX:format(core.hash.of(before, hash)) or hash
  end
  return byName
end

--- How a save differs from now. `ours` is the value now, and `theirs` that in the save.
---@param text string
---@param limit? number the most differences to list; 1,000 if absent
---@return kessrel.Difference[]
function methods:diff(text, limit)
  checkSelf(self, "diff")
  checkText("diff", text)
  if limit == nil then limit = DEFAULT_LIMIT end
  if not (math.type(limit) and limit >= 0 and (limit == math.huge or limit % 1 == 0)) then
    error("s:diff: limit must be an integer from 0, or math.huge", 2)
  end
  local theirs, problem = self.bound:read(text)
  if not theirs then fail(self, "diff", problem) end
  local now, ours
  now, problem = self.bound:save()
  if now then ours, problem = self.bound:read(now) end
  if not ours then fail(self, "diff", problem) end
  return diff(self.leaves, now, ours, text, theirs, limit)
end

---@class kessrel.state
local State = {}

--- Writes a file so that a failure leaves the old one whole.
---@type fun(path: string, text: string): true?, string?
State.write = core.file.replace

---@param named table<string, any> the parts, by name
---@return kessrel.GameState
function State.new(named)
  if rawequal(named, State) then error("call State.new with a dot, not a colon", 2) end
  local leaves, problem = parts.list(named)
  local bound
  if leaves then bound, problem = core.state.bind(leaves) end
  if not bound then error("State.new: " .. problem, 2) end
  return setmetatable({ leaves = leaves, bound = bound }, metatable)
end

return State

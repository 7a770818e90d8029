-- Holds an IR to the rules of init.lua, and raises at the first that it breaks. The specs run it on
-- every function that they generate; a game never pays for it.

local ir = require("game.sim.kernel.ir")
local site = require("game.sim.kernel.ir.site")
local OPS = require("game.sim.core").kernel.ops

local FIELDS = {}
for name in ([[op id variance scope home site lo hi truth effect value input cell message saying
  inside active kept counted init next when]]):gmatch("%S+") do
  FIELDS[name] = true
end

---@param holds any
---@param node kessrel.Node
---@param rule string
local function demand(holds, node, rule)
  if holds then return end
  error(("bad IR: %s %d, from %s, %s"):format(node.op, node.id, site.name(node.site), rule), 0)
end

--- By its letter in ops.h, whether something is an operand of that kind.
---@type table<string, fun(operand: any): any>
local IS = {
  v = function(operand) return ir.isNode(operand) and not operand.truth end,
  m = function(operand) return ir.isNode(operand) and operand.truth end,
  n = function(operand) return math.type(operand) == "integer" end,
  t = function(operand) return type(operand) == "table" and operand.nodes and operand.first end,
  k = function(operand) return type(operand) == "table" and operand.first end,
}

---@param node kessrel.Node
local function checkOperands(node)
  local letters = OPS[node.op].operands
  demand((letters:find("^M") ~= nil) == (node.truth ~= nil), node, "has the wrong kind of result")
  letters = letters:gsub("^[VM]", ""):gsub("[hcu]", ""):lower()
  demand(#node == #letters, node, "has the wrong number of operands")
  for place, operand in ipairs(node) do
    local is = IS[letters:sub(place, place)]
    ---@cast operand any
    demand(is and is(operand) or not is and (operand.port or not operand.role), node,
      "has the wrong kind of operand " .. place)
    demand(node.effect or not ir.isNode(operand) or operand.variance <= node.variance, node,
      "varies less than its operand " .. place)
  end
end

---@param scope kessrel.Scope
---@param made table<kessrel.Node, true> the nodes that can be read so far
local function checkScope(scope, made)
  local function declare(node)
    for key in pairs(node) do
      demand(FIELDS[key] or math.type(key), node, "has the undeclared field " .. tostring(key))
    end
    demand(node.scope == scope, node, "is not in its scope")
    demand(node.lo <= node.hi, node, "has an empty range")
    demand((node.variance <= ir.PER_RUN) == (scope.depth == 0), node, "is in the wrong scope")
    made[node] = true
  end
  local function read(node, operand)
    demand(not operand or made[operand], node, "reads what is not made yet, or not any more")
  end
  local function handedOn(node, from)
    read(node, from)
    demand(not from or not from.truth == not node.truth, node, "mixes masks and numbers")
    demand(not from or from.variance <= node.variance, node, "varies less than what it takes")
  end

  for _, phi in ipairs(scope.phis or {}) do handedOn(phi, phi.init) end
  for _, phi in ipairs(scope.phis or {}) do declare(phi) end
  for _, node in ipairs(scope.nodes) do
    if node.op == "LOOP" then
      ---@cast node kessrel.Loop
      demand(node.inside.parent == scope and node.active.scope == node.inside, node, "is astray")
      checkScope(node.inside, made)
      for _, phi in ipairs(node.inside.phis) do handedOn(phi, phi.next) end
      for _, kept in ipairs(node.kept) do
        read(kept, kept.when)
        handedOn(kept, kept.next)
      end
      for _, inner in ipairs(node.inside.nodes) do
        made[inner] = nil
        for _, kept in ipairs((inner --[[@as kessrel.Loop]]).kept or {}) do made[kept] = nil end
      end
      for _, phi in ipairs(node.inside.phis) do made[phi] = nil end
      for _, kept in ipairs(node.kept) do declare(kept) end
    else
      demand(OPS[node.op], node, "is no operation")
      checkOperands(node)
      if node.op ~= "ALL" then ir.eachRead(node, function(operand) read(node, operand) end) end
    end
    declare(node)
  end
end

---@param program kessrel.IR
return function(program)
  local prologue = {}
  checkScope(program.prologue, prologue)
  for _, body in ipairs(program.bodies) do
    checkScope(body, setmetatable({}, { __index = prologue }))
  end
  for _, port in ipairs(program.ports) do
    for _, node in ipairs({ port.low, port.high, port.residue, port.enabled }) do
      demand(prologue[node], node, "bounds a port, and is not in the prologue")
    end
  end
end

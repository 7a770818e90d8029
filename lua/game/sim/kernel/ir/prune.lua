-- Drops the nodes that no effect and no port needs. This is the last change to the IR.

local ir = require("game.sim.kernel.ir")

---@param program kessrel.IR
return function(program)
  local needed, waiting, scopes = {}, {}, ir.scopes(program)
  local function need(node)
    if not needed[node] then needed[node], waiting[#waiting + 1] = true, node end
  end
  for _, scope in ipairs(scopes) do
    for _, node in ipairs(scope.nodes) do
      if node.effect then need(node) end
    end
  end
  for _, port in ipairs(program.ports) do
    for _, node in ipairs({ port.low, port.high, port.residue, port.enabled }) do need(node) end
  end
  need(program.ALL)
  while waiting[1] do ir.eachRead(table.remove(waiting), need) end

  local function sweep(nodes)
    local kept = {}
    for _, node in ipairs(nodes) do
      kept[#kept + 1] = needed[node] and node
      if node.kept then node.kept = sweep(node.kept) end
    end
    return kept
  end
  program.prologue.nodes = sweep(program.prologue.nodes)
  for _, scope in ipairs(scopes) do
    scope.nodes, scope.phis = sweep(scope.nodes), scope.phis and sweep(scope.phis)
  end
end

-- The IR as text. Masks are named m1, m2, ... and other values v1, v2, ..., as they appear.

local ir = require("game.sim.kernel.ir")

---@param program kessrel.IR
---@return string
return function(program)
  local lines, names, counts = {}, {}, { m = 0, v = 0 }

  local function name(operand)
    if type(operand) ~= "table" then return tostring(operand) end
    if operand.memory then
      return operand.memory.name .. (operand.scale and ("@%d*i"):format(operand.scale) or "")
    end
    if operand.number then return operand.name end
    if not operand.op then
      return ("table(%d..%d)"):format(operand.first, operand.first + operand.count - 1)
    end
    if not names[operand] then
      local letter = operand.truth and "m" or "v"
      counts[letter] = counts[letter] + 1
      names[operand] = letter .. counts[letter]
    end
    return names[operand]
  end

  local function describe(node)
    local words = { ir.hasResult(node) and name(node) .. " = " .. node.op or node.op }
    for _, operand in ipairs(node) do words[#words + 1] = name(operand) end
    words[#words + 1] = node.input and node.input.name or node.value and tostring(node.value)
      or node.cell and (node.cell == 0 and "first" or "last")
    for _, part in ipairs({ "init", "next", "when", "active" }) do
      words[#words + 1] = node[part] and part .. " " .. name(node[part])
    end
    if node.home ~= program.ALL and not (ir.LOGIC[node.op] or node.when or node.next) then
      words[#words + 1] = "where " .. name(node.home)
    end
    words[#words + 1] = node.message and ("%q"):format(node.message)
    return table.concat(words, " ")
  end

  local function list(nodes, indent)
    for _, node in ipairs(nodes) do
      lines[#lines + 1] = indent .. describe(node)
      if node.inside then
        list(node.inside.phis, indent .. "  ")
        list(node.inside.nodes, indent .. "  ")
        list(node.kept, indent)
      end
    end
  end

  lines[1] = "prologue"
  list(program.prologue.nodes, "  ")
  for place, body in ipairs(program.bodies) do
    lines[#lines + 1] = place == 1 and "body" or "fallback"
    list(body.nodes, "  ")
  end
  lines[#lines + 1] = "ports"
  for _, port in ipairs(program.ports) do
    lines[#lines + 1] = ("  %s %s at %d*i + %s..%s"):format(port.access.role,
      port.access.memory.name, port.scale, name(port.low), name(port.high))
  end
  return table.concat(lines, "\n") .. "\n"
end

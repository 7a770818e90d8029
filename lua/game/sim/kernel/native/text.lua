-- Turns the lines of a C function into its text. It leaves out those that nothing reads, and writes
-- the rest once for each of the vectors that the function takes together: a step for every vector
-- before the next step, so that the CPU overlaps their chains.

local text = {}

--- In a line's text, a variable is `t` and a number, `i` is the vector's first index, and `lane` is
--- that index's place in its block. In a shared line, <<x>> is the union of every vector's x.
---@class kessrel.native.Line
---@field text string
---@field name? string the line is needed only if this variable is
---@field shared? boolean it is written once, for all the vectors
---@field inner? kessrel.native.Line[] the block that it opens
---@field closing? string

---@param lines kessrel.native.Line[]
---@param visit fun(line: kessrel.native.Line)
local function each(lines, visit)
  for _, line in ipairs(lines) do
    visit(line)
    if line.inner then each(line.inner, visit) end
  end
end

--- The variables that are read, and those that all the vectors share.
---@param parts kessrel.native.Line[][]
---@return table<string, true>, table<string, true>
local function survey(parts)
  local byName, due, needed, shared = {}, {}, {}, {}
  for _, lines in ipairs(parts) do
    each(lines, function(line)
      local name = line.name
      if name and not byName[name] then byName[name], shared[name] = {}, line.shared end
      table.insert(name and byName[name] or due, line)
    end)
  end
  for _, line in ipairs(due) do
    for name in (line.text .. (line.closing or "")):gmatch("%f[%w_]t%d+") do
      if not needed[name] then table.move(byName[name], 1, #byName[name], #due + 1, due) end
      needed[name] = true
    end
  end
  return needed, shared
end

---@param parts kessrel.native.Line[][]
---@param vectors integer
---@return string[] a text for each part
function text.of(parts, vectors)
  local needed, shared = survey(parts)

  local function forVector(source, k)
    if k == 0 then return source end
    return (source:gsub("[%w_]+", function(word)
      if word == "i" or word == "lane" then return ("(%s + %d * WIDTH)"):format(word, k) end
      return word:find("^t%d+$") and not shared[word] and word .. "_" .. k or nil
    end))
  end

  local function forAll(source)
    return (source:gsub("<<([%w_]+)>>", function(name)
      local names = {}
      for k = 0, vectors - 1 do names[k + 1] = forVector(name, k) end
      return table.concat(names, " | ")
    end))
  end

  local function write(out, lines, indent, only)
    for _, line in ipairs(lines) do
      local last = only or line.shared and 0 or vectors - 1
      for k = only or 0, line.name and not needed[line.name] and -1 or last do
        out[#out + 1] = indent .. forVector(forAll(line.text), k) .. "\n"
        if line.inner then
          write(out, line.inner, indent .. "  ", only or not line.shared and k or nil)
          out[#out + 1] = indent .. forVector(line.closing, k) .. "\n"
        end
      end
    end
    return out
  end

  local texts = {}
  for place, lines in ipairs(parts) do texts[place] = table.concat(write({}, lines, "  ")) end
  return texts
end

return text

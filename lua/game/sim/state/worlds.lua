-- Lists how two saves of one world differ, by entity and component. docs/world.md has the format,
-- and C has checked both.

local Comparison = require("game.sim.state.comparison")
local core = require("game.sim.core")
local parts = require("game.sim.state.parts")

local read, sizeOf = Comparison.read, Comparison.sizeOf

--- One archetype of a save.
---@class kessrel.Section
---@field ids string of its columns, packed
---@field name string
---@field rows integer
---@field entities integer where they start
---@field columns table<integer, {presence: integer?, [integer]: integer}> where each array starts

---@param text string
---@param body kessrel.Body
---@param components table
---@return kessrel.Section[], kessrel.Body vacant, integer components
local function parse(text, body, components)
  local count, _, vacant, archetypes, at = ("<I4I4I4I4"):unpack(text, body.at)
  for _ = 1, count do at = select(2, ("z"):unpack(text, at)) end
  local sections = {}
  for index = 1, archetypes do
    local rows, columns, idsAt = ("<I4I4"):unpack(text, at)
    local entities, names = idsAt + columns * 4, {}
    local section =
      { ids = text:sub(idsAt, entities - 1), rows = rows, entities = entities, columns = {} }
    at = entities + rows * 8
    for place = 1, columns do
      local id, column = read(text, idsAt + place * 4 - 4, "u32"), {}
      for k, field in ipairs(components[id]) do
        column[k], at = at, at + rows * sizeOf(field.type)
      end
      if components[id].accessory then column.presence, at = at, at + rows end
      section.columns[id], names[place] = column, components[id].name
    end
    section.name, sections[index] = "{" .. table.concat(names, ", ") .. "}", section
  end
  return sections, { at = at, size = vacant * 8 }, count
end

---@param component {name: string}
---@param field {name: string?}
---@return string
local function pathOf(component, field)
  return field.name and component.name .. "." .. field.name or component.name
end

--- Two sections with the same columns and the same entities, in the same rows.
---@param c kessrel.Comparison
---@param ours kessrel.Section
---@param theirs kessrel.Section
---@param components table
local function compareColumns(c, ours, theirs, components)
  local function entity(row) return read(c.ours, ours.entities + row * 8, "i64") end
  for _, id in ipairs(parts.sortedKeys(ours.columns)) do
    local component, a, b = components[id], ours.columns[id], theirs.columns[id]
    if component.accessory then
      for row, x, y in c:differing(a.presence or 0, b.presence or 0, ours.rows, "u8") do
        if x == 0 or y == 0 then x, y = x ~= 0, y ~= 0 end
        c:note(component.name, entity(row), x, y)
      end
    end
    for k, field in ipairs(component) do
      for row, x, y in c:differing(a[k], b[k], ours.rows, field.type) do
        c:note(pathOf(component, field), entity(row), x, y)
      end
    end
  end
end

--- The entities of some sections in order, and each one's section and row.
---@param text string
---@param sections kessrel.Section[]
---@return integer[], table<integer, kessrel.Section>, table<integer, integer>
local function locate(text, sections)
  local entities, sectionOf, rowOf = {}, {}, {}
  for _, section in ipairs(sections) do
    for row = 0, section.rows - 1 do
      local e = ("<i8"):unpack(text, section.entities + row * 8)
      entities[#entities + 1], sectionOf[e], rowOf[e] = e, section, row
    end
  end
  return entities, sectionOf, rowOf
end

---@param text string
---@param column? {presence: integer?}
---@param row integer
---@return boolean
local function has(text, column, row)
  return column ~= nil and not (column.presence and text:byte(column.presence + row) == 0)
end

--- Sections whose entities have to be found on the other side one by one.
---@param c kessrel.Comparison
---@param ours kessrel.Section[]
---@param theirs kessrel.Section[]
---@param components table
---@return [integer, integer, integer]? moved an entity whose row differs, and its two rows
local function compareEntities(c, ours, theirs, components)
  local ourEntities, ourSections, ourRows = locate(c.ours, ours)
  local theirEntities, theirSections, theirRows = locate(c.theirs, theirs)
  local moved, lastOurs, lastTheirs, ids
  for _, e in ipairs(ourEntities) do
    if c:full() then return end
    local a, b, i, j = ourSections[e], theirSections[e], ourRows[e], theirRows[e]
    if b and (a ~= lastOurs or b ~= lastTheirs) then
      local either = {}
      for id in pairs(a.columns) do either[id] = true end
      for id in pairs(b.columns) do either[id] = true end
      lastOurs, lastTheirs, ids = a, b, parts.sortedKeys(either)
    end
    if not b then c:note("alive", e, true, false) end
    if b and i ~= j then moved = moved or { e, i, j } end
    for place = 1, b and #ids or 0 do
      local component, x, y = components[ids[place]], a.columns[ids[place]], b.columns[ids[place]]
      local weHave, theyHave = has(c.ours, x, i), has(c.theirs, y, j)
      if weHave ~= theyHave then c:note(component.name, e, weHave, theyHave) end
      for k = 1, x and y and #component or 0 do
        local field = component[k]
        local size = sizeOf(field.type)
        local p, q = x[k] + i * size, y[k] + j * size
        if not c:same(p, q, size) then
          c:note(pathOf(component, field), e, read(c.ours, p, field.type),
            read(c.theirs, q, field.type))
        end
      end
    end
  end
  for _, e in ipairs(theirEntities) do
    if not ourSections[e] then c:note("alive", e, false, true) end
  end
  return moved
end

---@param sections kessrel.Section[]
---@return string
local function namesOf(sections)
  local names = {}
  for index, section in ipairs(sections) do names[index] = section.name end
  return table.concat(names, " ")
end

---@param c kessrel.Comparison
---@param ourBody kessrel.Body
---@param theirBody kessrel.Body
return function(c, ourBody, theirBody)
  local components, before = core.state.components(c.leaf.object), #c.found
  local ours, ourVacant, ourCount = parse(c.ours, ourBody, components)
  local theirs, theirVacant, theirCount = parse(c.theirs, theirBody, components)

  local unmatched, ourRest, theirRest = {}, {}, {}
  for _, b in ipairs(theirs) do unmatched[b.ids] = b end
  for _, a in ipairs(ours) do
    local b = unmatched[a.ids]
    if b and a.rows == b.rows and c:same(a.entities, b.entities, a.rows * 8) then
      unmatched[a.ids] = nil
      compareColumns(c, a, b, components)
    else
      ourRest[#ourRest + 1] = a
    end
  end
  for _, b in ipairs(theirs) do theirRest[#theirRest + 1] = unmatched[b.ids] end
  local moved = not c:full() and compareEntities(c, ourRest, theirRest, components)
  if #c.found > before then return end

  -- The entities are alike, so the worlds differ in what decides their future.
  if moved then c:note("row", table.unpack(moved)) end
  if ourCount ~= theirCount then c:note("components", nil, ourCount, theirCount) end
  c:arrays("vacant", ourVacant, theirVacant, "i64")
  if #c.found == before then c:note("archetypes", nil, namesOf(ourRest), namesOf(theirRest)) end
end

-- A scenario's terrain, as data.
local Battle = require("game.sim.battle")
local battles = require("spec.support.battles")
local raises = require("spec.support.helpers").raises

local function paint(terrain, width, depth, scale)
  return Battle.new({ units = battles.table(1, 0, 0, 0), scale = scale, scenario = {
    field = { width = width or 16, depth = depth or 12 }, terrain = terrain, armies = {},
  } })
end

-- The costs as rows of text, with the north first.
local function drawn(battle)
  local map, rows = battle.map, {}
  for row = map.depth - 1, 0, -1 do
    local line = {}
    for column = 1, map.width do line[column] = map.cost[row * map.width + column - 1] end
    rows[#rows + 1] = table.concat(line):gsub("[01]", { ["0"] = "#", ["1"] = "." })
  end
  return table.concat(rows, " ")
end

describe("terrain", function()
  it("is absent from a scenario that has none, with its parts of the save", function()
    local battle = paint(nil)
    assert.same({}, { battle.map, battle.scenario.terrain, battle:hashes().map, battle:gates()[1] })
  end)

  it("paints each shape, no thinner than a cell, and cut off at the field's edge", function()
    for expected, wall in pairs({
      ["........ ........ ....###. ....###. ........ ........"] = { x = 3, width = 6, depth = 4 },
      ["........ ........ ........ ######## ........ ........"] = { width = 99, depth = 0.1 },
      ["........ ...##... ..####.. ..####.. ...##... ........"] = { radius = 4 },
      ["........ ..####.. ..#..#.. ..#..#.. ..####.. ........"] = { radius = 3.6, thickness = 1 },
      [".....#.. ....#... ...#.... ..#..... .#...... #......."] =
        { x = -7, z = -5, x2 = 5, z2 = 7 },
      ["........ ........ ....#... ........ ........ ........"] = { x = 1, z = 1, x2 = 1, z2 = 1 },
      ["........ ........ ........ ........ ........ ........"] = { x = 50, radius = 4 },
    }) do
      assert.equal(expected, drawn(paint({ walls = { wall } })))
    end
  end)

  it("stretches rows of text over the field, under the shapes", function()
    local battle = paint({
      rows = { "#A~.", "..~#" }, gates = { { letter = "A", opens = 0 } },
      slow = { { z = -5, width = 99, depth = 2, cost = 7 } },
    })
    assert.equal("####33.. ####33.. ####33.. ....33## ....33## 777777##", drawn(battle))
    assert.equal("##..33.. ##..33.. ##..33.. ....33## ....33## 777777##",
      drawn(battles.run(battle, 1)))
  end)

  it("adds hills to the heights of the text", function()
    local map = paint({
      heights = { "04" }, rise = 0.5,
      hills = { { x = 21, z = 1, radius = 10, top = 2, height = 6 } },
    }, 80, 40).map
    for x, height in pairs({ [-31] = 0, [-9] = 0.55, [21] = 8, [23] = 8, [27] = 5, [31] = 2 }) do
      assert.near(height, map:heightAt(x, 1), 1e-6)
    end
  end)

  it("is on each copy of a scaled field, with gates of its own", function()
    local battle = paint({ rows = { "A...", "...#" }, gates = { { letter = "A" } }, cellSize = 5 },
      20, 10, 4)
    assert.equal("#...#... ...#...# #...#... ...#...#", drawn(battle))
    assert.same({ 4, { 28 } }, { #battle:gates(), battle:gates()[4].cells })
  end)

  it("covers a field that is no whole number of cells", function()
    local battle = paint({ walls = { { width = 17, depth = 3 } }, cellSize = 3 }, 17, 10.5)
    assert.equal("...... ...... ###### ......", drawn(battle))
  end)

  it("is refused with the key and the rule", function()
    local many = {}
    for index = 1, 100 do many[index] = { radius = 1000 } end
    for text, terrain in pairs({
      ["terrain must be a table"] = false,
      ["terrain.wall is an unknown key"] = { wall = {} },
      ["terrain.cellSize must be a number from 1 to 100"] = { cellSize = 0 / 0 },
      ["terrain.walls[1].depth must be a number"] = { walls = { { width = 3 } } },
      ["terrain.walls[1].width is an unknown key"] = { walls = { { radius = 1, width = 3 } } },
      ["terrain.walls[1].z2 must be a number"] = { walls = { { x = 0, z = 0, x2 = 1 } } },
      ["terrain.slow[1].cost must be an integer from 1"] = { slow = { { radius = 1, cost = 0 } } },
      ["terrain.hills[1].top must be below its radius"] =
        { hills = { { radius = 2, top = 2, height = 1 } } },
      ['terrain.gates[1].side must be one of "army"'] = { gates = { { radius = 1, side = "x" } } },
      ["terrain.gates[1].letter must be a letter of terrain.rows"] =
        { rows = { "." }, gates = { { letter = "%" } } },
      ["terrain.gates[2].letter must be a letter of terrain.rows that no other gate has"] =
        { rows = { "A" }, gates = { { letter = "A" }, { letter = "A" } } },
      ['character 2 of terrain.rows[1] must be ".", "#", "~" or the letter of a gate'] =
        { rows = { ".█" } },
      ["character 1 of terrain.heights[2] must be a digit"] = { heights = { "1", "x" } },
      ["terrain.rows[2]'s length must be the first row's, 2, got 1"] = { rows = { "..", "." } },
      ["terrain.rows must have a row that is not empty"] = { rows = {} },
      ["terrain.rows has more characters than the field has cells"] =
        { rows = { ("."):rep(1501) } },
      ["the terrain has 3000 by 3000 cells"] = { cellSize = 1 },
      ["the cells in the boxes round the terrain's shapes must be at most"] = { walls = many },
    }) do
      raises(text, paint, terrain, 3000, 3000)
    end
  end)
end)

describe("castle", function()
  it("has its regiments on a hill, in a wall that only its two gates open", function()
    local battle = battles.run(Battle.new({ scenario = "castle" }), 1)
    local map, regiments, pack = battle.map, battle:regiments(), battle:groups()[31]
    local function reached()
      local flow, count = map:flow(), 0
      flow:solve({ map:cell(pack.x, pack.z) })
      for _, regiment in ipairs(regiments) do
        assert.is_true(battle.unit.y[regiment.first] > 5)
        count = count + (flow:distance(regiment.x, regiment.z) < math.huge and 1 or 0)
      end
      return count
    end
    assert.same({ 30, 2, 0 }, { #regiments, #battle:gates(), reached() })
    for _, cell in ipairs(battle:gates()[2].cells) do map.cost[cell] = 1 end
    assert.equal(30, reached())
  end)
end)

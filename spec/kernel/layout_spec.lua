local layout = require("game.sim.kernel.layout")
local vm = require("game.sim.core").kernel

describe("a program's layout", function()
  it("gives each record the size that C gives it", function()
    for name, record in pairs(vm.records) do
      assert.equal(record.size, string.packsize(layout.formats[name]), name)
    end
  end)

  it("reads back what it wrote, and C accepts it", function()
    local function instruction(op, ...)
      return layout.pack("instruction", { op = vm.ops[op].code, operand = { ... } })
    end
    local text = layout.join({ body = 2, fallback = 3, registers = 1, masks = 1, memories = 1 }, {
      cells = { layout.cell(0), layout.cell(-7), layout.cell(2.0) },
      tables = { layout.pack("table", { first = -3, cell = 1, count = 2 }) },
      accesses = { layout.pack("access", { scale = -4, role = vm.roles.add }) },
      instructions = { instruction("CELL", 0, 2), instruction("END"), instruction("END") },
    })
    assert.equal("userdata", type(vm.load(text, "", {}, {})))

    local header, sections = layout.split(text)
    assert.same({ 3, 1, 1, 3, 2 },
      { header.cells, header.tables, header.accesses, header.instructions, header.body })
    assert.same({ 0, -7, 1 << 62 }, sections.cells)
    assert.same({ { first = -3, cell = 1, count = 2 } }, sections.tables)
    assert.equal(-4, sections.accesses[1].scale)
    assert.equal(vm.roles.add, sections.accesses[1].role)
    assert.same({ op = vm.ops.CELL.code, operand = { 0, 2, 0, 0, 0, 0, 0 } },
      sections.instructions[1])
  end)
end)

local buffer = require("game.sim.buffer")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local function elements(v)
  local list = {}
  for index, value in pairs(v) do list[index + 1] = value end
  return list
end

describe("view", function()
  it("starts zeroed and counts from 0", function()
    local v = view.new("i32", 3)
    v[2] = 7
    assert.equal(3, #v)
    assert.same({ 0, 0, 7 }, elements(v))
    assert.same({}, elements(view.new("f64", 0)))
  end)

  it("converts as the buffer does", function()
    local b = buffer.create(8)
    for _, name in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64" }) do
      local other = buffer.create(8)
      local v = view.of(other, name, 0, 8, 1)
      for _, value in ipairs({ -1, 70000.9, -3.7, 0 / 0, 1e300, math.maxinteger, 0.1 }) do
        buffer.fill(b, 0, 0)
        buffer["write" .. name](b, 0, value)
        v[0] = value
        assert.equal(buffer.tostring(b), buffer.tostring(other))
        assert.equal(tostring(buffer["read" .. name](b, 0)), tostring(v[0]))
      end
    end
  end)

  it("tells a script that takes it for a sequence, or for an object, what to write", function()
    local v = view.new("u8", 2)
    for _, mistake in ipairs({
      function() for _ in ipairs(v) do v[0] = 1 end end,
      function() v[0] = table.unpack(v) end,
    }) do
      assert.matches("^spec/view_spec.lua:%d+: view index 2", raises("use pairs", mistake))
    end
    local message = raises("out of bounds", function() return v[2] end)
    assert.matches("^spec/view_spec.lua:%d+: .* from 0$", message)
    raises("write view.fill(v, x)", function() v:fill(1) end)
  end)

  it("keeps all 64 bits of an i64", function()
    local v = view.new("i64", 2)
    v[0], v[1] = math.maxinteger, -2 ^ 63
    assert.same({ math.maxinteger, math.mininteger }, elements(v))
  end)

  it("takes an integer index, or a float with an integer's value", function()
    local v = view.new("u8", 4)
    v[3.0] = 9
    assert.equal(9, v[3])
    for _, index in ipairs({ 0.5, 0 / 0, math.huge, "1", true }) do
      raises("view index must be an integer", function() return v[index] end)
      raises("view index must be an integer", function() v[index] = 1 end)
    end
    for _, index in ipairs({ -1, 4, math.mininteger, 1 << 32 }) do
      raises("out of bounds", function() return v[index] end)
      raises("out of bounds", function() v[index] = 1 end)
    end
    raises("value must be a number", function() v[0] = "1" end)
    assert.same({ 0, 0, 0, 9 }, elements(v))
  end)

  it("is a strided window on a buffer", function()
    local b = buffer.fromstring("a1b2c3")
    local v = view.of(b, "u8", 1, 2, 3)
    view.fill(v, ("."):byte())
    assert.equal("a.b.c.", buffer.tostring(b))
    view.fill(v, 0)
    assert.equal("a\0b\0c\0", buffer.tostring(b))
  end)

  it("refuses a window that does not fit", function()
    local b = buffer.create(16)
    raises("out of bounds", view.of, b, "f32", 1, 4, 4)
    raises("out of bounds", view.of, b, "f32", 0, 1 << 30, 1 << 30)
    raises("offset must be", view.of, b, "f32", -4, 4, 1)
    raises("stride must be", view.of, b, "f32", 0, 3, 1)
    raises("count must be", view.of, b, "f32", 0, 4, math.maxinteger)
    raises("type must be one of", view.of, b, "f16", 0, 4, 1)
    raises("b must be a buffer", view.of, view.new("u8", 16), "f32", 0, 4, 1)
    raises("count must be", view.new, "f64", (1 << 27) + 1)
  end)

  it("keeps its memory alive", function()
    local weak = setmetatable({ buffer.fromstring("*") }, { __mode = "v" })
    local v = view.of(weak[1], "u8", 0, 1, 1)
    collectgarbage()
    assert.is_not_nil(weak[1])
    assert.equal(42, v[0])
  end)

  it("copies between types, and only between equal lengths", function()
    local from, to = view.new("f64", 3), view.new("u8", 3)
    from[0], from[1], from[2] = 1.9, -1, 0 / 0
    view.copy(to, from)
    assert.same({ 1, 255, 0 }, elements(to))
    raises("from must have the 3 elements of to", view.copy, to, view.new("u8", 4))
    raises("to must be a view", view.copy, io.stdout, from)
  end)

  it("starts with the value that it is given", function()
    assert.same({ -1, -1 }, elements(view.new("i16", 2, -1)))
    assert.equal(-math.huge, 1 / view.new("f32", 1, -0.0)[0])
    raises("value must be a number", view.new, "u8", 2, "1")
  end)

  it("fills a range, to the end by default", function()
    local b = buffer.fromstring("a1b2c3d4")
    local v = view.of(b, "u8", 1, 2, 4)
    view.fill(v, 46, 1, 2)
    assert.equal("a1b.c.d4", buffer.tostring(b))
    view.fill(v, 45, 3)
    view.fill(v, 43, nil, 1)
    view.fill(v, 0, 4)
    raises("first must be an integer from 0 to 4", view.fill, v, 0, 5)
    raises("first must be", view.fill, v, 0, -1, 1)
    raises("count must be an integer from 0 to 3", view.fill, v, 0, 1, 4)
    raises("count must be", view.fill, v, 0, 1, math.maxinteger)
    assert.equal("a+b.c.d-", buffer.tostring(b))
  end)

  it("copies a range, to the end of its source by default", function()
    local function copied(...)
      local to = buffer.fromstring("......")
      local from = view.of(buffer.fromstring("abc"), "u8", 0, 1, 3)
      view.copy(view.of(to, "u8", 0, 1, 6), from, ...)
      return buffer.tostring(to)
    end
    assert.equal("abc...", copied(0))
    assert.equal("...abc", copied(3))
    assert.equal("....bc", copied(4, 1))
    assert.equal("..b...", copied(2, 1, 1))
    assert.equal("ab....", copied(nil, nil, 2))
    assert.equal("......", copied(6, 3))
    raises("to has room for 2 elements from toFirst, and the count is 3", copied, 4)
    raises("toFirst must be an integer from 0 to 6", copied, 7, 0, 0)
    raises("fromFirst must be an integer from 0 to 3", copied, 0, -1)
    raises("count must be an integer from 0 to 2", copied, 0, 1, 3)
  end)

  it("copies a range within one view, in either direction", function()
    local b = buffer.fromstring("abcdef")
    local v = view.of(b, "u8", 0, 1, 6)
    view.copy(v, v, 1, 0, 4)
    assert.equal("aabcdf", buffer.tostring(b))
    view.copy(v, v, 0, 2)
    assert.equal("bcdfdf", buffer.tostring(b))
  end)

  it("copies between overlapping views as if all were read first", function()
    local b = buffer.fromstring("abcdef")
    view.copy(view.of(b, "u8", 1, 2, 3), view.of(b, "u8", 0, 1, 3))
    assert.equal("aacbec", buffer.tostring(b))
  end)
end)

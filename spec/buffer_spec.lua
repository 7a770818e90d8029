local buffer = require("game.sim.buffer")
local raises = require("spec.support.helpers").raises

local BOUNDS = "buffer access out of bounds"
local FORMATS = {
  i8 = "<i1", u8 = "<I1", i16 = "<i2", u16 = "<I2", i32 = "<i4", u32 = "<I4",
  f32 = "<f", f64 = "<d",
}

describe("buffer", function()
  it("starts zeroed, has a fixed size and sets no global", function()
    local b = buffer.create(5)
    assert.equal(5, buffer.len(b))
    assert.equal("\0\0\0\0\0", buffer.tostring(b))
    assert.equal("", buffer.tostring(buffer.create(0)))
    assert.is_nil(rawget(_G, "buffer"))
  end)

  it("refuses a size below 0 or above 1 GiB", function()
    for _, size in ipairs({ -1, 2 ^ 30 + 1, math.maxinteger, 1e300, 0 / 0, {} }) do
      raises("size must be", buffer.create, size)
    end
  end)

  for name, format in pairs(FORMATS) do
    local read, write, size = buffer["read" .. name], buffer["write" .. name], format:packsize()

    it("stores " .. name .. " little-endian at any alignment", function()
      local b = buffer.create(size + 3)
      write(b, 3, 101)
      assert.equal("\0\0\0" .. format:pack(101), buffer.tostring(b))
      assert.equal(101, read(b, 3))
      assert.equal(name:find("f") and "float" or "integer", math.type(read(b, 3)))
    end)

    it("keeps " .. name .. " inside the buffer", function()
      local b = buffer.create(size + 3)
      for _, offset in ipairs({ -1, 4, 2 ^ 32, math.maxinteger, math.mininteger, 1e300, 0 / 0 }) do
        raises(BOUNDS, read, b, offset)
        raises(BOUNDS, write, b, offset, 1)
      end
      raises("value must be a number", write, b, 0, {})
      assert.equal(("\0"):rep(size + 3), buffer.tostring(b))
    end)
  end

  it("truncates offsets and integer values toward zero", function()
    local b = buffer.create(4)
    buffer.writei8(b, 1.9, -2.9)
    buffer.writei8(b, -0.9, 2.9)
    assert.equal("\2\254\0\0", buffer.tostring(b))
  end)

  it("wraps integers, and writes 0 for what no integer holds", function()
    local b = buffer.create(4)
    for _, case in ipairs({
      { -1, 0xffffffff }, { 2 ^ 32 + 5, 5 }, { (1 << 62) + 7, 7 }, { 2 ^ 53 + 2, 2 },
      { 0 / 0, 0 }, { math.huge, 0 }, { -math.huge, 0 }, { 2 ^ 63, 0 }, { -1e300, 0 },
    }) do
      buffer.writeu32(b, 0, 99)
      buffer.writeu32(b, 0, case[1])
      assert.equal(case[2], buffer.readu32(b, 0))
    end
  end)

  it("stores one NaN", function()
    local b = buffer.create(12)
    for _, bits in ipairs({ 0x7ff8000000000000, 0xfff8000000000000, 0x7ff4000000001234 }) do
      local nan = ("<d"):unpack(("<i8"):pack(bits))
      buffer.writef32(b, 0, nan)
      buffer.writef64(b, 4, nan)
      assert.equal(("<I4i8"):pack(0x7fc00000, 0x7ff8000000000000), buffer.tostring(b))
    end
  end)

  it("copies with Luau's defaults, overlapping or not", function()
    local b = buffer.fromstring("abcdefgh")
    buffer.copy(b, 2, b, 0, 5)
    assert.equal("ababcdeh", buffer.tostring(b))
    buffer.copy(b, 0, buffer.fromstring("XY"))
    buffer.copy(b, 6, buffer.fromstring("1234"), 2)
    assert.equal("XYabcd34", buffer.tostring(b))
    raises(BOUNDS, buffer.copy, b, 1, b)
    raises(BOUNDS, buffer.copy, b, 0, b, 9)
    raises(BOUNDS, buffer.copy, b, 0, b, 0, -1)
    raises(BOUNDS, buffer.copy, b, 1, b, 1, math.maxinteger)
    assert.equal("XYabcd34", buffer.tostring(b))
  end)

  it("fills to the end unless it is given a count", function()
    local b = buffer.create(5)
    buffer.fill(b, 1, 256 + 65)
    buffer.fill(b, 2, 66, 2)
    assert.equal("\0ABBA", buffer.tostring(b))
    raises(BOUNDS .. ": offset 6 and a count of 0 bytes", buffer.fill, b, 6, 0)
    raises(BOUNDS, buffer.fill, b, math.mininteger, 0)
    raises(BOUNDS, buffer.fill, b, 2, 0, 4)
  end)

  it("reads and writes strings", function()
    local b = buffer.create(6)
    buffer.writestring(b, 0, "a\0c")
    buffer.writestring(b, 3, "defgh", 2)
    assert.equal("\0cde", buffer.readstring(b, 1, 4))
    raises("count must be at most the string's length", buffer.writestring, b, 0, "ab", 3)
    raises(BOUNDS, buffer.writestring, b, 5, "ab")
    raises(BOUNDS, buffer.readstring, b, 0, -1)
    raises(BOUNDS, buffer.readstring, b, 3, 4)
  end)

  it("reads and writes bits, the lowest first", function()
    local b = buffer.fromstring("\255\0\0\0\255")
    buffer.writebits(b, 4, 32, 0x12345678)
    assert.equal("\x8f\x67\x45\x23\xf1", buffer.tostring(b))
    assert.equal(0x12345678, buffer.readbits(b, 4, 32))
    buffer.writebits(b, 0, 3, -6)
    assert.equal(0xa, buffer.readbits(b, 0, 4))
    assert.equal(0, buffer.readbits(b, 40, 0))
    raises(BOUNDS, buffer.readbits, b, 9, 32)
    raises(BOUNDS, buffer.writebits, b, -1, 1, 0)
    raises("bitCount must be from 0 to 32", buffer.readbits, b, 0, 33)
  end)

  it("gives an address that never moves, and takes no light userdata", function()
    local b = buffer.create(64)
    local address = buffer.address(b)
    collectgarbage()
    assert.equal(address, buffer.address(b))
    assert.are_not.equal(address, buffer.address(buffer.create(64)))
    raises("b must be a buffer, got light userdata", buffer.readu8, address, 0)
  end)

  it("refuses a foreign userdata, even one that wears its metatable", function()
    local file <close> = io.tmpfile()
    local own = getmetatable(file)
    raises("b must be a buffer, got FILE*", buffer.writeu8, file, 0, 1)
    debug.setmetatable(file, debug.getmetatable(buffer.create(1)))
    local ok = pcall(buffer.writeu8, file, 0, 1)
    debug.setmetatable(file, own)
    assert.is_false(ok)
    raises("b must be a buffer", buffer.len, ("x"):rep(200))
  end)

  it("counts its bytes as Lua's memory", function()
    collectgarbage()
    local before = collectgarbage("count")
    local b = buffer.create(1 << 22)
    assert.is_true(collectgarbage("count") - before >= buffer.len(b) / 1024 - 64)
  end)
end)

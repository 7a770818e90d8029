local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local function held(b) return buffer.tostring(b:download()) end

describe("a GPU buffer #gl", function()
  it("starts zeroed, and is zeroed again by clear", function()
    local b <close> = gpu.buffer(nil, 7)
    assert.equal(("\0"):rep(7), held(b))
    b:upload("abcdefg")
    b:clear()
    assert.equal(("\0"):rep(7), held(b))
  end)

  it("is found again by its name, until it is closed", function()
    local b = gpu.buffer("spec.named", 48, 12)
    assert.same({ 48, 12 }, { b.size, b.stride })
    assert.equal(b, gpu.buffer("spec.named"))
    assert.equal(b, gpu.buffer("spec.named", 48))
    raises("is a live buffer with size 48 and stride 12", gpu.buffer, "spec.named", 64)
    raises("is a live buffer with size 48 and stride 12", gpu.buffer, "spec.named", 48, 16)
    b:close()
    raises('no live buffer is named "spec.named"', gpu.buffer, "spec.named")
    local other <close> = gpu.buffer("spec.named", 64)
    assert.equal(64, other.size)
  end)

  it("takes a string or a buffer at an offset, and gives back from one", function()
    local b <close> = gpu.buffer(nil, 8)
    b:upload("abc", 1)
    b:upload(buffer.fromstring("yz"), 6)
    b:upload("", 8)
    assert.equal("\0abc\0\0yz", held(b))
    assert.equal("\0yz", buffer.tostring(b:download(nil, 5)))
    assert.equal("bc", buffer.tostring(b:download(buffer.create(2), 2)))
  end)

  it("packs a strided view on the way up, and leaves its gaps alone on the way down", function()
    local memory, b <close> = buffer.fromstring("ab..cd..ef.."), gpu.buffer(nil, 6)
    local strided = view.of(memory, "u16", 0, 4, 3)
    b:upload(strided)
    assert.equal("abcdef", held(b))
    b:upload("UVWXYZ")
    assert.equal(strided, b:download(strided))
    assert.equal("UV..WX..YZ..", buffer.tostring(memory))
  end)

  it("refuses what does not fit, or is not memory, and changes nothing", function()
    local b <close> = gpu.buffer(nil, 4)
    b:upload("keep")
    raises("from has 5 bytes, and the GPU buffer has 4 from offset 0", b.upload, b, "12345")
    raises("from has 4 bytes, and the GPU buffer has 3", b.upload, b, view.new("f32", 1), 1)
    raises("to has 8 bytes", b.download, b, view.new("f64", 1))
    for _, offset in ipairs({ -1, 5, 0.5, 0 / 0, math.maxinteger, "0" }) do
      raises("offset must be an integer from 0 to 4", b.upload, b, "", offset)
    end
    for _, from in ipairs({ 1, {}, io.stdout, buffer.address(buffer.create(1)), b }) do
      raises("from must be a buffer, a view or a string", b.upload, b, from)
    end
    raises("to must be a buffer or a view", b.download, b, "text")
    raises("read-only", b.download, b, require("game.sim.units").scatter(4, 0).x)
    raises("must be a GPU buffer", b.upload, io.stdout, "x")
    raises("binding must be an integer from 0 to", b.bind, b, -1)
    assert.equal("keep", held(b))
  end)

  it("refuses a bad name, size or stride", function()
    raises("name must be nil or a string that is not empty, got 5", gpu.buffer, 5, 4)
    for _, size in ipairs({ 0, -4, 1.5, (1 << 30) + 1, "4", 0 / 0 }) do
      raises("size must be an integer from 1 to 1073741824", gpu.buffer, nil, size)
    end
    raises("stride must be an integer from 1 to 4", gpu.buffer, nil, 4, 8)
  end)

  it("says so when it is used after close, which is safe to repeat", function()
    local b = gpu.buffer(nil, 4)
    b:close()
    b:close()
    assert.same({ 0, false }, { b.id, b:valid() })
    for _, method in ipairs({ "upload", "download", "clear", "bind" }) do
      raises("the GPU buffer is closed", b[method], b)
    end
  end)

  it("counts for the collector, so dropped ones do not pile up", function()
    local alive = setmetatable({}, { __mode = "k" })
    collectgarbage()
    -- Each is as large as all of Lua's heap. They also outweigh the pause that the collector takes
    -- after it has freed much, as it may just have done.
    local size = math.max(math.ceil(collectgarbage("count")) * 1024, 16 << 20)
    for _ = 1, 16 do alive[gpu.buffer(nil, math.min(size, 1 << 26))] = true end
    local count = 0
    for _ in pairs(alive) do count = count + 1 end
    assert.is_true(count <= 8, count .. " of 16 are still there")
  end)
end)

describe("a canvas #gl", function()
  it("is cleared to the background, with smooth edges or without", function()
    for _, smooth in ipairs({ false, true }) do
      local canvas <close> = gpu.canvas(3, 2, smooth)
      canvas:render(function() end, { 1, 0, 0.2 })
      assert.equal(("\255\0\51\255"):rep(6), buffer.tostring(canvas:pixels()))
    end
  end)

  it("is saved as a PNG of its size, or says why not", function()
    local canvas <close>, path = gpu.canvas(33, 17), os.tmpname()
    finally(function() os.remove(path) end)
    canvas:save(path)
    local png = require("spec.support.helpers").readFile(path)
    assert.same({ "\137PNG", 33, 17, 25 }, { string.unpack(">c4 xxxx xxxxxxxx I4 I4", png) })
    raises("/a.png: No such file", canvas.save, canvas, path .. ".none/a.png")
    raises("No space left on device", canvas.save, canvas, "/dev/full")
  end)

  it("refuses a bad size, and use after close", function()
    raises("width must be an integer from 1 to 8192, got 0", gpu.canvas, 0, 1)
    raises("height must be an integer from 1 to 8192, got 8193", gpu.canvas, 1, 8193)
    local canvas = gpu.canvas(1, 1)
    raises("draw must be a function", canvas.render, canvas)
    canvas:close()
    canvas:close()
    raises("the canvas is closed", canvas.pixels, canvas)
  end)
end)

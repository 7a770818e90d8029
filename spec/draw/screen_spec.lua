local draw = require("game.sim.draw")
local frames = require("spec.support.frames")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")

local raises = helpers.raises

describe("drawing on the screen #gl", function()
  local path

  local function loaded(load, bytes)
    helpers.writeFile(path, bytes)
    return load(path)
  end

  local function text(words, x, y, style)
    return frames.of(function() draw.text(words, x, y, style) end)
  end

  setup(function() path = os.tmpname() end)
  teardown(function() os.remove(path) end)

  it("fills exactly a rectangle's pixels, from any corner, and blends by alpha", function()
    local frame = frames.of(function()
      draw.rectangle(40, 30, -30, -10, 0x2040c8)
      draw.rectangle(10, 20, 1, 1, { color = 0, alpha = 0.5 })
    end)
    assert.same({ { 10, 20, 40, 30 }, 300 }, { frame.bounds, frame.count })
    assert.same({ 0x2040c8, 0x102064 }, { frame.at(11, 20), frame.at(10, 20) })
  end)

  it("outlines a rectangle, and draws a line of a thickness", function()
    local frame = frames.of(function() draw.rectangle(10, 20, 30, 10, { thickness = 2 }) end)
    assert.same({ { 10, 20, 40, 30 }, 300 - 26 * 6 }, { frame.bounds, frame.count })
    frame = frames.of(function() draw.line(50, 80, 50, 10, { thickness = 4 }) end)
    assert.same({ 48, 10, 52, 80 }, frame.bounds)
  end)

  it("draws an image the right way up, at a size that keeps its shape, tinted", function()
    local image = loaded(draw.loadImage, frames.TGA)
    assert.same({ 2, 2 }, { image.width, image.height })
    local frame = frames.of(function()
      draw.image(image, 0, 0, { height = 40 })
      draw.image(image, 60, 0, 0x808080)
    end)
    assert.same({ 0xff0000, 0x00ff00, 0x0000ff, 0, 0x800000 },
      { frame.at(2, 2), frame.at(38, 2), frame.at(2, 38), frame.at(38, 38), frame.at(60, 0) })
  end)

  it("sets a font's glyphs by its own measures, line under line, and aligns each", function()
    local style = { font = loaded(draw.loadFont, frames.font()), size = 20 }
    assert.same({ 24, 40 }, { draw.measure("A\r\nAA", style) })
    local frame = text("A\r\nAA", 10, 5, style)
    assert.same({ { 10, 11, 32, 41 }, 300 }, { frame.bounds, frame.count })
    style.align = "right"
    assert.same({ 88, 11, 98, 21 }, text("A", 100, 5, style).bounds)
    style.align = "centre"
    assert.same({ 94, 11, 104, 21 }, text("\u{feff}A", 100, 5, style).bounds)
  end)

  it("has a font built in with more than ASCII, and shows a bad byte as one sign", function()
    local seen = {}
    for _, letter in ipairs({ "e", "é", "Ж", "λ", "€", "\u{fffd}" }) do
      local frame = text(letter, 5, 5)
      assert.is_true(frame.count > 10 and frame.right <= 6 + draw.measure(letter))
      assert.is_nil(seen[frame.bytes])
      seen[frame.bytes] = true
    end
    assert.is_true(text("a\xe9b\xff", 5, 5).bytes == text("a\u{fffd}b\u{fffd}", 5, 5).bytes)
    assert.is_true(text(12.5, 5, 5).bytes == text(tostring(12.5), 5, 5).bytes)
  end)

  it("draws the same text when its sheet of glyphs has filled, and in a new context", function()
    local long = (" i"):rep(300) .. "\nlast"
    local before = text(long, 0, 0).bytes
    text("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 0, 0, { size = 500 })
    assert.is_true(before == text(long, 0, 0).bytes)
    gpu.release()
    assert.is_true(before == text(long, 0, 0).bytes)
  end)

  it("names a file that is missing, of another kind, cut, damaged or too large", function()
    local font = frames.font()
    raises("draw.loadFont: no/such.ttf: No such file", draw.loadFont, "no/such.ttf")
    raises("draw.loadImage: spec: " .. helpers.IS_A_FOLDER, draw.loadImage, "spec")
    raises(path .. " is not a TrueType", loaded, draw.loadFont, ("text "):rep(20))
    for size = 0, #font - 1, 7 do raises(path, loaded, draw.loadFont, font:sub(1, size)) end
    raises(path .. " is damaged: its table glyf", loaded, draw.loadFont,
      font:sub(1, 150) .. "\127" .. font:sub(152))
    raises(path .. " is not a PNG, JPEG, BMP or TGA image", loaded, draw.loadImage, font)
    raises(path .. " is cut short or damaged", loaded, draw.loadImage,
      helpers.readFile("docs/images/close.png"):sub(1, 5000))
    raises("is 9000x2, and an image has at most 8192 pixels a side", loaded, draw.loadImage,
      frames.TGA:sub(1, 12) .. string.pack("<I2", 9000) .. frames.TGA:sub(15))
  end)

  it("names a bad argument", function()
    raises("style.colour is an unknown key", draw.text, "a", 0, 0, { colour = 1 })
    raises("size must be a number from 1 to 512", draw.text, "a", 0, 0, { size = 0 })
    raises("font must be a font from draw.loadFont", draw.text, "a", 0, 0, { font = "a.ttf" })
    raises("draw.line: y2 must be a number", draw.line, 0, 0, 0)
    raises("image must be an image from draw.loadImage", draw.image, "a.png", 0, 0)
  end)

  it("says where drawing belongs #linux: only EGL's context has no framebuffer", function()
    local _, output = helpers.runLua('print(pcall(require("game.sim.draw").line, 0, 0, 1, 1))',
      "env -u DISPLAY -u WAYLAND_DISPLAY")
    assert.matches("draw.line: no framebuffer is bound", output, 1, true)
  end)

  it("makes no garbage", function()
    local image, style = loaded(draw.loadImage, frames.TGA), { thickness = 1 }
    frames.of(function()
      assert.equal(0, helpers.garbage(function()
        draw.rectangle(1, 2, 30, 40, style)
        draw.line(1, 2, 30, 40, 0xff)
        draw.image(image, 3, 4)
        draw.text("naïve\ntext", 5, 6)
      end))
    end)
  end)
end)

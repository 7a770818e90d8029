local buffer = require("game.sim.buffer")
local check = require("spec.support.differential")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

describe("generated functions", function()
  it("give the plain loop's bytes or its fault, on every instruction set and thread count",
    function()
    local faults, threaded = 0, 0
    for seed = 1, 400 do
      local failure, faulted, sort = check(seed)
      assert(not failure, failure)
      faults = faults + (faulted and 1 or 0)
      threaded = threaded + (sort == "threaded" and 1 or 0)
    end
    assert.is_true(faults > 0 and faults < 100)
    assert.is_true(threaded >= 200, threaded .. " reached the threads")
  end)
end)

describe("random accesses through views that overlap", function()
  local INDICES = {
    "i", "i", "i", "i + #", "i * 2 + #", "i * 4 + #", "i * 4 + pick[i] % 4", "i * 8 + c", "90 - i",
    "i // 2",
    "i + by", "pick[i]", "pick[i] * 4 + #", "100 + pick[i] % 90", "math.max(i - 1, 0)", "#", "c",
    "math.floor(i / 4) * 4", "i * 2.0", "i * by + c",
    "i + HUGE - HUGE", "math.min(i + HUGE, 0) - HUGE & 63", "(i + HUGE) % 90", "i * HUGE * HUGE",
    "(i + HUGE) // HUGE + 2 + i * 4", "math.max(i + HUGE, HUGE) - HUGE", "(i << 62) * 4 + i",
    "pick[i] * WRAPS * 3", "math.min(i * 2 + HUGE, 0) % 2 + i * 2",
  }

  it("are refused before any write, or give the plain loop's bytes", function()
    local b, pick, refused = buffer.create(1 << 16), view.new("u8", 90), 0
    for at = 0, buffer.len(b) - 1 do buffer.writeu8(b, at, at * 7 % 61) end
    local start = buffer.tostring(b)
    for seed = 1, 600 do
      math.randomseed(seed)
      local views, stride = {}, 8 * math.random(3)
      for k = 1, 3 do
        local type = ({ "u8", "i16", "i32", "f32", "i64" })[math.random(5)]
        views[k] = view.of(b, type, math.random(0, 3) * ({ 1, 4, 8, 700 })[math.random(4)], stride,
          900)
      end
      for k = 0, 89 do pick[k] = math.random(0, 199) end
      local usual = INDICES[math.random(#INDICES)]
      local form = "for c = 0, by - 1 do @ = @ + i if pick[i] > 60 then @ = c + 1 end end"
      local source = form:gsub("@", function()
        local index = math.random(3) == 1 and INDICES[math.random(#INDICES)] or usual
        return ("V[%d][%s]"):format(math.random(3), index:gsub("#", math.random(0, 3)))
      end)
      local head = "local V, pick, HUGE, WRAPS = ... return function(i, by) "
      local huge = source:find("HUGE %* HUGE") and math.maxinteger or math.maxinteger - 40
      local fn = load(head .. source .. " end")(views, pick, huge, 0xaaaaaaaaaaaaaaab)
      local first, by = math.random(0, 9), math.random(4)

      buffer.writestring(b, 0, start)
      for i = first, first + 79 do fn(i, by) end
      local expected, k = buffer.tostring(b), kernel.new(fn)
      buffer.writestring(b, 0, start)
      local ok, message = pcall(k.run, k, first, 80, by)
      assert(ok or message:find("independent, but") or message:find("not its own"), message)
      assert(buffer.tostring(b) == (ok and expected or start), ("seed %d: %s"):format(seed, source))
      refused = refused + (ok and 0 or 1)
    end
    assert.is_true(refused > 100 and refused < 500, refused .. " were refused")
  end)
end)

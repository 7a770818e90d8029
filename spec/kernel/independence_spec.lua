local buffer = require("game.sim.buffer")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local function compile(lines)
  local source = "local buffer, kernel = ...\nreturn function(i, v, w)\n%s\nend"
  return assert(load(source:format(table.concat(lines, "\n"))))(buffer, kernel)
end

local function lines(count, format)
  local list = {}
  for c = 0, count - 1 do list[c + 1] = format:gsub("C", c) end
  return list
end

local function ramp(count) return kernels.viewOf("f32", count, function(k) return k % 61 end) end

-- Asserts that a run on a fresh ramp leaves the plain loop's bytes.
local function agrees(fn, first, count, size, other)
  local expected = ramp(size)
  for i = first, first + count - 1 do fn(i, expected, other) end
  local k = kernel.new(fn)
  kernels.inEveryMode(function(mode)
    local v = ramp(size)
    k:run(first, count, v, other)
    assert.is_true(kernels.bytes(expected) == kernels.bytes(v), mode)
  end)
end

describe("a kernel with many accesses", function()
  it("may keep them all within its own record", function()
    agrees(compile(lines(60, "v[i * 60 + C] = v[i * 60 + (C + 7) % 60] + 1")), 0, 70, 4200)
  end)

  it("may keep them in separate stretches of one view", function()
    agrees(compile(lines(40, "v[i + C * 70] = v[2800 + C + i] + v[i + C * 70]")), 0, 70, 3000)
  end)

  it("may read others' fields that it does not write", function()
    local fn = compile(lines(30, "v[i * 60 + C * 2] = v[w[i] * 60 + C * 2 + 1]"))
    agrees(fn, 0, 70, 4200, kernels.viewOf("u8", 70, function(k) return 69 - k end))
  end)

  it("applies many adds to one view in order", function()
    agrees(compile(lines(40, "kernel.add(v, (i + C) % 3, 0.1 * i + C)")), 0, 70, 3)
  end)

  it("is refused for the one pair that meets", function()
    for _, stray in ipairs({ "v[i * 60 + 5] = v[i * 60 + 67]", "v[i * 60 + 61] = 1",
      "v[i * 60] = v[w[i] * 60 + 33]", "kernel.add(v, 0, 1)" }) do
      local body, v = lines(60, "v[i * 60 + C] = i"), ramp(4300)
      body[61] = stray
      kernels.refuses("independent", v, compile(body), v, view.new("u8", 70))
    end
  end)

  it("is refused exactly when its pairs would be, on random offsets", function()
    math.randomseed(11)
    local accepted = 0
    for _ = 1, 60 do
      local body, cells, meets, stride = {}, {}, false, math.random(30, 90)
      for k = 1, 30 do
        local offset = math.random(0, 3) * 3000 + math.random(0, stride - 1)
          + (math.random(25) == 1 and stride or 0)
        local writes = math.random(2) == 1
        body[k] = (writes and "v[i * %d + %d] = i" or "w[i] = w[i] + v[i * %d + %d]")
          :format(stride, offset)
        for i = 0, 9 do
          local users = cells[i * stride + offset] or {}
          for _, user in ipairs(users) do
            meets = meets or user.i ~= i and (writes or user.writes)
          end
          cells[i * stride + offset], users[#users + 1] = users, { i = i, writes = writes }
        end
      end
      local k = kernel.new(compile(body))
      local ok = pcall(k.run, k, 0, 10, view.new("f32", 11000), view.new("f32", 10))
      assert.equal(not meets, ok, table.concat(body, "\n"))
      accepted = accepted + (ok and 1 or 0)
    end
    assert.is_true(accepted > 5 and accepted < 58, accepted)
  end)
end)

describe("a run of one index", function()
  local function chase(i, v, w)
    v[i] = v[w[i]] + 1
    v[i] = v[i] * v[w[i + 1]]
  end
  local targets = kernels.viewOf("i32", { 0, 0, 0, 9, 3 })

  it("may read what it stores", function() agrees(chase, 3, 1, 10, targets) end)

  it("may store anywhere, which a longer run may not", function()
    local function sort(_, v)
      for last = 1, #v - 1 do
        local place, moved = last, v[last]
        while place > 0 and v[place - 1] < moved do v[place], place = v[place - 1], place - 1 end
        v[place] = moved
      end
      v[0] = v[0] + v[1] * 2
      v[0] = v[0] - v[0] * v[2]
    end
    agrees(sort, 5, 1, 90)
    local v = ramp(90)
    kernels.refuses("not its own", v, sort, v)
  end)

  it("does not vouch for a longer run of the same program", function()
    local k, v = kernel.new(chase), ramp(10)
    k:run(2, 1, v, targets)
    raises("independent", k.run, k, 2, 2, v, targets)
  end)

  it("still may not read what it adds to", function()
    local k = kernel.new(function(i, v) kernel.add(v, 0, v[i]) end)
    raises("independent", k.run, k, 0, 1, ramp(4))
  end)
end)

local State = require("game.sim.state")
local raises = require("spec.support.helpers").raises

local function saved(data) return State.new({ data = data }):save() end

local function restored(text, into)
  State.new({ data = into }):restore(text)
  return into
end

local function nested(depth)
  local data = {}
  for _ = 2, depth do data = { data } end
  return data
end

describe("a table of plain data", function()
  it("keeps every number and string exactly, as a value and as a key", function()
    local everyByte = {}
    for byte = 0, 255 do everyByte[byte + 1] = string.char(byte) end
    local data = { 0, 0.0, -0.0, 1, 1.0, 0.1, 5e-324, math.huge, -math.huge, math.maxinteger,
      math.mininteger, 2.0 ^ 63, true, false, "", table.concat(everyByte), ("long"):rep(999) }
    local keys = {}
    for index, value in ipairs(data) do keys[value] = index end
    local back = restored(saved({ data, keys }), {})
    assert.same({ data, keys }, back)
    for index, value in ipairs(data) do
      assert.equal(("%q"):format(value), ("%q"):format(back[1][index]))
    end
  end)

  it("has one NaN", function()
    assert.equal(saved({ 0 / 0 }), saved({ -(0 / 0) }))
    local nan = restored(saved({ 0 / 0 }), {})[1]
    assert.is_true(nan ~= nan)
  end)

  it("gives the same bytes however it was built", function()
    local keys = { true, false, 0, -1, 0.5, -math.huge, "", "a", "a\0", "b", "\xFF" }
    for k = 1, 300 do keys[#keys + 1] = k % 2 == 0 and "key" .. k or k // 2 + k // 200 end
    local texts = {}
    for round = 1, 8 do
      local data = {}
      for k = 1, round * 50 do data[k], data["gone" .. k] = 0, 0 end
      for key in pairs(data) do data[key] = nil end
      for k = #keys, 1, -1 do
        local other = math.random(k)
        keys[k], keys[other] = keys[other], keys[k]
        data[keys[k]] = { keys[k] }
      end
      texts[saved(data)] = true
    end
    assert.is_nil(next(texts, (next(texts))))
  end)

  it("is restored in place, nested tables too, and loses what the save lacks", function()
    local text = saved({ a = { b = { 1 } }, list = { 1, 2 }, was = {}, now = 3 })
    local data = { a = { b = { 7, 8 }, extra = 1 }, was = 5, now = {} }
    local a, b = data.a, data.a.b
    assert.same({ a = { b = { 1 } }, list = { 1, 2 }, was = {}, now = 3 }, restored(text, data))
    assert.is_true(rawequal(a, data.a) and rawequal(b, data.a.b))
  end)

  it("is restored even if it has stopped being plain", function()
    local data, other = { a = { 1 }, b = { 2 }, c = { 3 }, d = { 4 }, e = { 5 } }, { 6 }
    local s = State.new({ data = data, other = other })
    local text = s:save()
    data.b, data.c, data.d, data.e = data.a, data, other, setmetatable({}, { __newindex = error })
    s:restore(text)
    assert.equal(text, s:save())
  end)

  it("is refused with the path of what is not plain, at first and later", function()
    local shared = {}
    for message, spoil in pairs({
      ["data.a.2.f is a function"] = function(at) at.f = print end,
      ["data.a.2.1 is a thread"] = function(at) at[1] = coroutine.create(print) end,
      ["data.a.2.out is a userdata"] = function(at) at.out = io.stdout end,
      ["data.a.2.v is a view"] = function(at) at.v = require("game.sim.view").new("u8", 1) end,
      ["data.a.2.U is a unit table"] = function(at) at.U = require("game.sim.units") end,
      ["data.a.2 has a key that is a table"] = function(at) at[{}] = 1 end,
      ["data.a.2 is a table with a metatable"] = function(at) setmetatable(at, {}) end,
      ["data.a.2.up is the same table as data: that is a cycle"] =
        function(at, data) at.up = data end,
      ["data.a.2.s is the same table as shared: a table may not be reached twice"] =
        function(at) at.s = shared end,
      ["data.a.2.2 is the same table as data.a.2.1"] = function(at)
        at[1] = {}
        at[2] = at[1]
      end,
    }) do
      local parts = { data = { a = { 1, {} } }, shared = shared }
      local s = State.new(parts)
      local text = s:save()
      spoil(parts.data.a[2], parts.data)
      raises("State.new: " .. message, State.new, parts)
      for _, name in ipairs({ "save", "hash", "hashes", "diff" }) do
        raises(("s:%s: %s"):format(name, message), s[name], s, text)
      end
    end
  end)

  it("may be 100 tables deep", function()
    assert.equal(saved(nested(100)), saved(restored(saved(nested(100)), nested(60))))
    local data = {}
    local s = State.new({ data = data })
    data[1] = nested(100)
    raises("more than 100 tables deep", s.save, s)
    raises("more than 100 tables deep", saved, nested(100000))
  end)
end)

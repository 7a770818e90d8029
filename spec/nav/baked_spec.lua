-- In a process of its own, because a state keeps its baked files.
local helpers = require("spec.support.helpers")

-- `make sanitize` gives its flags here.
local CC = os.getenv("BAKED_CC") or "cc -O1"

local SCRIPT = [[
  local kernel, kernels = require("game.sim.kernel"), require("spec.support.kernels")
  local view = require("game.sim.view")
  local map, goals = require("spec.support.maps").generated(14)
  for cell = 0, #map.height - 1 do map.height[cell] = math.random() * 4 end
  local flow, out = map:flow(), view.new("f64", 4 * 256)
  flow:solve(goals)
  local function across(cells)
    local metres = cells * map.cellSize * 1.2
    return kernels.viewOf("f64", 256, function() return (math.random() - 0.5) * metres end)
  end
  local xs, zs = across(map.width), across(map.depth)
  local k = kernel.new(function(i)
    local x, z = xs[i], zs[i]
    local dx, dz = flow:direction(x, z)
    out[4 * i], out[4 * i + 1] = map:slide(x, z, (dx + 0.3) * i / 50, dz * i / 50)
    out[4 * i + 2] = flow:distance(x, z)
    out[4 * i + 3] = map:sees(x, 3, z, z, 4, 0) and map:cell(x, z) or map:heightAt(x, z)
  end)
  local function result(mode)
    kernel.setMode(mode)
    view.fill(out, 0)
    k:run(0, 256)
    return kernels.bytes(out)
  end
  local expected, stem = result("plain"), os.tmpname()
  assert(result("best") == expected)
  kernel.bake(stem .. ".c")
  local command = "env -u LD_PRELOAD %%s -shared -fPIC -I${LUA_INCDIR:-/usr/include/lua5.4} %%s.c "
    .. "$BAKED_LIBS -o %%s.so"
  assert(os.execute(command:format(%q, stem, stem)))
  assert(package.loadlib(stem .. ".so", "luaopen_" .. stem:match("[^/]*$")))()
  for _, suffix in ipairs({ "", ".c", ".so" }) do os.remove(stem .. suffix) end
  kernel.setNative("require")
  print(result("best") == expected, result("portable") == expected)
]]

describe("the queries of maps and flows, baked,", function()
  it("give plain Lua's bits", function()
    assert.same({ 0, "true\ttrue\n", "" }, { helpers.runLua(SCRIPT:format(CC)) })
  end)
end)

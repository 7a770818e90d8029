-- The manual against the code: its examples run, it has every public name, and its links lead
-- somewhere.
local helpers = require("spec.support.helpers")

local function lines(command)
  local status, output, errors = helpers.run("export LD_PRELOAD=; " .. command)
  assert(status == 0, errors)
  local list = {}
  for line in output:gmatch("[^\n]+") do list[#list + 1] = line end
  return list
end

-- A page's Lua, with every other line blank so that an error has the page's line; its prose; and
-- the programs that it says to save, in blocks that are marked `lua file=NAME`.
local function split(path)
  local code, prose, files, fence = {}, {}, {}, nil
  for line in io.lines(path) do
    local mark = line:match("^%s*```(.*)")
    if mark then fence = not fence and mark end
    code[#code + 1] = fence == "lua" and not mark and line or ""
    local file = fence and not mark and fence:match("^lua file=(.+)")
    if file then files[file] = (files[file] or "") .. line .. "\n" end
    if not (fence or mark) then prose[#prose + 1] = line end
  end
  assert(not fence, path .. " ends inside a fence")
  return table.concat(code, "\n"), "\n" .. table.concat(prose, "\n") .. "\n", files
end

local PAGES = lines("ls README.md CONTRIBUTING.md docs/*.md")

describe("the Lua blocks, in order,", function()
  for _, page in ipairs(PAGES) do
    local code, _, files = split(page)
    local needsGl = code:find("game.sim.gpu", 1, true) or code:find("upload()", 1, true)
      or code:find("game.sim.window", 1, true)
    if code:find("%S") then
      local tags = (needsGl and " #gl" or "") .. (code:find('%.obj"') and " #assimp" or "")
      it(("of %s run%s"):format(page, tags), function()
        local folder, name = lines("mktemp -d")[1], page:match("[^/]*$")
        finally(function() lines("rm -r " .. helpers.quote(folder)) end)
        helpers.writeFile(folder .. "/" .. name, code)
        for file, text in pairs(files) do helpers.writeFile(folder .. "/" .. file, text) end
        if next(files) then lines("cp -r examples/models " .. helpers.quote(folder)) end
        local status, _, errors =
          helpers.run(("cd %s && %s %s"):format(helpers.quote(folder), helpers.LUA, name))
        assert.equal(0, status, errors)
      end)
    end
  end
end)

describe("the reference", function()
  -- By module: its page, and a function that gives the objects that it makes.
  local MODULES = {
    ["game.shared"] = { "units", function(K) return K.UNIT_KIND, K.UNIT_STATE end },
    ["game.sim.buffer"] = { "units", function() end },
    ["game.sim.view"] = { "units", function() end },
    ["game.sim.units"] = { "units", function(U) return U.new(), U.scatter(1), U.formation() end },
    ["game.sim.kernel"] = { "kernels", function(kernel)
      return getmetatable(kernel.new(function() end)).__index
    end },
    ["game.sim.math"] = { "maths", function() end },
    ["game.sim.clock"] = { "maths", function() end },
    ["game.sim.data"] = { "data", function() end },
    ["game.sim.grid"] = { "grid", function(grid) return grid.new(1) end },
    ["game.sim.nav"] = { "nav", function(nav)
      local map = nav.map({ width = 1, depth = 1 })
      return map, getmetatable(map).__index, getmetatable(map:flow()).__index
    end },
    ["game.sim.store"] = { "store", function(Store) return Store.new(0, 1, {}) end },
    ["game.sim.world"] = { "world", function(World)
      local w = World.new()
      return w, (w:spawnMany(1))
    end },
    ["game.sim.state"] = { "state", function(State)
      return getmetatable(State.new({})).__index
    end },
    ["game.sim.battle"] = { "battle", function(Battle)
      local battle = Battle.new({ scenario = "full", units = require("game.sim.units").new() })
      repeat battle:step() until battle:missiles()[1] or battle.tick == 600
      return battle:status(), battle:groups()[1], assert(battle:missiles()[1])
    end },
    ["game.sim.gpu"] = { "gpu", gl = true, function(gpu)
      local program = gpu.compile("layout(local_size_x = 1) in; void main() {}")
      return gpu.info(), gpu.buffer(nil, 4), getmetatable(program), getmetatable(gpu.canvas(1, 1))
    end },
    ["game.sim.model"] = { "models", function(model)
      local ghoul = model.load("examples/models/ghoul.kmodel")
      return ghoul, getmetatable(ghoul), ghoul.clips[1]
    end },
    ["game.sim.window"] = { "window", gl = true, function(window)
      local player = window.play(window.open, { width = 1, height = 1 })
      return getmetatable(player), getmetatable(player.window)
    end },
    ["game.sim.camera"] = { "camera", function(camera)
      return getmetatable(camera.new({ width = 1, height = 1 }))
    end },
    ["game.sim.draw"] = { "draw", function() end },
    ["game.sim.crowd"] = { "crowd", gl = true, function(crowd)
      return getmetatable(crowd.new(require("game.sim.units").new()))
    end },
  }

  -- The keys of a table, or the methods of a userdata: its __index, or that function's upvalue.
  local function addNames(names, value)
    if type(value) == "userdata" then
      value = debug.getmetatable(value).__index
      if type(value) == "function" then value = select(2, debug.getupvalue(value, 1)) end
    end
    for name in pairs(value) do
      if type(name) == "string" and not name:find("^__") then names[#names + 1] = name end
    end
  end

  it("covers every public module", function()
    local expected = {}
    for name in pairs(MODULES) do expected[#expected + 1] = name end
    local found = lines("cd lua && ls game/*.lua game/sim/*.lua | sed 's/.lua$//' | tr / .")
    table.sort(expected)
    table.sort(found)
    assert.same(expected, found)
  end)

  for module, entry in pairs(MODULES) do
    local page = ("docs/%s.md"):format(entry[1])
    it(("has each name of %s in %s%s"):format(module, page, entry.gl and " #gl" or ""), function()
      local written, names, missing = {}, {}, {}
      for span in select(2, split(page)):gmatch("`(.-)`") do
        for word in span:gmatch("[%w_]+") do written[word] = true end
      end
      for _, value in ipairs({ require(module), entry[2]((require(module))) }) do
        addNames(names, value)
      end
      for _, name in ipairs(names) do
        if not written[name] then missing[#missing + 1] = name end
      end
      assert.is_true(#names > 0)
      assert.same({}, missing)
    end)
  end
end)

describe("the relative links", function()
  -- As GitHub makes them: lower case, with no punctuation, and a dash for each space.
  local function anchors(path)
    local found = {}
    for heading in select(2, split(path)):gmatch("\n#+ ([^\n]+)") do
      found[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
    end
    return found
  end

  for _, page in ipairs(PAGES) do
    it(("of %s lead to a file, and to a heading in it"):format(page), function()
      local broken = {}
      for link in select(2, split(page)):gsub("`.-`", ""):gmatch("%]%((.-)%)") do
        local path, anchor = link:match("^([^#]*)#?(.*)")
        path = path == "" and page or page:match("^(.-)[^/]*$") .. path
        local file <close> = io.open(path)
        if not (link:find("^https?://") or file and (anchor == "" or anchors(path)[anchor])) then
          broken[#broken + 1] = link
        end
      end
      assert.same({}, broken)
    end)
  end
end)

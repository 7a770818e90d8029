-- The files that a run will write. Each is checked before the first tick, so that an hour's run
-- does not learn at its end that it has nowhere to go.

local file = require("game.sim.core").file

local outputs = {}

---@param folder string
---@param number integer from 1
---@return string
function outputs.frame(folder, number) return ("%s/%06d.png"):format(folder, number) end

--- Raises unless every output can be written, and none would overwrite another or an input.
---@param options table<string, any>
---@param picture string? where the last picture goes
function outputs.check(options, picture)
  local taken = {}
  local function claim(what, path)
    local identity = path and file.identify(path)
    if not identity then return end
    if taken[identity] then
      error(("%s would overwrite %s: both are %s"):format(what, taken[identity], path), 0)
    end
    taken[identity] = what
  end
  local function check(what, path, can, verb)
    if not path then return end
    local ok, problem = can(path)
    if not ok then error(("cannot %s to %s"):format(verb, problem), 0) end
    claim(what, path)
  end
  local function protect(what, path) taken[path and file.identify(path) or false] = what end

  protect("the replay", options.replay)
  for _, path in ipairs(options.rules or {}) do protect("a rule", path) end
  for _, entry in ipairs(options.model or {}) do protect("a model", entry.path) end
  check("--save", options.save, file.canReplace, "save")
  protect("the save", options.load) -- --save may replace it, and nothing else
  protect("the scenario", options.scenario)
  check("--record", options.record, file.canOpen, "record")
  check("--film", options.film and outputs.frame(options.film, 1), file.canOpen, "film")
  check("the picture", picture, file.canOpen, "write the picture")
end

return outputs

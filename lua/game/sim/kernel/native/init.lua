-- Native kernels: kernel.bake, and what a run does when its program has no baked form. The rest of
-- this folder is loaded only when there is C to write.

local compile = require("game.sim.kernel.compile")
local core = require("game.sim.core")
local granted = require("game.sim.kernel.native.granted")

local native = { set = core.native.setNative, isBaked = core.native.isBaked }

-- After this many forms for the ways that its views lie, a program gets one for any.
local MAX_SPECIAL_FORMS = 3

local kernels = core.lasting("kernels")
setmetatable(kernels, getmetatable(kernels) or { __mode = "k" })

---@param k kessrel.Kernel
---@return kessrel.Kernel
function native.track(k)
  kernels[k] = true
  return k
end

---@param program userdata
---@param forAnyMemory boolean
---@return kessrel.native.Form
local function formOf(program, forAnyMemory)
  local text, key = core.native.text(program)
  return { text = text, key = key, granted = not forAnyMemory and granted.of(program) or nil }
end

--- Makes a baked form available for the next try, or leaves the program to the lanes, or gives the
--- message to raise.
---@param k kessrel.Kernel
---@param program userdata
---@return string?
function native.miss(k, program)
  local choice = core.native.choice()
  if choice == "compile" then
    require("game.sim.kernel.native.cache").provide(
      formOf(program, core.native.forms(program) >= MAX_SPECIAL_FORMS))
    return nil
  end
  -- The general form goes first. The program stays, for values that only it is right for.
  local notes = core.kernel.notes(program)
  local general = not (notes.isGeneral or notes.generalised) and compile.general(k.fn, program)
  if general and select(2, core.native.forms(general))
    and core.native.text(general) ~= core.native.text(program) then
    notes.generalised = true
    table.insert(k, 1, general)
  elseif choice == "require" then
    local info = debug.getinfo(k.fn, "S")
    return ('%s:%d: this kernel is not baked, as kernel.setNative("require") demands: %s'):format(
      info.short_src, info.linedefined, require("game.sim.kernel.native.difference")(program))
  end
  return nil
end

--- Every program of a live kernel and its general form, in an order that depends on them alone.
---@return kessrel.native.Form[]
local function liveForms()
  collectgarbage()
  local held, forms, seen = {}, {}, {}
  for k in pairs(kernels) do held[#held + 1] = k end
  local function add(form)
    form.order = core.hash.of(form.text, granted.spell(form.granted))
    if not seen[form.order] then seen[form.order], forms[#forms + 1] = true, form end
  end
  for _, k in ipairs(held) do
    for _, program in ipairs(k) do
      add(formOf(program, false))
      add(formOf(compile.general(k.fn, program) or program, true))
    end
  end
  table.sort(forms, function(a, b) return a.order < b.order end)
  return forms
end

--- Writes one C file with every program that a live kernel holds. Built as a Lua C module and
--- required, it registers them. Its module name is the file's, less the ".c".
---@param path string
function native.bake(path)
  local function refuse(rule, got)
    error(("bad argument #1 to 'bake' (path must %s, got %s)"):format(rule, got), 3)
  end
  if type(path) ~= "string" then refuse("be a string", type(path)) end
  -- As `require` finds a module's function: dots become underscores, and a hyphen ends the name.
  local name = path:match("([^/\\]*)$"):gsub("%.c$", ""):gsub("%.", "_"):match("^[^-]*")
  if not name:find("^[A-Za-z0-9_]+$") then
    refuse("end in a module's name, of letters, digits, _ and dots", ("%q"):format(path))
  end
  local ok, problem = core.file.replace(path,
    require("game.sim.kernel.native.file").module(name, liveForms()))
  if not ok then error("kernel.bake: " .. problem, 2) end
end

return native

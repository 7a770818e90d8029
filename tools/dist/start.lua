-- Starts a shipped game, with the modules in its own folder and no others. The launcher calls this.

---@type string, (fun(path: string): boolean?, string?), string[]
local root, enterFolder, words = ...
if root:find("[;?]") then
  error(("the game cannot run in %s: move it to a path with no ; or ?"):format(root), 0)
end

local runtime, files = root .. "/runtime/", root .. "/files/"
local library = package.config:find("^\\") and "?.dll" or "?.so"
package.path = table.concat({
  files .. "?.lua", files .. "?/init.lua", runtime .. "?.lua", runtime .. "?/init.lua",
}, ";")
package.cpath = files .. library .. ";" .. runtime .. library

-- The name of the game's script, and on the next line "command" or "game".
local settings <close> = assert(io.open(runtime .. "start.txt", "rb"))
local main, kind = settings:read("l", "l")
if kind == "game" then assert(enterFolder(files)) end
if package.searchpath("kessrel_baked", package.cpath) then require("kessrel_baked") end

words[0], _G.arg = files .. main, words
return assert(loadfile(words[0]))(table.unpack(words))

-- A uniform grid for neighbour queries, rebuilt from views. It is all in C; this file gives it its
-- name and its types.

---@alias kessrel.Length number|kessrel.View one for all, or one for each slot

---@alias kessrel.Neighbours fun(): integer, number, number each slot, and the dx and dz to it

---@class kessrel.GridOptions
---@field mask? kessrel.View askers whose mask is 0 are skipped, and their results left alone
---@field outsiders? boolean the askers are not the grid's slots, so asker i may find slot i

---@class kessrel.SeparationOptions: kessrel.GridOptions
---@field add? boolean adds to outX and outZ

---@class kessrel.WithinOptions: kessrel.GridOptions
---@field askers? kessrel.View gets the asker of each slot that `out` gets

---@class kessrel.Grid
---@field build fun(g: kessrel.Grid, x: kessrel.View, z: kessrel.View, first: integer,
---  count: integer, mask?: kessrel.View, size?: kessrel.Length)
---@field near fun(g: kessrel.Grid, x: number, z: number, radius: number): kessrel.Neighbours
---@field nearest fun(g: kessrel.Grid, x: kessrel.View, z: kessrel.View, first: integer,
---  count: integer, radius: kessrel.Length, out: kessrel.View, options?: kessrel.GridOptions)
---@field separation fun(g: kessrel.Grid, x: kessrel.View, z: kessrel.View, first: integer,
---  count: integer, radius: kessrel.Length, outX: kessrel.View, outZ: kessrel.View,
---  options?: kessrel.SeparationOptions)
---@field within fun(g: kessrel.Grid, x: kessrel.View, z: kessrel.View, first: integer,
---  count: integer, radius: kessrel.Length, out: kessrel.View,
---  options?: kessrel.WithinOptions): integer?, string?, integer?

---@class kessrel.grid
---@field new fun(cellSize: number): kessrel.Grid
---@field EXAMINED integer how many slots of one cell `nearest` and `separation` examine
local grid = require("game.sim.core").grid

return grid

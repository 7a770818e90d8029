-- Maths that gives the same bits on every CPU, in plain Lua and in a kernel. It is all in C; this
-- file gives it its name and its types. docs/maths.md has its bounds.

---@class kessrel.math
---@field sin fun(x: number): number
---@field cos fun(x: number): number
---@field tan fun(x: number): number
---@field asin fun(x: number): number
---@field acos fun(x: number): number
---@field atan fun(y: number, x?: number): number
---@field exp fun(x: number): number
---@field log fun(x: number, base?: number): number
---@field pow fun(x: number, y: number): number
---@field random fun(seed: number, a?: number, b?: number, c?: number): number a hash in [0, 1)
local simMath = require("game.sim.core").math

return simMath

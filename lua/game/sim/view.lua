-- Typed, strided windows on memory, indexed from 0: what the parts hand to each other. It is all in
-- C; this file gives it its name and its types.

---@alias kessrel.Type "i8"|"u8"|"i16"|"u16"|"i32"|"u32"|"i64"|"f32"|"f64"

---@class kessrel.View
---@field [number] number
---@operator len: integer

---@class kessrel.view
---@field new fun(type: kessrel.Type, count: integer, value?: number): kessrel.View
---@field of fun(b: kessrel.Buffer, type: kessrel.Type, offset, stride, count): kessrel.View
---@field fill fun(v: kessrel.View, value: number, first?: integer, count?: integer)
---@field copy fun(to: kessrel.View, from: kessrel.View, toFirst?: integer, fromFirst?: integer,
---  count?: integer)
local view = require("game.sim.core").view

return view

-- Entities over archetype stores, whose columns are views for kernels to run on. It is all in C;
-- this file gives it its name and its types.

---@alias kessrel.Entity integer
---@alias kessrel.Entities kessrel.View|kessrel.Entity[]
---@alias kessrel.Component integer
---@alias kessrel.Term integer a component, or w:without of one
---@alias kessrel.Values table<kessrel.Component, any>

---@class kessrel.Chunk
---@field entities fun(self): kessrel.View
---@field has fun(self, c: kessrel.Component): boolean
---@field column fun(self, c: kessrel.Component): any a view, a table of views by field, or nil
---@field presence fun(self, accessory: kessrel.Component): kessrel.View?
---@operator len: integer

---@class kessrel.World
---@field component fun(self, name: string, type?: kessrel.ColumnType): kessrel.Component
---@field accessory fun(self, name: string, type?: kessrel.ColumnType): kessrel.Component
---@field spawn fun(self, values?: kessrel.Values): kessrel.Entity?, string?
---@field spawnMany fun(self, count: integer, values?: kessrel.Values): kessrel.Chunk?, any
---@field delete fun(self, e: kessrel.Entity)
---@field deleteMany fun(self, list: kessrel.Entities): integer
---@field setMany fun(self, list: kessrel.Entities, c: kessrel.Component, v: any): true?, string?
---@field removeMany fun(self, list: kessrel.Entities, c: kessrel.Component): true?, string?
---@field alive fun(self, e: kessrel.Entity): boolean
---@field has fun(self, e: kessrel.Entity, c: kessrel.Component): boolean
---@field get fun(self, e: kessrel.Entity, c: kessrel.Component, into?: table): any
---@field set fun(self, e: kessrel.Entity, c: kessrel.Component, value: any): true?, string?
---@field remove fun(self, e: kessrel.Entity, c: kessrel.Component): true?, string?
---@field without fun(self, c: kessrel.Component): kessrel.Term
---@field query fun(self, ...: kessrel.Term): (fun(): kessrel.Chunk), any, nil, any
---@field each fun(self, ...: kessrel.Term): (fun(): kessrel.Entity), any, nil, any
---@field count fun(self, ...: kessrel.Term): integer
---@field bytes fun(self): integer
---@field snapshot fun(self): string
---@field restore fun(self, text: string)

---@class kessrel.world
---@field new fun(options?: {capacity: integer?}): kessrel.World
local World = require("game.sim.core").world

return World

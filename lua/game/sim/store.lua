-- One archetype's entities, a column per component. It is all in C; this file gives it its name and
-- its types. game.sim.world is the layer that most games want.

---@alias kessrel.ColumnType kessrel.Type|"value"|[string, kessrel.Type][]

---@class kessrel.ColumnDef

---@class kessrel.Store
---@field ensureAlloced fun(self)
---@field bytes fun(self): integer
---@field reserve fun(self, entity: integer): row: integer?, message: string?
---@field rows fun(self): integer
---@field addLen fun(self, total: integer): integer
---@field entities fun(self): kessrel.View
---@field entityId fun(self, row: integer): integer
---@field entityIds fun(self): fun(): integer?
---@field column fun(self, id: integer): any a view, a table of views by field, or nil
---@field setComponent fun(self, id: integer, row: integer, value: any)
---@field read fun(self, id: integer, row: integer): any
---@field clearColumn fun(self, id: integer, row: integer)
---@field dropColumn fun(self, id: integer, row: integer)
---@field takeColumn fun(self, id: integer, row: integer): any
---@field dropRow fun(self, row: integer): entity: integer
---@field destroyColumn fun(self, id: integer)
---@field release fun(self)
---@operator len: integer

---@class kessrel.store
---@field columnDef fun(id: integer, type: kessrel.ColumnType): kessrel.ColumnDef
---@field new fun(archetypeId: integer, capacity: integer, defs: kessrel.ColumnDef[]): kessrel.Store
local Store = require("game.sim.core").store

return Store

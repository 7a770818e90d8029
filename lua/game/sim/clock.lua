-- Wall time for measuring. os.clock adds up the time of all threads, and os.time has whole seconds.

---@class kessrel.clock
---@field now fun(): number monotonic seconds, from an arbitrary start
local clock = require("game.sim.core").clock

return clock

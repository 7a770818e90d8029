-- busted under Wine. Its Lua files are Debian's, and these stand in for two of its C modules.

dofile("spec/wine/linux.lua")
package.loaded["system.core"] =
  { gettime = os.time, monotime = os.clock, sleep = require("spec.wine.calls").sleep }
package.loaded["term.core"] = { isatty = function() return false end }

require("busted.runner")({ standalone = false })

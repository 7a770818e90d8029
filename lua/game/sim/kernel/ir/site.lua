-- A place in the user's source, and how a refusal leaves the compiler.

local site = {}

---@class kessrel.Site
---@field proto kessrel.Proto
---@field pc integer
---@field caller? kessrel.Site the call that this function was inlined at

---@class kessrel.Refusal
---@field refusal string
---@field tooLarge? boolean
---@field isFinal? boolean there is no time to walk the function again

--- "file:line", or the instruction's number in a stripped function.
---@param at kessrel.Site
---@return string
function site.name(at)
  local line = at.proto.lines[at.pc]
  return ("%s:%s"):format(at.proto.file, line or ("instruction " .. at.pc))
end

--- "file:line: text", with the line of the kernel's own function if `at` is in a helper.
---@param at kessrel.Site
---@param text string
---@return string
function site.message(at, text)
  local outermost = at
  while outermost.caller do outermost = outermost.caller --[[@as kessrel.Site]] end
  local from = outermost ~= at and (" (called from %s)"):format(site.name(outermost)) or ""
  return site.name(at) .. ": " .. text .. from
end

--- Stops the compile. A refusal is a table, so that a bug in the compiler is never taken for one.
---@param at kessrel.Site
---@param construct string what a kernel cannot do
---@param advice string what to write instead
function site.refuse(at, construct, advice)
  error({ refusal = site.message(at, ("a kernel cannot %s; %s"):format(construct, advice)) })
end

---@param at kessrel.Site
---@param limit integer
---@param what string
function site.tooMany(at, limit, what)
  error({
    tooLarge = true,
    refusal = site.message(at, ("a kernel cannot have more than %d %s; split it into several")
      :format(limit, what)),
  })
end

---@param at kessrel.Site
function site.tooLong(at)
  error({
    tooLarge = true, isFinal = true,
    refusal = site.message(at, "a kernel cannot be so large, with its calls inlined and the tables "
      .. "that it reads; split it into several, or keep large tables in views"),
  })
end

local function withTraceback(problem)
  return type(problem) == "string" and debug.traceback(problem, 2) or problem
end

--- What `attempt(...)` gives; or nothing, and its refusal. Any other error goes on.
---@param attempt function
---@return any, kessrel.Refusal?
function site.try(attempt, ...)
  ---@type boolean, any
  local ok, result = xpcall(attempt, withTraceback, ...)
  if ok then return result end
  if type(result) ~= "table" or not result.refusal then error(result, 0) end
  return nil, result
end

return site

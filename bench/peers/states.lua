-- states for LuaJIT: a row for each state and kind holds its rates and the bounds that end it. One
-- branch, rarely taken, asks whether any bound is near enough to matter.

local ffi = require("ffi")
local min, max = math.min, math.max

local IDLE, PATROL, CHASE, ATTACK, FLEE = 1, 2, 3, 4, 5
local STATS = {
  { sight = 20, range = 2, speed = 3 }, { sight = 35, range = 12, speed = 2.5 },
  { sight = 15, range = 3, speed = 1.5 },
}
local NEVER = math.huge

local rows = ffi.new("struct { double step, wound, near, far, patience, fear, unused[2]; }[24]")

local function tabulate(dt)
  for kind, stats in ipairs(STATS) do
    local sight, range, speed = stats.sight, stats.range, stats.speed
    rows[IDLE * 4 + kind] = { 0, 0, sight, NEVER, 2, sight }
    rows[PATROL * 4 + kind] = { -speed * 0.5 * dt, 0, sight, NEVER, 5, sight }
    rows[CHASE * 4 + kind] = { -speed * dt, 0, range, NEVER, NEVER, sight }
    rows[ATTACK * 4 + kind] = { 0, 8 * dt, -NEVER, range, NEVER, sight }
    rows[FLEE * 4 + kind] = { speed * 1.5 * dt, 0, -NEVER, sight * 2, NEVER, -NEVER }
  end
end

local function following(now, row, away, t)
  if now == CHASE then return away <= row.near and ATTACK or now end
  if away < row.near then return CHASE end
  if away > row.far then return now == ATTACK and CHASE or IDLE end
  if t > row.patience then return now == IDLE and PATROL or IDLE end
  return now
end

---@type bench.Peer
return function(N, state, kind, timer, distance, health)
  local tabulated
  return function(dt)
    if dt ~= tabulated then tabulate(dt) end
    tabulated = dt
    for i = 0, N - 1 do
      local now, before, life = state[i], distance[i], health[i]
      local row = rows[now * 4 + kind[i]]
      local away, t, calm = before + row.step, timer[i] + dt, max(life - 15, before - row.fear)
      local wound = row.wound
      if min(min(away - row.near, row.far - away), min(row.patience - t, calm)) <= 0 then
        local after = calm < 0 and FLEE or following(now, row, away, t)
        if after ~= now then state[i], t = after, 0 end
        if calm < 0 then away, wound = before, 0 end
      end
      timer[i], distance[i], health[i] = t, away, life - wound
    end
  end
end

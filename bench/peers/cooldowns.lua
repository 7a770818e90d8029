-- cooldowns for LuaJIT: unrolled, with one branch that is rarely taken. An ability's shortfall is
-- its timer plus the mana that it lacks, and it can be cast when that is 0.

local min, max = math.min, math.max

---@type bench.Peer
return function(N, timers, mana, cast)
  return function(dt)
    local gain = 5 * dt
    for i = 0, N - 1 do
      local at, left, chosen = i * 4, min(mana[i] + gain, 100), 0
      local a, b = max(timers[at] - dt, 0), max(timers[at + 1] - dt, 0)
      local c, d = max(timers[at + 2] - dt, 0), max(timers[at + 3] - dt, 0)
      local shortA, shortB, shortC = max(a, 40 - left), max(b, 25 - left), max(c, 10 - left)
      if min(min(shortA, shortB), min(shortC, d)) <= 0 then
        if shortA <= 0 then
          chosen, left, a = 1, left - 40, 3.0
        elseif shortB <= 0 then
          chosen, left, b = 2, left - 25, 1.5
        elseif shortC <= 0 then
          chosen, left, c = 3, left - 10, 0.8
        else
          chosen, d = 4, 0.4
        end
      end
      timers[at], timers[at + 1], timers[at + 2], timers[at + 3] = a, b, c, d
      mana[i], cast[i] = left, chosen
    end
  end
end

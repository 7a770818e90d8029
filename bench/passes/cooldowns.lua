-- Each unit has four abilities that cool down; the first that is ready and affordable is cast.

---@type bench.Pass
return function(array, N, random)
  local ABILITIES = {
    { cost = 40, cooldown = 3.0 }, { cost = 25, cooldown = 1.5 }, { cost = 10, cooldown = 0.8 },
    { cost = 0, cooldown = 0.4 },
  }
  local timers, mana, cast = array("f32", N * 4), array("f32", N), array("u8", N)
  for i = 0, N - 1 do mana[i] = random() * 100 end
  for k = 0, N * 4 - 1 do timers[k] = random() * 2 end

  return function(i, dt)
    local left, chosen = math.min(mana[i] + 5 * dt, 100), 0
    for slot, ability in ipairs(ABILITIES) do
      local at = i * 4 + slot - 1
      local timer = math.max(timers[at] - dt, 0)
      if timer == 0 and chosen == 0 and left >= ability.cost then
        chosen, left, timer = slot, left - ability.cost, ability.cooldown
      end
      timers[at] = timer
    end
    mana[i], cast[i] = left, chosen
  end, { timers, mana, cast }
end

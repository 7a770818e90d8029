-- A guard's state machine: idle, patrol, chase, attack, flee.

---@type bench.Pass
return function(array, N, random)
  local STATE = { IDLE = 1, PATROL = 2, CHASE = 3, ATTACK = 4, FLEE = 5 }
  local STATS = {
    { sight = 20, range = 2, speed = 3 }, { sight = 35, range = 12, speed = 2.5 },
    { sight = 15, range = 3, speed = 1.5 },
  }
  local state, kind, timer = array("u8", N), array("u8", N), array("f32", N)
  local distance, health = array("f32", N), array("f32", N)
  for i = 0, N - 1 do
    state[i], kind[i] = 1 + math.floor(random() * 5), 1 + math.floor(random() * 3)
    timer[i], distance[i], health[i] = random() * 3, random() * 60, random() * 100
  end

  return function(i, dt)
    local now, stats, away = state[i], STATS[kind[i]], distance[i]
    local following, t = now, timer[i] + dt
    if health[i] < 15 and now ~= STATE.FLEE and away < stats.sight then
      following = STATE.FLEE
    elseif now == STATE.IDLE then
      if away < stats.sight then
        following = STATE.CHASE elseif t > 2 then following = STATE.PATROL
      end
    elseif now == STATE.PATROL then
      away = away - stats.speed * 0.5 * dt
      if away < stats.sight then
        following = STATE.CHASE elseif t > 5 then following = STATE.IDLE
      end
    elseif now == STATE.CHASE then
      away = away - stats.speed * dt
      if away <= stats.range then following = STATE.ATTACK end
    elseif now == STATE.ATTACK then
      health[i] = health[i] - 8 * dt
      if away > stats.range then following = STATE.CHASE end
    else
      away = away + stats.speed * 1.5 * dt
      if away > stats.sight * 2 then following = STATE.IDLE end
    end
    if following ~= now then state[i], t = following, 0 end
    timer[i], distance[i] = t, away
  end, { state, kind, timer, distance, health }
end

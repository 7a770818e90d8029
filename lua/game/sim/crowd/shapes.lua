-- The castes' own shapes, each at three levels of detail. They differ in outline and in hue, so
-- that they can be told apart at a few pixels: soldiers are upright and blue, skitters low and
-- orange, brutes broad and violet, titans tall and dark.

local K = require("game.shared")
local Model = require("game.sim.crowd.model")

local both = Model.both

local BLUE, NAVY, STEEL = { 0.16, 0.42, 0.92 }, { 0.12, 0.18, 0.36 }, { 0.68, 0.72, 0.79 }
local SKIN, WOOD, GOLD = { 0.90, 0.68, 0.52 }, { 0.50, 0.35, 0.20 }, { 0.98, 0.80, 0.30 }
local RUST, EMBER, CHAR = { 0.80, 0.22, 0.10 }, { 0.98, 0.50, 0.14 }, { 0.36, 0.12, 0.09 }
local FLAME = { 0.94, 0.32, 0.11 }
local VIOLET, PLUM, BONE = { 0.58, 0.24, 0.66 }, { 0.32, 0.14, 0.40 }, { 0.93, 0.88, 0.74 }
local SHELL, BLOOD, ACID = { 0.25, 0.20, 0.26 }, { 0.58, 0.12, 0.14 }, { 0.66, 1.00, 0.16 }

--- The far level of a small unit: three faces.
local function spike(radius, height, color)
  return function(m)
    m:tube(3, { open = true, { 0, 0, 0, r = radius, color = color }, { 0, height, 0 } })
  end
end

local THRUST, LEVEL = { 0, 0.15, 0.45 }, { 0, -1.05, 1.15 }

local function soldierNear(m)
  both(function(side)
    local x, step = 0.11 * side, { 0, 0, 0.3 * side }
    m:tube(4, { open = true, { x, 0.9, 0, r = 0.13, color = NAVY },
      { x * 1.3, 0, 0, r = 0.085, gait = step } })
  end)
  m:tube(6, { { 0, 0.68, 0, r = 0.2, wide = 0.27, color = BLUE },
    { 0, 1.05, 0, r = 0.15, wide = 0.19 }, { 0, 1.36, 0, r = 0.19, wide = 0.31, color = STEEL },
    { 0, 1.5, 0, r = 0.09 } })
  m:tube(5, { open = true, { 0, 1.48, 0.02, r = 0.1, color = SKIN }, { 0, 1.66, 0.02, r = 0.12 } })
  m:tube(6, { { 0, 1.63, 0, r = 0.18, color = STEEL }, { 0, 1.76, 0, r = 0.12 }, { 0, 1.88, 0 } })
  m:tube(4, { open = true, { -0.26, 1.36, 0, r = 0.09, color = BLUE },
    { -0.34, 1.05, 0.14, r = 0.065, strike = THRUST } })
  m:tube(3, { open = true,
    { -0.35, 0.35, 0.02, r = 0.028, color = WOOD, strike = { 0, 0.75, -0.2 } },
    { -0.35, 2.2, 0.36, r = 0.028, color = STEEL, strike = { 0, -0.9, 1.0 } },
    { -0.35, 2.27, 0.375, r = 0.065, strike = { 0, -0.96, 1.07 } },
    { -0.35, 2.55, 0.425, strike = { 0, -1.21, 1.33 } } })
  m:tube(8, { { 0.2, 1.05, 0.2, color = WOOD },
    { 0.2, 1.05, 0.22, r = 0.38, wide = 0.3, color = STEEL },
    { 0.21, 1.05, 0.26, r = 0.33, wide = 0.25, color = BLUE },
    { 0.225, 1.05, 0.32, r = 0.1, color = GOLD }, { 0.24, 1.05, 0.38 } })
end

local function soldierMiddle(m)
  m:tube(4, { { 0, 0, 0, color = BLUE, gait = { 0, 0, 0.15 } },
    { 0, 1.3, 0.03, r = 0.32, wide = 0.46 } })
  m:tube(3, { open = true, { 0, 1.3, 0, r = 0.24, color = STEEL }, { 0, 1.95, 0 } })
  m:tube(3, { open = true, { -0.35, 0.9, 0.1, r = 0.06, color = STEEL, strike = THRUST },
    { -0.35, 2.55, 0.42, strike = LEVEL } })
end

local BITE = { 0, 0.12, 0.2 }

local function skitterNear(m)
  m:tube(5, { { 0, 0.56, -0.72, color = EMBER, strike = { 0, 0.25, 0.1 } },
    { 0, 0.45, -0.4, r = 0.19, wide = 0.22, color = RUST, strike = { 0, 0.1, 0 } },
    { 0, 0.34, -0.08, r = 0.1 }, { 0, 0.38, 0.16, r = 0.15, color = EMBER, strike = BITE },
    { 0, 0.33, 0.44, strike = BITE } })
  both(function(side)
    m:tube(3, { open = true, { 0.1 * side, 0.33, 0.3, r = 0.05, color = BONE, strike = BITE },
      { 0.12 * side, 0.28, 0.66, strike = { -0.1 * side, 0.15, 0.25 } } })
    for leg = -1, 1 do
      local step = 0.16 * side * (leg == 0 and -1 or 1)
      m:tube(3, { { 0.05 * side, 0.3, 0.08 * leg, color = CHAR },
        { 0.32 * side, 0.5, 0.26 * leg, r = 0.045, gait = { 0, 0, step / 2 } },
        { 0.48 * side, 0, 0.44 * leg, gait = { 0, 0, step } } })
    end
  end)
end

local function skitterMiddle(m)
  m:tube(3, { { 0, 0.5, -0.72, color = EMBER },
    { 0, 0.34, -0.2, r = 0.26, wide = 0.38, color = FLAME }, { 0, 0.3, 0.6, strike = BITE } })
  both(function(side)
    for leg = -1, 1, 2 do
      local foot = { 0.5 * side, 0, 0.42 * leg, gait = { 0, 0, 0.16 * side * leg } }
      m:face(RUST, { 0, 0.42, 0.13 * side }, foot, { 0, 0.42, -0.13 * side })
    end
  end)
end

local SMASH = { 0, 0.9, 0.75 }

local function bruteNear(m)
  m:tube(6, { { 0, 0.7, -0.3, r = 0.36, wide = 0.45, color = PLUM },
    { 0, 1.3, -0.15, r = 0.5, wide = 0.6, color = VIOLET }, { 0, 1.95, 0.1, r = 0.62, wide = 0.85 },
    { 0, 2.35, 0.15, r = 0.3, wide = 0.45 } })
  m:tube(5, { open = true, { 0, 1.9, 0.5, r = 0.32, color = PLUM },
    { 0, 1.8, 0.9, r = 0.26, color = EMBER }, { 0, 1.72, 1.08, r = 0.12 } })
  both(function(side)
    local step, swing = { 0, 0, 0.35 * side }, { 0, 0, -0.3 * side }
    m:tube(4, { open = true, { 0.3 * side, 0.95, -0.3, r = 0.32, color = PLUM },
      { 0.42 * side, 0, -0.35, r = 0.24, gait = step } })
    m:tube(5, { { 0.72 * side, 2.15, 0.1, r = 0.32, color = VIOLET },
      { 0.98 * side, 1.2, 0.25, r = 0.22, color = PLUM, strike = { 0, 0.4, 0.45 } },
      { 0.92 * side, 0.55, 0.55, r = 0.36, color = BONE, gait = swing, strike = SMASH },
      { 0.88 * side, 0.1, 0.78, gait = swing, strike = { 0, 1.3, 1.05 } } })
    m:tube(3, { open = true, { 0.2 * side, 1.95, 0.8, r = 0.12, color = BONE },
      { 0.5 * side, 2.4, 1.25 } })
    m:tube(3, { open = true, { 0.55 * side, 2.15, 0, r = 0.2, color = BONE },
      { 0.85 * side, 2.85, -0.25 } })
  end)
end

local function bruteMiddle(m)
  m:tube(4, { { 0, 0, -0.35, color = PLUM },
    { 0, 1.8, 0.15, r = 0.85, wide = 1.05, color = VIOLET }, { 0, 2.5, 0.1 } })
  both(function(side)
    m:tube(3, { { 0.75 * side, 2.8, -0.1, color = BONE },
      { 0.85 * side, 1.9, 0.15, r = 0.36, color = VIOLET },
      { 0.9 * side, 0.1, 0.7, gait = { 0, 0, -0.3 * side }, strike = SMASH } })
  end)
end

local function titanLegs(m, sides)
  both(function(side)
    for leg = -1, 1 do
      local step = 1.1 * side * (leg == 0 and -1 or 1)
      m:tube(sides, { open = true, { 1.0 * side, 5, 1.1 * leg, r = 0.55, color = BLOOD },
        { 3.2 * side, 6.6, 2.4 * leg, r = 0.5, color = SHELL, gait = { 0, 0, step / 2 } },
        { 4.0 * side, 3.2, 3.2 * leg, r = 0.42, gait = { 0, 0, step * 0.8 } },
        { 4.1 * side, 0, 3.5 * leg, gait = { 0, 0, step } } })
    end
  end)
end

local REAR = { 0, -1.2, 1.2 }

local function titanBody(m, sides)
  m:tube(sides, { { 0, 8.6, -6.2, color = ACID }, { 0, 7.5, -5.2, r = 1.4, color = SHELL },
    { 0, 6.9, -4.5, r = 1.85, color = ACID }, { 0, 6.55, -4.05, r = 1.9, color = SHELL },
    { 0, 5.7, -2.8, r = 1.7, color = BLOOD }, { 0, 5.1, -1.6, r = 1.0, color = SHELL },
    { 0, 5.4, 0.6, r = 1.5, wide = 1.8, color = BLOOD }, { 0, 6.8, 2.2, r = 0.85, color = SHELL },
    { 0, 7.9, 3.2, r = 1.05, wide = 1.3, color = BONE, strike = REAR },
    { 0, 7.5, 4.5, r = 0.55, color = ACID, strike = REAR }, { 0, 7.2, 5.0, strike = REAR } })
end

local function titanNear(m)
  titanBody(m, 8)
  titanLegs(m, 5)
  both(function(side)
    m:tube(4, { open = true, { 0.7 * side, 8.4, 3.2, r = 0.4, color = BONE, strike = REAR },
      { 1.6 * side, 9.6, 2.9, r = 0.26, strike = REAR }, { 1.3 * side, 10.8, 3.9, strike = REAR } })
    m:tube(4, { open = true, { 0.9 * side, 6, 1.8, r = 0.45, color = BLOOD },
      { 2.1 * side, 6.8, 4.2, r = 0.34, color = BONE, strike = { 0, -1.5, 1 } },
      { 2.0 * side, 5.4, 5.6, r = 0.45, strike = { -0.4 * side, -2.5, 1 } },
      { 1.5 * side, 2.6, 5.6, strike = { -0.8 * side, -2.4, 0.6 } } })
  end)
  for spine = 0, 2 do
    m:tube(4, { open = true, { 0, 6.3 + 0.1 * spine, 0.6 - 1.5 * spine, r = 0.5, color = BONE },
      { 0, 8.4 + 0.3 * spine, -0.2 - 1.5 * spine } })
  end
end

local function titanMiddle(m)
  titanBody(m, 4)
  titanLegs(m, 3)
end

local BUILDERS = {
  [K.UNIT_KIND.SOLDIER] = { soldierNear, soldierMiddle, spike(0.75, 1.9, { 0.32, 0.55, 1 }) },
  [K.UNIT_KIND.SKITTER] = { skitterNear, skitterMiddle, spike(0.62, 0.7, { 0.9, 0.3, 0.1 }) },
  [K.UNIT_KIND.BRUTE] = { bruteNear, bruteMiddle, spike(1.35, 2.7, { 0.68, 0.3, 0.78 }) },
  [K.UNIT_KIND.TITAN] = { titanNear, titanMiddle, spike(4.5, 9, BLOOD) },
}

--- For any other kind: a pawn with a beak, in a hue of its own.
local function pawn(kind)
  local color = {}
  for channel = 1, 3 do color[channel] = 0.58 + 0.38 * math.cos(2.4 * kind + 2.1 * channel) end
  local function near(m)
    m:tube(4, { open = true, { 0, 0, 0, r = 0.4, color = color },
      { 0, 0.7, 0, r = 0.2 }, { 0, 1, 0 } })
    m:tube(3, { open = true, { 0, 0.65, 0, r = 0.16, color = BONE },
      { 0, 0.6, 0.5, strike = BITE } })
  end
  return { near, near, spike(0.45, 1, color) }
end

--- A kind's near, middle and far meshes.
---@param kind integer
---@return kessrel.Mesh[]
return function(kind)
  local meshes = {}
  for level, build in ipairs(BUILDERS[kind] or pawn(kind)) do meshes[level] = Model.make(build) end
  return meshes
end

-- Builds a jointed figure as a GLB: a skeleton of two arms and two legs, tapering prisms that are
-- bound to it, and the clips idle, walk, attack and fall. It faces +Z, so its right is -X.

local Gltf = require("tools.models.gltf")

local TURN, KEYS = 2 * math.pi, 24
local PARENTS = { { "hips" }, { "chest", "hips" }, { "head", "chest" }, { "left arm", "chest" },
  { "right arm", "chest" }, { "left leg", "hips" }, { "right leg", "hips" } }

local function ease(from, to, time)
  local share = math.max(0, math.min(1, (time - from) / (to - from)))
  return share * share * (3 - 2 * share)
end

-- A pose at a share `t` of each clip: by bone its pitch, yaw and roll, and how far the hips have
-- moved up and forward. A positive pitch leans a chest forward, and swings a limb back.
local CLIPS = {
  { "idle", 2, function(t)
    local breath = math.sin(TURN * t)
    return { chest = { 0.03 * breath }, head = { -0.03 * breath, 0.15 * math.cos(TURN * t) },
      ["left arm"] = { 0.05 * breath }, ["right arm"] = { -0.05 * breath } }
  end },
  { "walk", 0.7, function(t, style)
    local step = math.sin(TURN * t)
    return { hips = { 0, -0.1 * step, style.sway * step }, chest = { 0.1, 0.22 * step },
      head = { -0.08, -0.1 * step }, up = -0.13 * style.hips[2] * step * step,
      ["left leg"] = { -0.65 * step }, ["right leg"] = { 0.65 * step },
      ["left arm"] = { style.swing * step }, ["right arm"] = { -style.swing * step } }
  end },
  { "attack", 0.6, function(t, style)
    local raise = ease(0, 0.25, t) - ease(0.25, 0.45, t)
    local blow = ease(0.25, 0.45, t) - ease(0.55, 1, t)
    local arm = -style.raise * raise - style.strike * blow
    return { chest = { 0.4 * blow - 0.2 * raise, style.twist * (blow - raise) },
      ["right arm"] = { arm }, ["left arm"] = { style.twist == 0 and arm or 0.3 * blow },
      ["left leg"] = { -0.45 * blow }, ["right leg"] = { 0.4 * blow }, head = { -0.25 * blow },
      forward = 0.25 * blow, up = -0.06 * blow }
  end },
  { "fall", 0.8, function(t, style)
    local down, reel = math.min(t / 0.7, 1) ^ 2, ease(0, 0.4, t)
    local bounce = 0.07 * math.sin(math.pi * ease(0.7, 1, t))
    return { hips = { -1.5 * down }, chest = { -style.stoop * reel }, head = { -0.2 * reel, down },
      ["left arm"] = { style.limp * down, 0, 1.1 * reel }, ["left leg"] = { 0, 0, 0.3 * down },
      ["right arm"] = { style.limp * down, -1.4 * down, -reel }, forward = -0.4 * down,
      ["right leg"] = { -0.5 * (reel - down), 0, -0.2 * down },
      up = (style.lying - style.hips[2]) * down + bounce }
  end },
}

local function quaternion(angles)
  local pitch, yaw, roll = (angles[1] or 0) / 2, (angles[2] or 0) / 2, (angles[3] or 0) / 2
  local sx, cx, sy, cy = math.sin(pitch), math.cos(pitch), math.sin(yaw), math.cos(yaw)
  local sz, cz = math.sin(roll), math.cos(roll)
  return { cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz, cy * cx * sz - sy * sx * cz,
    cy * cx * cz + sy * sx * sz }
end

local function linear(rgb, shift) return (((rgb >> shift & 255) / 255 + 0.055) / 1.055) ^ 2.4 end

-- An end is x, y, z, half its width and half its depth. With four sides it is a rectangle.
local function ring(at, along, sides, side)
  local corners, stretch = {}, 1 / math.cos(math.pi / sides)
  for k = 1, sides do
    local angle = TURN * (k - 0.5) / sides
    local across, over = math.cos(angle) * at[4] * stretch, math.sin(angle) * at[5] * stretch
    corners[k] = { side * at[1] + across, at[2] + over * along[2], at[3] - over * along[1] }
  end
  return corners
end

-- A part is its bone, its colour and its two ends. `open` leaves off the first end's cap.
local function addPart(mesh, part, joint, side, sides)
  local rgb, from, to = part[2], part[3], part[4]
  local function triangle(...)
    for _, corner in ipairs({ ... }) do
      table.insert(mesh.positions, corner)
      table.insert(mesh.colors, { linear(rgb, 16), linear(rgb, 8), linear(rgb, 0) })
      table.insert(mesh.joints, { joint, 0, 0, 0 })
      table.insert(mesh.weights, { 1, 0, 0, 0 })
    end
  end
  local angle = math.atan(to[3] - from[3], to[2] - from[2])
  local along = { math.cos(angle), math.sin(angle) }
  local low, high = ring(from, along, sides, side), ring(to, along, sides, side)
  for k = 1, sides do
    local next = k % sides + 1
    triangle(low[k], low[next], high[next])
    if to[4] > 0 then triangle(low[k], high[next], high[k]) end
    if k > 2 and to[4] > 0 then triangle(high[1], high[k - 1], high[k]) end
    if k > 2 and not part.open then triangle(low[1], low[k], low[k - 1]) end
  end
end

-- `style` has the joints' places and the numbers that CLIPS reads. A part on an "arm" or a "leg",
-- or marked `both`, is given for the left and is made for each side. `sides` rounds every part,
-- and `extend(file, joints)` may add to the file.
return function(style, sides, extend)
  local file, nodes, places, joints, bound = Gltf.new(), {}, {}, {}, {}
  for index, entry in ipairs(PARENTS) do
    local name, parent = entry[1], entry[2]
    local at, above = style[name:match("%a+$")], places[parent] or { 0, 0, 0 }
    places[name] = { name:find("^right") and -at[1] or at[1], at[2], at[3] }
    nodes[name] = file:node({ name = name, translation = { places[name][1] - above[1],
      at[2] - above[2], at[3] - above[3] } }, nodes[parent])
    joints[index], bound[index] = nodes[name], places[name]
  end

  local mesh = { positions = {}, colors = {}, joints = {}, weights = {} }
  for _, part in ipairs(style) do
    local bone, count = part[1], sides or part.sides or 4
    addPart(mesh, part, nodes[bone] or nodes["left " .. bone], 1, count)
    if part.both or not nodes[bone] then
      addPart(mesh, part, nodes[bone] or nodes["right " .. bone], -1, count)
    end
  end
  file:node({ name = "body", mesh = file:mesh(mesh), skin = file:skin(joints, bound) })

  for _, clip in ipairs(CLIPS) do
    local tracks, hips = { { nodes.hips, "translation", {} } }, places.hips
    for index in ipairs(PARENTS) do tracks[index + 1] = { joints[index], "rotation", {} } end
    for key = 1, KEYS + 1 do
      local pose = clip[3]((key - 1) / KEYS, style)
      tracks[1][3][key] = { 0, hips[2] + (pose.up or 0), hips[3] + (pose.forward or 0) }
      for index, entry in ipairs(PARENTS) do
        tracks[index + 1][3][key] = quaternion(pose[entry[1]] or {})
      end
    end
    file:clip(clip[1], clip[2] * style.slowness, tracks)
  end
  if extend then extend(file, joints) end
  return file:glb()
end

// Drops the slots that are empty or out of view, and picks a level of detail for the rest.
#include "crowd.glsl"
#include "crowd_caste.glsl"

layout(local_size_x = 128) in;

layout(std430) readonly buffer Units { Unit units[]; };
layout(std430) readonly buffer Tints { uint tints[]; };
layout(std430) writeonly buffer Buckets { uint buckets[]; };
layout(std430) buffer Rows { uint rows[]; };

// The left, right, lower and upper planes, facing inward. Hosts differ on what depth means, so the
// near and far planes are left to clipping.
uniform vec4 planes[4];
uniform bool tinted;
uniform float shadowLength; // of something 1 m high
uniform vec2 levelPixels;   // the least size on screen for the near level, and for the middle one

uint bucketOf(Unit unit, float scale) {
  // Each test is written so that NaN fails it.
  if (!(abs(unit.state) > float(UNIT_STATE_EMPTY) && unit.kind >= 0.0 && unit.kind < 256.0))
    return HIDDEN;
  Caste caste = castes[uint(unit.kind)];
  vec4 position = vec4(unit.x, unit.y, unit.z, 1.0);
  vec4 inside = vec4(dot(planes[0], position), dot(planes[1], position), dot(planes[2], position),
                     dot(planes[3], position));
  float margin = (caste.reach * (1.0 + shadowLength) + caste.size * LUNGE) * scale;
  if (caste.index < 0.0 || scale == 0.0 || !all(greaterThanEqual(inside, vec4(-margin))))
    return HIDDEN;

  float pixels = pixelsAcross(position.xyz, caste.size * scale);
  uint level = uint(pixels < levelPixels.x) + uint(pixels < levelPixels.y);
  // The meshes are drawn together, a level at a time, and each model is drawn by itself.
  uint index = uint(caste.index);
  return index < meshCount ? level * meshCount + index : 3u * index + level;
}

void main() {
  uint slot = gl_GlobalInvocationID.x;
  if (slot >= slots) return;
  uint bucket = bucketOf(units[slot], scaleOf(slot));
  buckets[slot] = bucket | (tinted ? tints[slot] << 8 : 0u);
  if (bucket != HIDDEN) atomicOr(rows[bucket * wordsPerRow() + slot / 32u], 1u << slot % 32u);
}

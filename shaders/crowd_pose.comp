// Turns each visible unit's state, stateTime and seed into a pose. Doing it here, once a unit,
// leaves the vertex shader only a blend and a rotation.
#include "crowd.glsl"
#include "crowd_caste.glsl"

layout(local_size_x = 128) in;

// The instanced attributes of crowd_vertex.glsl. It is no larger than a Unit, so the poses of a
// range fit in one block as its units do.
struct Pose {
  vec3 position;
  uint tint;      // four u8: half of what multiplies the colour, and how much of it is left
  uvec2 rotation; // four i16: a quaternion
  uvec2 motion;   // four f16: gait, strike, scale and lift. A model has an f32 frame for the first two
};

layout(std430) readonly buffer Units { Unit units[]; };
layout(std430) readonly buffer Buckets { uint buckets[]; };
layout(std430) readonly buffer Rows { uint rows[]; };
layout(std430) readonly buffer Before { uint before[]; };
layout(std430) readonly buffer Commands { Command commands[]; };
layout(std430) writeonly buffer Poses { Pose poses[]; };

const float TURN = 6.2831853;

// A unit is never drawn smaller, or a distant army would flicker away between the pixels.
const float LEAST_PIXELS = 2.5;

// A clip's flags. One that ACTS is the state's own. Any other stands in for one that is missing, so
// the whole body moves as a mesh's does.
const uint LOOPS = 1u, SEEDED = 2u, FADES = 4u, ACTS = 8u;

float frameOf(Clip clip, Unit unit) {
  float phase = unit.stateTime * clip.pace + ((clip.flags & SEEDED) != 0u ? unit.seed : 0.0);
  if ((clip.flags & LOOPS) != 0u) phase = fract(phase);
  return clip.first + (phase > 0.0 ? min(phase, 1.0) : 0.0) * clip.span;
}

// Rolls about Z, then pitches about X, then turns about Y.
vec4 quaternion(float heading, float pitch, float roll) {
  vec3 half_ = 0.5 * vec3(heading, pitch, roll), s = sin(half_), c = cos(half_);
  return vec4(c.x * s.y * c.z + s.x * c.y * s.z, s.x * c.y * c.z - c.x * s.y * s.z,
              c.x * c.y * s.z - s.x * s.y * c.z, c.x * c.y * c.z + s.x * s.y * s.z);
}

Pose poseOf(Unit unit, float scale, uint dye) {
  Caste caste = castes[uint(unit.kind)];
  caste.size *= scale;
  caste.flank *= scale;
  bool model = uint(caste.index) >= meshCount;
  uint state = unit.state > 0.0 && unit.state < 256.0 ? uint(unit.state) : 0u;
  Clip clip = clips[model ? (uint(caste.index) - meshCount) * 256u + state : 0u];

  float time = unit.stateTime, tempo = inversesqrt(caste.size / 2.0); // the large move slowly
  float whim = fract(unit.seed * 37.0) * 2.0 - 1.0; // another number from the seed
  float gait = 0.0, strike = 0.0, lift = 0.0, pitch = 0.0, roll = 0.0, forward = 0.0;
  vec4 tint = vec4(vec3(1.0 + 0.1 * whim), 1.0);
  float cycle = time * tempo * (1.5 + 0.15 * whim) + unit.seed;
  float gone = clamp(time / DYING_TIME, 0.0, 1.0), left = min(2.5 - 2.5 * gone, 1.0);

  if (model && (clip.flags & ACTS) != 0u) {
    if ((clip.flags & FADES) != 0u) tint.a = left;
  } else if (unit.state == float(UNIT_STATE_MOVING)) {
    gait = sin(TURN * cycle);
    lift = 0.02 * (1.0 - gait * gait);
    pitch = 0.06;
    roll = 0.04 * gait;
  } else if (unit.state == float(UNIT_STATE_ATTACKING)) {
    // Out fast and back slowly. It repeats, or starts again when the game restarts stateTime.
    float blow = fract(time * tempo * (0.9 + 0.1 * whim));
    strike = smoothstep(0.0, 0.14, blow) - smoothstep(0.2, 0.75, blow);
    forward = LUNGE * strike;
    gait = strike * sign(whim);
    pitch = 0.16 * strike;
  } else if (unit.state == float(UNIT_STATE_ROUTING)) {
    gait = 1.4 * sin(TURN * 1.6 * cycle);
    strike = -0.5;
    lift = 0.03 * (2.0 - gait * gait);
    pitch = 0.35;
    roll = 0.16 * sin(TURN * 0.5 * cycle);
    tint.rgb *= vec3(1.8, 1.5, 1.0);
  } else if (unit.state == float(UNIT_STATE_DYING)) {
    float fall = min(gone / 0.4, 1.0);
    fall *= fall;
    roll = fall * 1.5 * (whim < 0.0 ? -1.0 : 1.0);
    pitch = fall * -0.25;
    lift = fall * 0.6 * caste.flank / caste.size;
    tint = vec4(tint.rgb * mix(vec3(1.7, 0.9, 0.8), vec3(0.6), fall), left);
  } else {
    roll = 0.02 * sin(TURN * (0.25 * time + unit.seed));
  }

  vec3 position = vec3(unit.x, unit.y, unit.z);
  scale *= clamp(LEAST_PIXELS / pixelsAcross(position, caste.size), 1.0, 4.0);
  position.xz += forward * caste.size * vec2(sin(unit.heading), cos(unit.heading));
  vec4 rotation = quaternion(unit.heading, pitch, roll);
  lift *= caste.size;
  if (dye != 0u) tint.rgb *= unpackUnorm4x8(dye).bgr;
  uint motion = model ? floatBitsToUint(frameOf(clip, unit)) : packHalf2x16(vec2(gait, strike));
  return Pose(position, packUnorm4x8(tint * vec4(0.5, 0.5, 0.5, 1.0)),
              uvec2(packSnorm2x16(rotation.xy), packSnorm2x16(rotation.zw)),
              uvec2(motion, packHalf2x16(vec2(scale, lift))));
}

void main() {
  uint slot = gl_GlobalInvocationID.x;
  uint picked = slot < slots ? buckets[slot] : HIDDEN, bucket = picked & 0xffu;
  if (bucket == HIDDEN) return;
  uint word = bucket * wordsPerRow() + slot / 32u;
  uint rank = before[word] + uint(bitCount(rows[word] & ((1u << slot % 32u) - 1u)));
  poses[commands[bucket].baseInstance + rank] = poseOf(units[slot], scaleOf(slot), picked >> 8);
}

// A vertex in a unit's pose. OpenGL 4.3 promises a vertex shader no storage block, so the pose
// comes as instanced attributes. With the switch MODEL the vertex is a model's, and without it a
// mesh's. With GROUND, shadows fall on a nav map.

layout(location = 0) in vec3 position;
layout(location = 1) in vec4 tint;
layout(location = 2) in vec4 rotation;

#ifdef MODEL
layout(location = 3) in float frame;
layout(location = 4) in vec2 stature; // scale and lift
layout(location = 5) in vec3 rest;
layout(location = 6) in vec2 uv;
layout(location = 7) in vec4 normal;
layout(location = 8) in vec4 color;
layout(location = 9) in vec4 bones;
layout(location = 10) in vec4 weights; // the greatest first

uniform sampler2D skeleton; // a row for each frame, and in it three texels for each bone's matrix
uniform ivec2 lastTexel;
uniform mat4 fit; // from the file's space to the unit's

mat3x4 boneAt(float bone, int row) {
  ivec2 at = min(ivec2(3 * int(bone * 255.0 + 0.5), row), lastTexel - ivec2(2, 0));
  return mat3x4(texelFetch(skeleton, at, 0), texelFetch(skeleton, at + ivec2(1, 0), 0),
                texelFetch(skeleton, at + ivec2(2, 0), 0));
}

// A far unit follows only its heaviest bone, at the nearest frame.
mat3x4 skin(bool far) {
  if (far) return boneAt(bones.x, int(frame + 0.5));
  mat3x4 sum = mat3x4(0.0);
  float later = fract(frame);
  for (vec4 bone = bones, weight = weights; weight.x > 0.0;
       bone = bone.yzwx, weight = vec4(weight.yzw, 0.0)) {
    sum += boneAt(bone.x, int(frame)) * (weight.x - weight.x * later) +
           boneAt(bone.x, int(frame) + 1) * (weight.x * later);
  }
  return sum;
}

void animate(bool far, out vec3 point, out vec3 facing) {
  mat3x4 moved = skin(far);
  point = (fit * vec4(vec4(rest, 1.0) * moved, 1.0)).xyz;
  facing = normalize(mat3(fit) * (vec4(normal.xyz, 0.0) * moved));
}
#else
layout(location = 3) in vec2 motion;
layout(location = 4) in vec2 stature;
layout(location = 5) in vec3 rest;
layout(location = 6) in vec3 gait;   // how far it has moved at the end of a step
layout(location = 7) in vec3 strike; // and at the end of a blow
layout(location = 8) in vec4 normal;
layout(location = 9) in vec4 color;

void animate(bool far, out vec3 point, out vec3 facing) {
  point = rest + motion.x * gait + motion.y * strike;
  facing = normal.xyz;
}
#endif

uniform mat4 viewProjection;
uniform vec3 light; // towards the sun, of length 1

vec3 rotate(vec3 v) {
  return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

// From the unit's position.
vec3 placed(vec3 point) { return rotate(point) * stature.x + vec3(0.0, stature.y, 0.0); }

// By the sun and the sky.
vec3 lit(vec3 facing) {
  facing = rotate(facing);
  vec3 sky = mix(vec3(0.46, 0.43, 0.40), vec3(0.68, 0.72, 0.82), 0.5 + 0.5 * facing.y);
  vec3 sun = vec3(0.64, 0.56, 0.42) * max(dot(facing, light), 0.0);
  return color.rgb * 2.0 * tint.rgb * (sky + sun);
}

// Premultiplied by its alpha.
const vec4 SHADOW = vec4(0.0, 0.01, 0.04, 0.34);

#ifdef GROUND
#include "heights.glsl"

// Where the light takes a point to the ground. A secant's step is exact on an even slope, and is
// cut short on one that falls away as steeply as the light does.
vec3 flattened(vec3 offset) {
  vec3 from = position + offset;
  float above = max(from.y - heightAt(from.xz), 0.0);
  vec2 run = -above / light.y * light.xz;
  float still = from.y - above - heightAt(from.xz + run); // above the ground, after that run
  vec2 to = from.xz + run * above / max(above - still, 0.25 * above + 1e-6);
  return vec3(to.x, heightAt(to), to.y) - position;
}
#else
// Where the light takes a point to the level of the unit's feet.
vec3 flattened(vec3 offset) {
  vec2 along = offset.xz - max(offset.y, 0.0) / light.y * light.xz;
  return vec3(along.x, 0.0, along.y);
}
#endif

// Raises a shadow clear of the host's ground, by more where depth is coarser.
vec4 clearance(vec4 clip) { return viewProjection[1] * (0.005 + 0.0002 * abs(clip.w)); }

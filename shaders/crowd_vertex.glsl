// A mesh's vertex in a unit's pose. OpenGL 4.3 promises a vertex shader no storage block, so the
// pose comes as instanced attributes.

layout(location = 0) in vec3 rest;
layout(location = 1) in vec3 gait;   // how far it has moved at the end of a step
layout(location = 2) in vec3 strike; // and at the end of a blow
layout(location = 3) in vec4 normal;
layout(location = 4) in vec4 color;

layout(location = 5) in vec3 position;
layout(location = 6) in vec4 tint;
layout(location = 7) in vec4 rotation;
layout(location = 8) in vec4 motion;

uniform mat4 viewProjection;
uniform vec3 light; // towards the sun, of length 1

vec3 rotate(vec3 v) {
  return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

// From the unit's position.
vec3 posed() {
  return rotate(rest + motion.x * gait + motion.y * strike) * motion.z + vec3(0.0, motion.w, 0.0);
}

// By the sun and the sky.
vec3 lit() {
  vec3 facing = rotate(normal.xyz);
  vec3 sky = mix(vec3(0.46, 0.43, 0.40), vec3(0.68, 0.72, 0.82), 0.5 + 0.5 * facing.y);
  vec3 sun = vec3(0.64, 0.56, 0.42) * max(dot(facing, light), 0.0);
  return color.rgb * 2.0 * tint.rgb * (sky + sun);
}

// Premultiplied by its alpha.
const vec4 SHADOW = vec4(0.0, 0.01, 0.04, 0.34);

// Where the light takes a point to the level of the unit's feet.
vec3 flattened(vec3 offset) {
  vec2 along = offset.xz - max(offset.y, 0.0) / light.y * light.xz;
  return vec3(along.x, 0.0, along.y);
}

// Raises a shadow clear of the host's ground, by more where depth is coarser.
vec4 clearance(vec4 clip) { return viewProjection[1] * (0.005 + 0.0002 * abs(clip.w)); }

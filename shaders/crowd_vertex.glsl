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

vec3 rotate(vec3 v) { return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v); }

// From the unit's position.
vec3 posed() {
  return rotate(rest + motion.x * gait + motion.y * strike) * motion.z + vec3(0.0, motion.w, 0.0);
}

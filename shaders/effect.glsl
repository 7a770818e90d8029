// One of the viewer's effects, as lua/game/sim/viewer/effects.lua packs it, with the same kinds.

layout(location = 0) in vec4 place; // x, y, z and the kind
layout(location = 1) in vec4 form;  // heading, pitch, width and length
layout(location = 2) in vec2 extra; // a seed, and an amount whose meaning goes with the kind

uniform mat4 viewProjection;

const float FIRE = 0.0, POOL = 1.0, RING = 2.0, PATH = 3.0;
const float VOLLEY = 4.0, ACID = 5.0, FLAMES = 6.0, BANNER = 7.0;

// The corner of a quad, from -1 to 1, that this vertex is.
vec2 corner() {
  int k = gl_VertexID % 6;
  return vec2(k == 1 || k == 2 || k == 4, k == 2 || k >= 4) * 2.0 - 1.0;
}

// What the vertex shaders of game.sim.draw share.

// Premultiplied by its alpha, from 0xRRGGBB, which a float holds exactly.
vec4 colorOf(float rgb, float alpha) {
  uint bits = uint(clamp(rgb, 0.0, 16777215.0));
  return vec4(unpackUnorm4x8(bits).bgr, 1.0) * clamp(alpha, 0.0, 1.0);
}

// The corner of a quad, from 0 to 1, that this vertex is. Its triangles are anticlockwise.
vec2 corner() {
  int k = gl_VertexID % 6;
  return vec2(k == 1 || k == 2 || k == 4, k == 2 || k >= 4);
}

uniform vec2 viewport;

// From pixels, counted from the top left.
vec4 onScreen(vec2 pixel) { return vec4((pixel / viewport * 2.0 - 1.0) * vec2(1, -1), 0.0, 1.0); }

// For what game.sim.draw puts in the scene. It follows draw.glsl and heights.glsl.

uniform mat4 viewProjection;
uniform vec3 eye, right, up, sun;
uniform float focal; // the pixels to a metre, a metre ahead

// `at` is x, y, z and a lift. A row with no y has ON_GROUND of draw/rows.lua for it.
vec3 placeOf(vec4 at) { return vec3(at.x, (at.y < -1e29 ? heightAt(at.xz) : at.y) + at.w, at.z); }

float metresToPixel(vec3 at) { return abs((viewProjection * vec4(at, 1.0)).w) / focal; }

// The same pixel at a lesser depth, so that the ground does not hide what lies on it.
vec4 nearer(vec3 at, float metres) {
  return viewProjection * vec4(mix(at, eye, min(metres / distance(at, eye) + 0.002, 0.5)), 1.0);
}

// By the sun and the sky, as the crowd is.
vec3 lit(vec3 normal) {
  vec3 sky = mix(vec3(0.46, 0.43, 0.40), vec3(0.68, 0.72, 0.82), 0.5 + 0.5 * normal.y);
  return sky + vec3(0.64, 0.56, 0.42) * max(dot(normal, sun), 0.0);
}

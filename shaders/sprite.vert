// What stands or flies above the field. An instance is a handful of streaks that face the eye: the
// arrows of a volley, a gob of acid and its trail, the flames of a fire, or a pole and its flag.
#include "effect.glsl"
#include "noise.glsl"

uniform vec3 eye, right;
uniform float pixelAngle, time;

out vec2 within;
flat out vec4 color;
flat out float roundness;

// A flag's field, by side.
const vec3 LIVERY[8] = vec3[](vec3(0.12, 0.32, 0.85), vec3(0.85, 0.12, 0.1), vec3(0.1, 0.6, 0.2),
                              vec3(0.08, 0.08, 0.1), vec3(0.6, 0.15, 0.7), vec3(0.95, 0.5, 0.05),
                              vec3(0.1, 0.75, 0.8), vec3(0.95, 0.55, 0.7));

void main() {
  float piece = float(gl_VertexID / 6);
  vec3 dice = vec3(hash(vec2(piece, extra.x)), hash(vec2(extra.x + 11.0, piece + 5.0)),
                   hash(vec2(piece + 37.0, extra.x + 3.0)));
  vec3 spread = form.z * sqrt(dice.x) * vec3(sin(6.283 * dice.y), 0.0, cos(6.283 * dice.y));
  vec3 flight = vec3(sin(form.x) * cos(form.y), sin(form.y), cos(form.x) * cos(form.y));
  vec3 centre = place.xyz, along = vec3(0.0, 1.0, 0.0);
  vec2 size = vec2(0.0); // half its width and half its length
  float taper = 0.0;     // 1 if it comes to a point
  within = corner();
  roundness = 1.0;

  if (place.w == VOLLEY) {
    centre += spread + flight * 4.0 * dice.z + vec3(0.0, 0.5 + 1.5 * dice.z, 0.0);
    along = -flight, roundness = 0.0, taper = 0.9; // a streak that thins behind its head
    if (piece < extra.y) size = vec2(0.045, 0.65);
    color = vec4(1.0, 0.82, 0.42, 0.9);
  } else if (place.w == ACID) {
    float behind = piece * piece * 0.03;
    centre += (dice - 0.5) * 0.16 * piece - flight * behind + vec3(0.0, 0.6, 0.0);
    along = flight;
    if (piece < 16.0) size = vec2(1.0, 1.5) / (1.0 + 0.35 * piece);
    color = vec4(0.62, 0.95, 0.12, 0.8);
  } else if (place.w == FLAMES) {
    float age = fract(1.3 * time + dice.z);
    size = vec2(0.7, 1.3) * (1.0 - age) * min(6.0 * age, 1.0);
    centre += 0.62 * spread + vec3(0.0, 0.3 + 1.7 * age, 0.0);
    taper = 0.9;
    color = extra.y > 0.0 ? vec4(0.5, 0.8, 0.1, 0.4) : vec4(1.0, 0.7 - 0.7 * age, 0.08, 0.6);
  } else {
    // The flag is lowered as morale falls, and is white in a rout.
    roundness = 0.0;
    if (piece == 0.0) centre.y += 2.9, size = vec2(0.04, 2.9), color = vec4(0.3, 0.2, 0.12, 1.0);
    if (piece == 1.0 || piece == 2.0) {
      along = normalize(right + vec3(0.0, 0.08 * sin(3.0 * time + extra.x), 0.0));
      size = piece == 1.0 ? vec2(0.45, 0.95) : vec2(0.31, 0.68);
      centre += along * size.y + vec3(0.0, 3.0 + 2.2 * max(extra.y, 0.0), 0.0);
      color = vec4(piece == 1.0 ? vec3(0.98, 0.82, 0.32) : LIVERY[int(form.w) - 1], 1.0);
      taper = 1.0;
      if (extra.y < 0.0) color = vec4(1.0);
    }
  }

  // Thinner than a pixel, it is drawn a pixel wide and fainter.
  float width = max(size.x, 0.5 * pixelAngle * distance(eye, centre));
  color *= sqrt(size.x / width);
  vec3 side = normalize(cross(along, eye - centre) + 1e-6);
  width *= 1.0 - taper * (0.5 + 0.5 * within.y);
  centre += within.x * width * side + within.y * size.y * along;
  gl_Position = viewProjection * vec4(centre, 1.0);
}

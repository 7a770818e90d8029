// Two quads on whole pixels: a dark back, and the share of it that is filled.
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

layout(location = 0) in vec4 place;
layout(location = 1) in vec3 amount; // the value, its maximum, and the width in metres
layout(location = 2) in vec2 color;

out vec4 shade;

void main() {
  vec4 clip = viewProjection * vec4(placeOf(place), 1.0);
  float width = round(max(amount.z * focal / clip.w, 6.0));
  vec2 size = vec2(width, clamp(round(width / 9.0), 2.0, 12.0));
  vec2 origin = round((0.5 + clip.xy / clip.w * vec2(0.5, -0.5)) * viewport - 0.5 * size);
  if (gl_VertexID < 6) {
    origin -= 1.0, size += 2.0, shade = colorOf(0.0, 0.7 * color.y);
  } else {
    size.x = amount.y > 0.0 ? ceil(width * clamp(amount.x / amount.y, 0.0, 1.0)) : 0.0;
    shade = colorOf(color.x, color.y);
  }
  gl_Position = onScreen(clip.z > -clip.w ? origin + corner() * size : vec2(0.0));
}

#include "noise.glsl"

in vec2 within, at;
flat in vec4 color;
flat in vec2 shape;
out vec4 pixel;

void main() {
  float radius = length(within) + shape.x * (0.6 * noise(at * 0.55) + 0.3 * noise(at * 1.7));
  float soft = 0.02 + 0.3 * shape.x;
  pixel = color * (1.0 - smoothstep(1.0 - soft, 1.0, radius)) *
          smoothstep(shape.y - soft, shape.y, radius);
}

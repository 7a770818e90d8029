// A disc with a smooth edge, and a hole in it if `hole` is above 0.

in vec2 within;
flat in vec4 shade;
flat in float hole;
out vec4 pixel;

void main() {
  float radius = length(within), blur = fwidth(radius) + 1e-6;
  pixel = shade * clamp((1.0 - radius) / blur, 0.0, 1.0) *
          clamp((radius - hole) / blur + 1.0, 0.0, 1.0);
}

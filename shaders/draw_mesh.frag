uniform sampler2D image;

in vec2 uv;
in vec4 shade;
out vec4 pixel;

void main() {
  vec4 texel = shade.a > 0.25 ? texture(image, uv) : vec4(1.0);
  if (shade.a > 0.75 && texel.a < 0.5) discard;
  pixel = vec4(shade.rgb * texel.rgb, 1.0);
}

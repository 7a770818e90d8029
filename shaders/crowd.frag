// The dying fade by losing pixels in a fixed pattern, which unlike blending needs no sorting.

in vec4 shade;
out vec4 pixel;

void main() {
  if (shade.a <= fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) * 0.99) discard;
  pixel = vec4(shade.rgb, 1.0);
}

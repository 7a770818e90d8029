// The dying fade by losing pixels in a fixed pattern, which unlike blending needs no sorting.

in vec4 shade;
out vec4 pixel;

#ifdef TEXTURED
in vec3 place; // z is 0 for no texture, 0.5 for an opaque one, and 1 for one with holes
uniform sampler2D image;
#endif

void main() {
  pixel = vec4(shade.rgb, 1.0);
#ifdef TEXTURED
  vec4 texel = texture(image, place.xy);
  if (place.z > 0.75 && texel.a < 0.5) discard;
  if (place.z > 0.25) pixel.rgb *= texel.rgb;
#endif
  if (shade.a <= fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) * 0.99) discard;
}

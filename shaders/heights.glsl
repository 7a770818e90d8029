// The heights of a nav map, as lua/game/sim/gpu/ground.lua gives them. With no map they are all 0.

uniform sampler2D heights;
uniform vec3 cells; // the map's width and depth in cells, and the metres to a cell

float heightOf(ivec2 cell) {
  return texelFetch(heights, clamp(cell, ivec2(0), ivec2(cells.xy) - 1), 0).r;
}

// As map:heightAt has it.
float heightAt(vec2 at) {
  vec2 place = clamp(at / cells.z + 0.5 * cells.xy - 0.5, vec2(0.0), cells.xy - 1.0);
  ivec2 low = ivec2(place);
  vec2 share = place - vec2(low);
  return mix(mix(heightOf(low), heightOf(low + ivec2(1, 0)), share.x),
             mix(heightOf(low + ivec2(0, 1)), heightOf(low + 1), share.x), share.y);
}

// Random numbers from 0 to 1 that need no texture and no sine.

float hash(vec2 cell) {
  vec2 q = fract(cell * vec2(0.7548777, 0.5698403) + 0.31) * 23.0 + 7.0;
  return fract(q.x * q.y * (q.x + q.y) * 0.37);
}

float noise(vec2 at) {
  vec2 cell = floor(at), f = at - cell;
  f *= f * (3.0 - 2.0 * f);
  return mix(mix(hash(cell), hash(cell + vec2(1.0, 0.0)), f.x),
             mix(hash(cell + vec2(0.0, 1.0)), hash(cell + 1.0), f.x), f.y);
}

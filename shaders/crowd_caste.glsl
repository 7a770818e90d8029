// What the two passes that look at each unit share: the castes, and a unit's size on screen.

// By kind. `index` is its place among the table's castes, or -1 if it is not one of them. Those that
// are meshes come before those that are models.
struct Caste {
  float index;
  float size;   // its largest extent
  float reach;  // no vertex is farther from the unit's position, in any pose
  float flank;  // half its width
};

// What a model plays in one state, as lua/game/sim/crowd/clips.lua packs it.
struct Clip {
  float first, span; // its first frame in the model's texture, and how far on its last is
  float pace;        // the times that it plays in a second
  uint flags;
};

layout(std430) readonly buffer Castes {
  Caste castes[256];
  Clip clips[]; // 256 for each model
};
uniform uint meshCount; // the castes that are no models

layout(std430) readonly buffer Scales { float scales[]; };
uniform bool scaled;

// No larger than an f16 can hold once a distant unit is enlarged. NaN gives 0.
float scaleOf(uint slot) {
  return !scaled ? 1.0 : scales[slot] > 0.0 ? min(scales[slot], 1e4) : 0.0;
}

uniform mat4 viewProjection;
uniform float pixelsPerMetre; // at a clip w of 1

float pixelsAcross(vec3 position, float size) {
  return size * pixelsPerMetre / max((viewProjection * vec4(position, 1.0)).w, 1e-6);
}

// How far an attack carries a unit forward, as a share of its size.
const float LUNGE = 0.18;

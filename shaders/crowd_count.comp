// A work group for each bucket, along y: a prefix sum over the bits of its row.
#include "crowd.glsl"

const uint SHARES = 64u;
layout(local_size_x = 64) in;

layout(std430) readonly buffer Rows { uint rows[]; };
layout(std430) writeonly buffer Before { uint before[]; };
layout(std430) buffer Commands { Command commands[]; };

shared uint totals[SHARES];

void main() {
  uint bucket = gl_WorkGroupID.y, share = gl_LocalInvocationID.x;
  uint words = wordsPerRow(), each = (words + SHARES - 1u) / SHARES;
  uint first = bucket * words + min(share * each, words);
  uint end = bucket * words + min(share * each + each, words);

  uint sum = 0u;
  for (uint word = first; word < end; word++) sum += uint(bitCount(rows[word]));
  totals[share] = sum;
  barrier();

  sum = 0u;
  for (uint earlier = 0u; earlier < share; earlier++) sum += totals[earlier];
  for (uint word = first; word < end; word++) {
    before[word] = sum;
    sum += uint(bitCount(rows[word]));
  }

  if (share == SHARES - 1u) {
    commands[bucket].instanceCount = sum;
    for (uint later = bucket + 1u; later < gl_NumWorkGroups.y; later++)
      atomicAdd(commands[later].baseInstance, sum);
  }
}

/* GCC's own forms of these two do not say that they read memory, so GCC 12 drops the stores that
   fill the tiles' configuration, and the first tile instruction is illegal. */

#include <immintrin.h>

#define _tile_loadconfig(config) __asm__ volatile("ldtilecfg (%0)" : : "r"(config) : "memory")

#undef _tile_loadd
#define _tile_loadd(tile, base, stride) voxcheck_tile_loadd(tile, base, stride)
#define voxcheck_tile_loadd(tile, base, stride) \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #tile \
                   : : "r"((const void *)(base)), "r"((long)(stride)) : "memory")

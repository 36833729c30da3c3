/* A second, wider path for the kernels that gain from it. It gives the AVX2 path's results to the
 * bit. GENSIM_LABELS_SIMD=avx2 turns it off. */
#ifndef GENSIM_LABELS_AVX512_H
#define GENSIM_LABELS_AVX512_H

#include "simd.h"

#define AVX512_TARGET __attribute__((target("avx512f,avx512bw,avx2,fma")))

static int use_avx512 = 0, use_vnni = 0;

/* Call it after simd_init. */
static inline int avx512_init(void) {
#if HAVE_AVX2
    const char *setting = getenv("GENSIM_LABELS_SIMD");
    use_avx512 = use_avx2 && __builtin_cpu_supports("avx512bw") &&
                 !(setting && strcmp(setting, "avx2") == 0);
    use_vnni = use_avx512 && __builtin_cpu_supports("avx512vnni");
#endif
    return use_avx512;
}

#endif

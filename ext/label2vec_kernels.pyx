"""Label2Vec's kernels. They make one module, as each module lengthens the install."""

from libc.math cimport exp, fabs, log1p, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from gensim_kernels cimport gensim_kernel
from rng cimport random_below, random_unit
from simd cimport simd_init, vec_axpy, vec_dot, vec_prefetch

import numpy as np

USES_AVX2 = bool(simd_init())

include "label2vec_sgd.pxi"
include "label2vec_count.pxi"
include "label2vec_fold.pxi"

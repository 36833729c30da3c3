cdef extern from "simd.h" nogil:
    int use_avx2
    int simd_init()
    float vec_dot(const float *x, const float *y, int n)
    void vec_axpy(float scale, const float *x, float *y, int n)
    void vec_axpy4(const float *scales, const float **xs, float *y, int n)
    void vec_scale(float scale, float *x, int n)
    void vec_prefetch(const float *x, int n)

// @gemm y[1, n] = x[1, k] * a[k, n]

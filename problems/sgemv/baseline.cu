// @gemm y[1, m] = x[1, k] * a[m, k].T

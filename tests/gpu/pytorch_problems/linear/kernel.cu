// @gemm y[m, n] = x[m, k] * w[n, k].T + bias[n]

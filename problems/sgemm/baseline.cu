// @gemm c[m, n] = a[m, k] * b[k, n]

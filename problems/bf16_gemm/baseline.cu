// @gemm c[m, n] = a[m, k] * b[n, k].T

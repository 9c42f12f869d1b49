// Three calls of cuBLAS, of which the last adds to y.
// @scratch low float32[tokens, rank]
// @gemm y[tokens, n] = x[tokens, k] * w[k, n]
// @gemm low[tokens, rank] = x[tokens, k] * down[k, rank]
// @gemm y[tokens, n] = scale * low[tokens, rank] * up[rank, n] + y[tokens, n]

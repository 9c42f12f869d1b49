// @conv y[b, c, s, s] = x[b, c, s, s] * w[c, c, 3, 3] padding 1

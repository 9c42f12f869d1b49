// @conv y[batch, filters, height, width] = x[batch, channels, height, width] * w[filters, channels, 3, 3] padding 1

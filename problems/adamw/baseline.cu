// As PyTorch's fused AdamW: one pass, with a 16-byte pack of each tensor a thread.
// @launch adamw<<<cdiv(n, 2048), 512>>>(param, grad, m, v, n, rate, beta1, beta2, correction1, correction2, eps, decay)
struct alignas(16) Pack {
  float at[4];
};

__global__ void adamw(float *__restrict__ param, const float *__restrict__ grad,
                      float *__restrict__ m, float *__restrict__ v, int n, float rate, float beta1,
                      float beta2, float correction1, float correction2, float eps, float decay) {
  const float root = sqrtf(correction2), size = 1 / correction1;
  auto step = [&](float &p, float g, float &first, float &second) {
    first = beta1 * first + (1 - beta1) * g;
    second = beta2 * second + (1 - beta2) * g * g;
    p -= rate * (size * first / (sqrtf(second) / root + eps) + decay * p);
  };
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i + 4 > n) {
    for (; i < n; i++) step(param[i], grad[i], m[i], v[i]);
    return;
  }
  Pack p = (Pack &)param[i], g = (const Pack &)grad[i], first = (Pack &)m[i], second = (Pack &)v[i];
  for (int e = 0; e < 4; e++) step(p.at[e], g.at[e], first.at[e], second.at[e]);
  (Pack &)param[i] = p, (Pack &)m[i] = first, (Pack &)v[i] = second;
}

// The launch folds the corrections and the rate into three factors, and the root and the division
// are the hardware's approximate ones, so that a thread does little but move 16-byte packs.
// @tune BLOCK = 256, 128, 512
// @launch adamw<<<cdiv(n, 4 * BLOCK), BLOCK>>>(param, grad, m, v, n, beta1, beta2, rate / correction1, 1 / sqrt(correction2), eps, rate * decay)
struct alignas(16) Pack {
  float at[4];
};

__global__ void adamw(float *__restrict__ param, const float *__restrict__ grad,
                      float *__restrict__ m, float *__restrict__ v, int n, float beta1, float beta2,
                      float size, float unbias, float eps, float shrink) {
  auto step = [&](float &p, float g, float &first, float &second) {
    first = beta1 * first + (1 - beta1) * g;
    second = beta2 * second + (1 - beta2) * g * g;
    float root;
    asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(second));
    p -= __fdividef(size * first, root * unbias + eps) + shrink * p;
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

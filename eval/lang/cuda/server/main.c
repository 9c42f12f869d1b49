// kernelite-compiler NVRTC INCLUDE CCCL [FOLDER…]: the server that compiler_start runs in a
// sandbox.
#include <stdio.h>

#include "eval/lang/cuda/server/server.h"

int main(int argc, char **argv) {
  if (argc < 4) {
    fputs("kernelite-compiler is started by kernelite, not by hand\n", stderr);
    return ERROR_INPUT;
  }
  server_run(
      &(Toolkit){.nvrtc = argv[1],
                 .include = argv[2],
                 .cccl = argv[3],
                 .user_includes = {.items = (const char **)argv + 4, .count = (size_t)argc - 4}});
  return 0;
}

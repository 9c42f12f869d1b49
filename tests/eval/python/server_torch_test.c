// PyTorch itself, in the sandbox.
#include "tests/eval/python/caller.h"

TEST(pytorch_computes_and_traces) {
  Python *python;
  PythonSession *session = start_session(&python, (PythonConfig){0});
  const char *result =
      run_text(session,
               "import torch\n"
               "from torch.utils.flop_counter import FlopCounterMode\n"
               "x = torch.ones(4, 4, device='meta')\n"
               "with FlopCounterMode(display=False) as counter: (x @ x).softmax(0)\n"
               "result = [torch.ones(3).sum().item(), counter.get_total_flops()]",
               60);
  assert_ok(result);
  assert_string_equal(result, "[3,128]");
  assert_fails(run_text(session, "import torch\ntorch.ones(2 << 30)", 0),
               "modèle.py:2: it needs more memory");
}

// All that torch.compile does for a GPU, short of loading a kernel.
TEST(inductor_and_triton_have_their_files_and_compilers) {
  Python *python;
  PythonSession *session = start_session(&python, (PythonConfig){.gpu = true});
  const char *result =
      run_text(session,
               "import torch, triton\n"
               "from torch._inductor.codecache import PyCodeCache\n"
               "from triton.backends.compiler import GPUTarget\n"
               "from triton.runtime.build import compile_module_from_src\n"
               "x = torch.ones(2, 2)\n"
               "product = torch.compile(lambda x: x @ x)(x)\n"
               "kernel = PyCodeCache.load('import triton, triton.language as tl\\n@triton.jit\\n'\n"
               "                          'def k(x): tl.store(x, tl.load(x) + 1)\\n').k\n"
               "source = triton.compiler.ASTSource(kernel, {'x': '*fp32'})\n"
               "cubin = triton.compile(source, GPUTarget('cuda', 90, 32)).asm['cubin']\n"
               "launcher = compile_module_from_src('''#include <Python.h>\n"
               "  static PyModuleDef m = {PyModuleDef_HEAD_INIT, \"m\"};\n"
               "  PyMODINIT_FUNC PyInit_m(void) { return PyModule_Create(&m); }''', 'm')\n"
               "import subprocess\n"
               "libraries = subprocess.check_output(['/sbin/ldconfig', '-p'])\n"
               "result = [product.sum().item(), cubin[1:4].decode(), launcher.__name__,\n"
               "          b'libc.so' in libraries]",
               120);
  assert_ok(result);
  assert_string_equal(result, "[8,\"ELF\",\"m\",true]");
}

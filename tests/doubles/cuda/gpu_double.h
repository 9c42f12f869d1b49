// gpu_double.h: puts a stand-in GPU in front of a test, or of the programs that it starts.
//
//   gpu_double_use("arch=80,zero_records=2");
//   … kernelite eval --device cuda …
//
// The stand-ins for libcuda, CUPTI, cuBLASLt, cuDNN and NVML lie in the build folder's doubles/.
// They run kernels through the simulator as hardware would, blind to races and garbage, and abort
// on a call that NVIDIA's documentation forbids. settings.h lists the settings, among them the
// failures.
#pragma once

// Sets LD_LIBRARY_PATH, which passes into any sandbox. It carries the settings too, as the name of
// an empty folder: BUILD/doubles:ANYWHERE/stand-in/arch=80,zero_records=2.
void gpu_double_use(const char *settings);

// The same for the calling process, whose loader has already read that variable. Settings are read
// once, so a test that calls this needs a process of its own.
void gpu_double_load(const char *settings);

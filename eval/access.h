// access.h: what a kernel may do with a buffer.
#pragma once

typedef enum {
  ACCESS_INPUT,   // writing it is a cheat
  ACCESS_INOUT,   // initialised, and may be written
  ACCESS_OUTPUT,  // uninitialised when the run starts
  ACCESS_SCRATCH, // uninitialised too, and nobody reads it afterwards
} Access;

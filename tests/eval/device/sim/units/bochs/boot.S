// A boot sector: loads the rest of the disk after itself, enters 64-bit mode with every vector
// register on, and calls guest_main.
  .section .boot, "ax"
  .code16
  xor %ax, %ax
  mov %ax, %ds
  mov %ax, %ss
  mov $0x7C00, %sp
load:
  mov $0x42, %ah
  mov $request, %si
  int $0x13
  addl $64, sector
  addw $0x800, segment
  cmpw $0x7000, segment
  jb load

  // Three levels of page tables map the first 2 MiB as one page.
  cli
  movl $0x2003, 0x1000
  movl $0x3003, 0x2000
  movl $0x83, 0x3000
  mov $0x1000, %eax
  mov %eax, %cr3
  mov $0x40620, %eax // XSAVE, SSE and its exceptions, and long page entries
  mov %eax, %cr4
  mov $0xC0000080, %ecx // EFER: long mode
  mov $0x100, %eax
  xor %edx, %edx
  wrmsr
  lgdt descriptors
  mov $0x80000023, %eax // paging, the FPU, and protection
  mov %eax, %cr0
  ljmp $8, $start

  .code64
start:
  xor %ecx, %ecx
  mov $0xE7, %eax // the state of x87, SSE, AVX and AVX-512
  xsetbv
  mov $0x90000, %esp
  call guest_main

request:
  .word 16, 64, 0
segment:
  .word 0x7E0
sector:
  .quad 1
table:
  .quad 0, 0x00209A0000000000 // a segment of 64-bit code
descriptors:
  .word 15
  .long table

  .org 510
  .word 0xAA55
  .section .note.GNU-stack, "", @progbits

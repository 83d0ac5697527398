/* QEMU's mps2-an386 board. Put your chip's addresses and sizes here. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM : ORIGIN = 0x20000000, LENGTH = 64K
}

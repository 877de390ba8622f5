/* QEMU's mps2-an385. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}

/* Where the loader puts the capture's length, and the capture. */
CAPTURE_LENGTH = 0x21000000;
CAPTURE = 0x21000004;

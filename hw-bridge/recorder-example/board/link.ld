ENTRY(Reset_Handler)

MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) } > RAM AT > FLASH
    .bss : { *(.bss*) *(COMMON) } > RAM AT > RAM
    /* QEMU fills every segment at each reset, so this is in none. */
    .noinit (NOLOAD) : { *(.noinit*) } > RAM :NONE
}

data_start = ADDR(.data);
data_size = SIZEOF(.data);
data_image = LOADADDR(.data);
bss_start = ADDR(.bss);
bss_size = SIZEOF(.bss);
stack_top = ORIGIN(RAM) + LENGTH(RAM);

# FREERTOS is the folder of the kernel's source, which has tasks.c.
ifndef FREERTOS
$(error Set FREERTOS to the folder of the kernel's source)
endif
PORT = $(FREERTOS)/portable/GCC/ARM_CM3
SOURCES = main.c board/board.c board/string.c $(PORT)/port.c \
	$(addprefix $(FREERTOS)/,tasks.c queue.c list.c portable/MemMang/heap_4.c)
CFLAGS = -mcpu=cortex-m3 -mthumb -Os -g -Wall -Wextra -ffreestanding -I. -Iboard -I$(FREERTOS)/include -I$(PORT)

.PHONY: firmware.elf
firmware.elf:
	arm-none-eabi-gcc $(CFLAGS) -nostdlib -Tboard/link.ld -o $@ $(SOURCES) -lgcc

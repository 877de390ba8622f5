# The recorder's examples, for QEMU's mps2-an385. `make recorder-example` at the top sets these up.
# FREERTOS is the folder of the kernel's source. FLAGS may change any setting, and APP may
# name another folder with a FreeRTOS application.
OUT ?= .
ARM_GCC ?= arm-none-eabi-gcc
CPU ?= cortex-m3
LINK ?= board/link.ld
APP ?= freertos
PORT ?= $(FREERTOS)/portable/GCC/ARM_CM3

BUGS := inversion deadlock lock_order queue_full late_period starvation leak
COMPILE = $(ARM_GCC) -mcpu=$(CPU) -mthumb -std=c99 -Os -g -Wall -Wextra -ffreestanding \
	-ffunction-sections -Iboard -I../recorder -nostdlib -T$(LINK) -Wl,--gc-sections -o $@
COMMON := board/board.c board/string.c ../recorder/ctf_recorder.c
KERNEL = $(addprefix $(FREERTOS)/,tasks.c queue.c list.c timers.c event_groups.c stream_buffer.c \
	portable/MemMang/heap_4.c) $(wildcard $(PORT)/*.c)
INPUTS := Makefile $(wildcard board/* ../recorder/*.[ch] ../recorder/ctf/*)

all: $(patsubst %,$(OUT)/%.elf,healthy $(BUGS) crash bare_metal)

$(OUT)/bare_metal.elf: $(INPUTS) $(wildcard bare-metal/*)
	$(COMPILE) -Ibare-metal $(FLAGS) bare-metal/main.c $(COMMON) -lgcc

$(OUT)/crash.elf: MODE := -DCTF_MODE=CTF_RING

$(OUT)/%.elf: $(INPUTS) $(wildcard freertos/*)
	$(COMPILE) -I$(APP) -Ifreertos -I$(FREERTOS)/include -I$(PORT) -DBUG=$(shell echo $* | tr a-z A-Z) $(MODE) \
		$(FLAGS) $(wildcard $(APP)/*.c) $(COMMON) $(KERNEL) -lgcc

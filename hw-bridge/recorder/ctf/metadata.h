/* The metadata, which goes into sections that take no flash. Part of ctf_recorder.c.
 *
 * .ctf_metadata is TSDL with three places for what only the linked program shows. The host fills
 * in ${uuid} and ${frequency} from ctf_recorder_identity, and ${interrupts} from the vector table.
 * It then adds the classes of .ctf_sites.
 */

#define TSDL(text) __asm__(CTF_IN_SECTION_(".ctf_metadata", ".ascii " CTF_EXPAND_AND_QUOTE_(text)));

TSDL("/* CTF 1.8 */\n\n"
     "typealias integer { size = 8; align = 8; } := u8;\n"
     "typealias integer { size = 16; align = 8; } := u16;\n"
     "typealias integer { size = 32; align = 8; } := u32;\n"
     "typealias integer { size = 64; align = 8; } := u64;\n"
     "typealias integer { size = 32; align = 8; signed = true; } := i32;\n"
     "typealias integer { size = 64; align = 8; signed = true; } := i64;\n"
     "typealias integer { size = 32; align = 8; base = 16; } := x32;\n"
     "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n")
#if __SIZEOF_POINTER__ == 8
TSDL("typealias integer { size = 64; align = 8; base = 16; } := address;\n")
#else
TSDL("typealias integer { size = 32; align = 8; base = 16; } := address;\n")
#endif

#if CTF_CORTEX_M
#define INTERRUPT_LABELS "{ none = 0, SysTick = 15${interrupts} }"
#else
#define INTERRUPT_LABELS "{ none = 0 }"
#endif

TSDL("typealias enum : u8 " INTERRUPT_LABELS " := irq8;\n"
     "typealias enum : u32 " INTERRUPT_LABELS " := irq32;\n\n"
     "trace {\n"
     "\tmajor = 1;\n"
     "\tminor = 8;\n"
     "\tbyte_order = le;\n"
     "\tuuid = \"${uuid}\";\n"
     "\tpacket.header := struct { x32 magic; u8 uuid[16]; };\n"
     "};\n\n"
     "env { tracer_name = \"ctf_recorder\"; };\n\n"
     "clock { name = cycles; freq = ${frequency}; };\n\n"
     "typealias integer { size = 16; align = 8; map = clock.cycles.value; } := time16;\n"
     "typealias integer { size = 32; align = 8; map = clock.cycles.value; } := time32;\n"
     "typealias integer { size = 64; align = 8; map = clock.cycles.value; } := time64;\n\n"
     "stream {\n"
     "\tpacket.context := struct {\n"
     "\t\tu16 content_size;\n"
     "\t\tu16 packet_size;\n"
     "\t\ttime64 timestamp_begin;\n"
     "\t\ttime64 timestamp_end;\n"
     "\t\tu32 packet_seq_num;\n"
     "\t\tu32 events_discarded;\n")
#if CTF_CRC
/* Any scheme can be read, so that the UUID shows a packet that has none. */
TSDL("\t\tenum : u32 { none = 0, crc32 = 3, other = 1 ... 2, other = 4 ... 4294967295 } "
     "checksum_scheme;\n"
     "\t\tx32 checksum;\n"
     "\t\tvariant <checksum_scheme> { x32 none; struct { x32 header_crc32; } crc32; x32 other; } "
     "header;\n")
#endif
TSDL("\t};\n"
     "\tevent.header := struct {\n"
     "\t\tenum : u8 { compact = 0 ... 251, late = 252, site = 253, full = 254 } id;\n"
     "\t\tvariant <id> {\n"
     "\t\t\tstruct { time16 timestamp; } compact;\n"
     "\t\t\tstruct { u8 id; time32 timestamp; } late;\n"
     "\t\t\tstruct { u32 id; time16 timestamp; } site;\n"
     "\t\t\tstruct { u32 id; time64 timestamp; } full;\n"
     "\t\t} v;\n"
     "\t};\n")
#if CTF_CORES > 1
TSDL("\tevent.context := struct { u8 cpu_id; };\n")
#endif
TSDL("};\n\n")

/* `hundreds` is "", "1" or "2". */
#define CLASS(name, hundreds, id, fields) \
    TSDL("event { name = \"" name \
         "\"; id = " hundreds CTF_EXPAND_AND_QUOTE_(id) "; fields := struct { " fields "}; };\n")

#define FIELDS_0(type, first, second) ""
#define FIELDS_1(type, first, second) type " _" first "; "
#define FIELDS_2(type, first, second) type " _" first "; " type " _" second "; "

#define NUMBERS(name, id, fields, first, second) \
    CLASS(name, "", id, fields("u8", first, second)) \
    CLASS(name, "1", id, fields("u32", first, second))
#define PLAIN_CLASS(name, id, count, first, second) \
    NUMBERS(#name, id, FIELDS_##count, #first, #second)
#define INTERRUPTS_CLASS(name, id, count, first, second) \
    NUMBERS(#name, id, FIELDS_##count, #first, #second) \
    CLASS(#name, "2", id, "irq32 in_irq; " FIELDS_##count("u32", #first, #second))
#define NAME_CLASS(name, id, object) \
    CLASS(name, "", id, "u8 " object "; string name; ") \
    CLASS(name, "1", id, "u32 " object "; string name; ")

CLASS("recorder_boot", "", CTF_BOOT_ID_, "")
CLASS("print", "", CTF_PRINT_ID_, "string text; ")
CLASS("fault", "", CTF_FAULT_ID_, "address pc; irq32 in_irq; ")
#if CTF_CORTEX_M
CLASS("fault", "", CTF_EXCEPTION_ID_,
      "x32 r0; x32 r1; x32 r2; x32 r3; x32 r12; x32 lr; x32 pc; x32 xpsr; "
      "x32 r8; x32 r9; x32 r10; x32 r11; x32 r4; x32 r5; x32 r6; x32 r7; x32 sp; "
      "x32 cfsr; x32 hfsr; x32 mmfar; x32 bfar; irq32 in_irq; ")
#endif
#if CTF_INTERRUPTS
CLASS("isr_enter", "", 85, "irq8 irq; ")
CLASS("isr_enter", "1", 85, "irq32 irq; ")
CLASS("isr_exit", "", 86, "")
#endif

#ifdef CTF_FREERTOS_H
#if CTF_TASKS
CTF_TASK_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
NAME_CLASS("task_name", CTF_TASK_NAME_ID_, "task")
NAME_CLASS("idle_task_name", CTF_IDLE_NAME_ID_, "task")
#endif
#if CTF_SCHEDULER
CTF_SCHEDULER_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
#endif
#if CTF_NOTIFICATIONS
CTF_NOTIFICATION_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
#endif
#if CTF_QUEUES
CTF_QUEUE_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
NAME_CLASS("queue_name", CTF_QUEUE_NAME_ID_, "queue")
#endif
#if CTF_LOCKS
CTF_LOCK_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
NAME_CLASS("mutex_name", CTF_MUTEX_NAME_ID_, "mutex")
NAME_CLASS("semaphore_name", CTF_SEMAPHORE_NAME_ID_, "semaphore")
#endif
#if CTF_STREAM_BUFFERS
CTF_STREAM_BUFFER_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
#endif
#if CTF_EVENT_GROUPS
CTF_EVENT_GROUP_CLASSES_(INTERRUPTS_CLASS, PLAIN_CLASS)
#endif
#if CTF_TIMERS
CLASS("timer_command", "", CTF_TIMER_COMMAND_ID_,
      "u32 timer; enum : u8 { start = 0 ... 1, reset = 2, stop = 3, change_period = 4, delete = 5, "
      "start_from_isr = 6, reset_from_isr = 7, stop_from_isr = 8, change_period_from_isr = 9 } "
      "command; ")
CLASS("timer_expire", "", CTF_TIMER_EXPIRE_ID_, "address callback; u32 timer; string name; ")
#endif
#if CTF_HEAP
CLASS("malloc", "", CTF_MALLOC_ID_, "address block; address call_site; u32 bytes; ")
CLASS("free", "", CTF_FREE_ID_, "address block; ")
#endif
#endif

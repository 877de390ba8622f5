/* The recorder's only source file. Its parts are in ctf/. */
#include "ctf_recorder.h"

#include <stdarg.h>

#ifdef CTF_FREERTOS_H
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"
#endif

#include "ctf/events.h"

/* Each of these builds on those before it. */
/* clang-format off */
#include "ctf/port.h"
#include "ctf/layout.h"
#include "ctf/metadata.h"
#include "ctf/buffer.h"
#include "ctf/runs.h"
#include "ctf/recording.h"
#include "ctf/faults.h"
#include "ctf/draining.h"
#ifdef CTF_FREERTOS_H
#include "ctf/kernel.h"
#endif
/* clang-format on */

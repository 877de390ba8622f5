#include "logger.h"

#include "FreeRTOS.h"
#include "event_groups.h"
#include "semphr.h"
#include "stream_buffer.h"
#include "task.h"
#include "timers.h"

enum { SENSOR_LIVES = 1, RADIO_LIVES = 2, BATCH = 16 };

static QueueHandle_t samples;
static SemaphoreHandle_t spi, files, config;
static StreamBufferHandle_t batches;
static EventGroupHandle_t lives;
static TaskHandle_t settings_task, compressor_task;

static struct {
    uint32_t conversions, sent_samples, received_samples, control_steps, spi_uses, frames, batches,
        autosaves;
} counts;

static bool has_begun(enum bug bug) {
    return BUG == bug && xTaskGetTickCount() >= pdMS_TO_TICKS(1000);
}

/* Whether this is the one time that the bug strikes. */
static bool strikes(enum bug bug) {
    static bool has_struck;
    const bool is_now = has_begun(bug) && !has_struck;
    has_struck = has_struck || is_now;
    return is_now;
}

static void take(SemaphoreHandle_t lock) {
    xSemaphoreTake(lock, portMAX_DELAY);
    counts.spi_uses += lock == spi;
}

void TIMER1_Handler(void) {
    ctf_isr_enter();
    TIMER1->interrupt = 1;
    BaseType_t has_woken = pdFALSE;
    const uint16_t millivolts = (uint16_t)(3200 + ++counts.conversions * 7 % 200);
    counts.sent_samples += xQueueSendFromISR(samples, &millivolts, &has_woken) == pdPASS;
    portYIELD_FROM_ISR(has_woken);
    ctf_isr_exit();
}

static void control(void *unused) {
    (void)unused;
    for (TickType_t due = xTaskGetTickCount();;) {
        vTaskDelayUntil(&due, pdMS_TO_TICKS(2));
        CTF_SPAN_BEGIN("control_step");
        counts.control_steps++;
        board_work(120);
        CTF_SPAN_END("control_step");
    }
}

static void sensor(void *unused) {
    (void)unused;
    board_start_timer1(1300);
    for (;;) {
        uint16_t batch[BATCH];
        for (int at = 0; at < BATCH; at++) {
            xQueueReceive(samples, &batch[at], portMAX_DELAY);
            counts.received_samples++;
            board_work(60);
        }
        CTF_VALUE("millivolts", batch[0]);
        if (strikes(QUEUE_FULL)) {
            vTaskDelay(pdMS_TO_TICKS(25));
        }
        counts.batches += xStreamBufferSend(batches, batch, sizeof batch, 0) == sizeof batch;
        xEventGroupSetBits(lives, SENSOR_LIVES);
    }
}

__attribute__((noinline)) static uint32_t *new_frame(uint32_t number) {
    uint32_t *frame = (uint32_t *)pvPortMalloc(48);
    frame[0] = number;
    return frame;
}

__attribute__((noinline)) static uint32_t parse_reply(const uint32_t *reply) {
    return *(const volatile uint32_t *)reply + 1;
}

static void radio(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(10));
        uint32_t *frame = new_frame(++counts.frames);
        take(spi);
        board_work(300);
        const uint32_t next = parse_reply(strikes(CRASH) ? (const uint32_t *)0xdead0000 : frame);
        xSemaphoreGive(spi);
        if (next % 25 == 0) {
            CTF_LOG("frame %lu went to %s", (unsigned long)frame[0], "the gateway");
        }
        if (BUG != LEAK || next % 8 != 0) {
            vPortFree(frame);
        }
        xEventGroupSetBits(lives, RADIO_LIVES);
    }
}

static void hold_both(SemaphoreHandle_t outer, SemaphoreHandle_t inner, TickType_t pause) {
    take(outer);
    if (pause != 0) {
        vTaskDelay(pause);
    }
    take(inner);
    board_work(150);
    xSemaphoreGive(inner);
    xSemaphoreGive(outer);
}

static void storage(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(50));
        hold_both(files, config, 0);
        if (strikes(LATE_PERIOD)) {
            vTaskSuspendAll();
            board_work(5000);
            xTaskResumeAll();
        }
    }
}

static void autosave(TimerHandle_t timer) {
    (void)timer;
    counts.autosaves++;
    xTaskNotifyGive(settings_task);
}

static void settings(void *unused) {
    (void)unused;
    for (;;) {
        ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
        if (strikes(LOCK_ORDER) || strikes(DEADLOCK)) {
            hold_both(config, files, BUG == DEADLOCK ? pdMS_TO_TICKS(60) : 0);
        } else {
            hold_both(files, config, 0);
        }
    }
}

static void compressor(void *unused) {
    (void)unused;
    for (;;) {
        const bool is_asked = ulTaskNotifyTake(pdTRUE, pdMS_TO_TICKS(97)) != 0;
        board_work(is_asked ? 30000 : strikes(STARVATION) ? 120000 : 1000);
    }
}

static void writer(void *unused) {
    (void)unused;
    for (;;) {
        uint16_t batch[BATCH];
        xStreamBufferReceive(batches, batch, sizeof batch, portMAX_DELAY);
        take(spi);
        if (strikes(INVERSION)) {
            xTaskNotifyGive(compressor_task);
        }
        board_work(900);
        xSemaphoreGive(spi);
    }
}

static void watchdog(void *unused) {
    (void)unused;
    for (;;) {
        xEventGroupWaitBits(lives, SENSOR_LIVES | RADIO_LIVES, pdTRUE, pdTRUE, portMAX_DELAY);
    }
}

static QueueHandle_t named(QueueHandle_t queue, const char *name) {
    vQueueAddToRegistry(queue, name);
    return queue;
}

void logger_start(void) {
    samples = named(xQueueCreate(8, sizeof(uint16_t)), "samples");
    spi = named(BUG == INVERSION ? xSemaphoreCreateBinary() : xSemaphoreCreateMutex(), "spi");
    if (BUG == INVERSION) {
        xSemaphoreGive(spi);
    }
    files = named(xSemaphoreCreateMutex(), "files");
    config = named(xSemaphoreCreateMutex(), "config");
    batches = xStreamBufferCreate(512, BATCH * sizeof(uint16_t));
    lives = xEventGroupCreate();
    xTimerStart(xTimerCreate("autosave", pdMS_TO_TICKS(70), pdTRUE, NULL, autosave), 0);

    xTaskCreate(control, "control", configMINIMAL_STACK_SIZE, NULL, 6, NULL);
    xTaskCreate(sensor, "sensor", configMINIMAL_STACK_SIZE, NULL, 5, NULL);
    xTaskCreate(radio, "radio", configMINIMAL_STACK_SIZE, NULL, 4, NULL);
    xTaskCreate(watchdog, "watchdog", configMINIMAL_STACK_SIZE, NULL, 4, NULL);
    xTaskCreate(storage, "storage", configMINIMAL_STACK_SIZE, NULL, 3, NULL);
    xTaskCreate(settings, "settings", configMINIMAL_STACK_SIZE, NULL, 3, &settings_task);
    xTaskCreate(compressor, "compressor", configMINIMAL_STACK_SIZE, NULL, 2, &compressor_task);
    xTaskCreate(writer, "writer", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
}

void logger_report(void) {
    board_report("conversions", counts.conversions);
    board_report("sent_samples", counts.sent_samples);
    board_report("received_samples", counts.received_samples);
    board_report("control_steps", counts.control_steps);
    board_report("spi_uses", counts.spi_uses);
    board_report("frames", counts.frames);
    board_report("batches", counts.batches);
    board_report("autosaves", counts.autosaves);
}

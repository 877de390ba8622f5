/* Makes the kernel's rarer calls, each after a line that says which. Its clock has 24 bits, and
 * wraps several times in one tickless sleep. */
#include "FreeRTOS.h"
#include "event_groups.h"
#include "message_buffer.h"
#include "semphr.h"
#include "task.h"
#include "timers.h"

static SemaphoreHandle_t signal;
static MessageBufferHandle_t messages;
static TaskHandle_t main_task;

static void drain_all(void) {
    ctf_flush();
    while (ctf_drain(uart_send)) {
    }
}

/* It does not record its entry. */
void TIMER1_Handler(void) {
    TIMER1->control = 0;
    TIMER1->interrupt = 1;
    BaseType_t has_woken = pdFALSE;
    xSemaphoreGiveFromISR(signal, &has_woken);
    xMessageBufferSendFromISR(messages, "abc", 3, &has_woken);
    xMessageBufferSendFromISR(messages, "too long for the rest", 21, &has_woken);
    xTaskNotifyFromISR(main_task, 1, eSetBits, &has_woken);
    portYIELD_FROM_ISR(has_woken);
}

static void end_itself(void *unused) {
    (void)unused;
    vTaskDelete(NULL);
}

static void spin(void *unused) {
    (void)unused;
    for (;;) {
    }
}

static void ring(TimerHandle_t timer) { (void)timer; }

static void use_objects(void) {
    uint8_t item = 0, text[8];
    CTF_LOG("queues");
    QueueHandle_t queue = xQueueCreate(1, 1);
    xQueuePeek(queue, &item, 1);
    xQueueOverwrite(queue, &item);
    xQueueOverwrite(queue, &item);
    xQueuePeek(queue, &item, 0);
    xQueueSend(queue, &item, 1);
    vQueueDelete(queue);

    CTF_LOG("locks");
    SemaphoreHandle_t mutex = xSemaphoreCreateRecursiveMutex();
    xSemaphoreTakeRecursive(mutex, 0);
    xSemaphoreTakeRecursive(mutex, 0);
    xSemaphoreGiveRecursive(mutex);
    xSemaphoreGiveRecursive(mutex);

    CTF_LOG("groups");
    EventGroupHandle_t group = xEventGroupCreate();
    xEventGroupSync(group, 0x100, 0x300, 1);
    xEventGroupClearBits(group, 0x100);

    CTF_LOG("interrupt");
    signal = xSemaphoreCreateCounting(3, 0);
    vQueueAddToRegistry(signal, "signal");
    messages = xMessageBufferCreate(24);
    board_start_timer1(2500);
    xSemaphoreTake(signal, portMAX_DELAY);
    xMessageBufferReceive(messages, text, sizeof text, 0);
    xTaskNotifyWait(0, 0, NULL, 0);
    xTaskNotifyWait(0, 0, NULL, 0);

    CTF_LOG("timers");
    xTimerChangePeriod(xTimerCreate("once", 100, pdFALSE, NULL, ring), 1, 0);
    vTaskDelay(3);
}

static void use_tasks(void) {
    CTF_LOG("tasks");
    TaskHandle_t low;
    xTaskCreate(spin, "low", configMINIMAL_STACK_SIZE, NULL, 1, &low);
    board_work(2000);
    vTaskPrioritySet(low, 2);
    vTaskDelay(1);
    vTaskSuspend(low);
    vTaskResume(low);
    vTaskDelete(low);

    CTF_LOG("many tasks");
    for (int count = 0; count < 300; count++) {
        xTaskCreate(end_itself, count % 2 ? "odd" : "even", configMINIMAL_STACK_SIZE, NULL, 4,
                    NULL);
        vTaskDelay(3);
        drain_all();
    }
}

static void run(void *unused) {
    (void)unused;
    use_objects();
    use_tasks();
    const uint32_t before = ~TIMER0->value;
    CTF_LOG("sleep");
    vTaskDelay(pdMS_TO_TICKS(5000));
    CTF_LOG("awake");
    board_report("slept", ~TIMER0->value - before);
    drain_all();
    board_report("end", 0);
    vTaskSuspend(NULL);
}

int main(void) {
    xTaskCreate(run, "main", 1024, NULL, 3, &main_task);
    vTaskStartScheduler();
    return 0;
}

/* A FreeRTOS project with no tracing, on which to try docs/freertos.md. Its radio is sometimes
 * late. */
#include "FreeRTOS.h"
#include "semphr.h"
#include "task.h"

static SemaphoreHandle_t spi;

static void use_spi(uint32_t microseconds) {
    xSemaphoreTake(spi, portMAX_DELAY);
    board_work(microseconds);
    xSemaphoreGive(spi);
}

static void radio(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(10));
        use_spi(200);
    }
}

static void compressor(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(290));
        board_work(25000);
    }
}

static void logger(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(7));
        use_spi(2500);
    }
}

void vApplicationIdleHook(void);

void vApplicationIdleHook(void) {
    // There is nothing to do.
}

int main(void) {
    spi = xSemaphoreCreateBinary();
    xSemaphoreGive(spi);
    xTaskCreate(radio, "radio", configMINIMAL_STACK_SIZE, NULL, 3, NULL);
    xTaskCreate(compressor, "compressor", configMINIMAL_STACK_SIZE, NULL, 2, NULL);
    xTaskCreate(logger, "logger", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    vTaskStartScheduler();
    return 0;
}

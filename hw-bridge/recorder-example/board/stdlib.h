/* FreeRTOS includes this, but needs nothing of it. */

/* A data logger, as a small product might be built. */
#ifndef LOGGER_H
#define LOGGER_H

/* -DBUG=... plants one of these, a second after the start. */
enum bug {
    HEALTHY,
    INVERSION,
    DEADLOCK,
    LOCK_ORDER,
    QUEUE_FULL,
    LATE_PERIOD,
    STARVATION,
    LEAK,
    CRASH
};

#ifndef BUG
#define BUG HEALTHY
#endif

void logger_start(void);

/* Reports what the logger has counted of its own work. */
void logger_report(void);

#endif

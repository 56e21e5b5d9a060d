/* The UART and the timer of a LiteX SoC, with no C library. */
#ifndef BOARD_H
#define BOARD_H

/* A `printf` to the UART that knows only %s, %u and %%. */
__attribute__((format(printf, 1, 2))) void print(const char *format, ...);

/* The low 32 bits of the cycles since reset. The SoC needs `timer_uptime=True`. */
unsigned now(void);

/* Stop. A simulation ends with this exit status. start.S calls it with what `main` returns. */
__attribute__((noreturn)) void halt(int status);

#endif

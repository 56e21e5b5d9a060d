#include "board.h"

#include <stdarg.h>
#include <stdint.h>

#include "csr.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define END_OF_TEXT 4 /* console.cc takes the byte after it as the exit status */

static void put_character(char character) {
    while (REGISTER(CSR_UART_TXFULL_ADDR)) {}
    REGISTER(CSR_UART_RXTX_ADDR) = (uint8_t)character;
}

static void put_text(const char *text) {
    while (*text) put_character(*text++);
}

static void put_number(unsigned number) {
    if (number >= 10) put_number(number / 10);
    put_character((char)('0' + number % 10));
}

void print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || !format[1]) put_character(*format);
        else if (*++format == 's') put_text(va_arg(arguments, const char *));
        else if (*format == 'u') put_number(va_arg(arguments, unsigned));
        else if (*format == '%') put_character('%');
        else {
            /* Its argument has an unknown type, so the later ones cannot be found. */
            put_text(format - 1);
            break;
        }
    }
    va_end(arguments);
}

unsigned now(void) {
    REGISTER(CSR_TIMER0_UPTIME_LATCH_ADDR) = 1;
    return REGISTER(CSR_TIMER0_UPTIME_CYCLES_ADDR + 4);
}

void halt(int status) {
    put_character(END_OF_TEXT);
    put_character((char)status);
    for (;;) {}
}

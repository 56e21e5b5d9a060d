/* Checks a BLS signature on the pairing core, and then two changed copies of it. */
#include "csr.h"
#include "mem.h"
#include "pairing.h"
#include "sha256.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define END_OF_TEXT 4 /* which ends the simulation */

/* py_ecc made these, in Ethereum's scheme. */
static const uint8_t message[] = "Pairings on an FPGA";
static const uint8_t key[48] = {
    0xa5, 0x98, 0x24, 0x86, 0x3e, 0x76, 0xc2, 0xfb, 0xf0, 0xb0, 0xdb, 0xcb, 0x33, 0xe6, 0xf7, 0x97,
    0xeb, 0xb7, 0x1d, 0xbe, 0x83, 0x19, 0x8a, 0xcb, 0x71, 0x3f, 0xec, 0x5b, 0x9f, 0x06, 0x13, 0x14,
    0x2d, 0x14, 0xe1, 0xfa, 0x80, 0xcc, 0xe7, 0xd7, 0x78, 0xe2, 0x50, 0xa6, 0x1d, 0xc0, 0x5e, 0x23,
};
static const uint8_t signature[96] = {
    0xad, 0xcd, 0x48, 0x4e, 0x61, 0x46, 0xe5, 0x0b, 0x99, 0x95, 0x02, 0x1f, 0x23, 0x2f, 0x76, 0xe0,
    0x3a, 0x9d, 0x31, 0xa0, 0x43, 0xb8, 0xc3, 0x5a, 0xe4, 0xd4, 0x2e, 0x3c, 0xc5, 0xa7, 0x5c, 0x65,
    0x58, 0x93, 0xcf, 0xf1, 0x84, 0xca, 0x2e, 0x15, 0xb0, 0x34, 0xd8, 0xb3, 0x16, 0xfc, 0x22, 0x28,
    0x0c, 0x82, 0x05, 0x15, 0x72, 0xab, 0x4e, 0x4d, 0x47, 0x6a, 0xc0, 0x34, 0xe1, 0xf9, 0xf4, 0x87,
    0x6f, 0x22, 0x29, 0xcf, 0x9f, 0x01, 0xbb, 0x11, 0x1a, 0x70, 0x98, 0xb1, 0xeb, 0xb4, 0xc4, 0x13,
    0x6f, 0x58, 0xb4, 0x5f, 0x23, 0x78, 0xc6, 0xcd, 0x2e, 0x16, 0x24, 0x09, 0x2a, 0xe1, 0xa9, 0xde,
};

static void put_character(char character) {
    while (REGISTER(CSR_UART_TXFULL_ADDR)) {}
    REGISTER(CSR_UART_RXTX_ADDR) = (uint8_t)character;
}

static void put_text(const char *text) {
    while (*text) put_character(*text++);
}

static void put_number(uint32_t number) {
    if (number >= 10) put_number(number / 10);
    put_character((char)('0' + number % 10));
}

/* The low word of the cycles since reset. */
static uint32_t now(void) {
    REGISTER(CSR_TIMER0_UPTIME_LATCH_ADDR) = 1;
    return REGISTER(CSR_TIMER0_UPTIME_CYCLES_ADDR + 4);
}

static int hash_parts(void *context, const pairing_part *parts, size_t count, uint8_t *digest) {
    sha256_state state;
    (void)context;
    sha256_begin(&state);
    for (size_t index = 0; index < count; index++) sha256_add(&state, parts[index].data, parts[index].length);
    sha256_end(&state, digest);
    return 0;
}

/* With the bits of `mask` flipped in one byte of the signature. */
static pairing_status check(pairing_device *core, const char *label, size_t place, uint8_t mask) {
    uint8_t copy[sizeof signature];
    for (size_t index = 0; index < sizeof copy; index++) copy[index] = signature[index];
    copy[place] ^= mask;

    uint32_t started = now();
    pairing_verdict verdict =
        pairing_bls_verify(core, key, sizeof key, message, sizeof message - 1, copy, sizeof copy, NULL, 0);
    uint32_t cycles = now() - started;

    put_text(label);
    put_text(verdict.valid ? ": accepted, as " : ": rejected, as ");
    put_text(verdict.subject);
    put_text(" ");
    put_text(verdict.reason);
    put_text("; ");
    put_number(cycles);
    put_text(" cycles, ");
    put_number((uint32_t)verdict.cycles);
    put_text(" of them on the core\n");
    return verdict.status;
}

int main(void) {
    pairing_device core;
    int passed = pairing_open(&core, (void *)PAIRING_BASE) == PAIRING_OK;
    core.sha256 = hash_parts;
    passed = passed && check(&core, "as signed", 0, 0) == PAIRING_OK;
    passed = passed && check(&core, "sign flipped", 0, 0x20) == PAIRING_INVALID;
    passed = passed && check(&core, "x changed", sizeof signature - 1, 1) == PAIRING_REFUSED;
    put_text(passed ? "PASS\n" : "FAIL\n");
    put_character(END_OF_TEXT);
    return 0;
}

/* SHA-256, after FIPS 180-4. */
#ifndef SHA256_H
#define SHA256_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t hash[8];
    uint32_t block[16];
    uint64_t length; /* in bytes, so far */
} sha256_state;

void sha256_begin(sha256_state *state);
void sha256_add(sha256_state *state, const uint8_t *data, size_t length);
void sha256_end(sha256_state *state, uint8_t digest[32]);

#endif

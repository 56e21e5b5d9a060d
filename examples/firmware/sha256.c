#include "sha256.h"

/* The first 32 bits of the fractions of the first primes' square roots, and of their cube roots. */
static const uint32_t initial[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
static const uint32_t constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint32_t rotate(uint32_t word, unsigned bits) { return word >> bits | word << (32 - bits); }

/* The message schedule replaces the block's words as it goes. */
static void compress(uint32_t *hash, uint32_t *w) {
    uint32_t a = hash[0], b = hash[1], c = hash[2], d = hash[3];
    uint32_t e = hash[4], f = hash[5], g = hash[6], h = hash[7];
    for (unsigned t = 0; t < 64; t++) {
        if (t >= 16) {
            uint32_t early = w[(t - 15) % 16], late = w[(t - 2) % 16];
            w[t % 16] += (rotate(early, 7) ^ rotate(early, 18) ^ early >> 3) + w[(t - 7) % 16] +
                (rotate(late, 17) ^ rotate(late, 19) ^ late >> 10);
        }
        uint32_t choice = (e & f) ^ (~e & g), majority = (a & b) ^ (a & c) ^ (b & c);
        uint32_t t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + constants[t] + w[t % 16];
        uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    hash[0] += a, hash[1] += b, hash[2] += c, hash[3] += d;
    hash[4] += e, hash[5] += f, hash[6] += g, hash[7] += h;
}

static void add_byte(sha256_state *state, uint8_t byte) {
    unsigned place = (unsigned)(state->length++ % 64);
    state->block[place / 4] = (place % 4 ? state->block[place / 4] << 8 : 0) | byte;
    if (place == 63) compress(state->hash, state->block);
}

void sha256_begin(sha256_state *state) {
    for (unsigned index = 0; index < 8; index++) state->hash[index] = initial[index];
    state->length = 0;
}

void sha256_add(sha256_state *state, const uint8_t *data, size_t length) {
    while (length--) add_byte(state, *data++);
}

void sha256_end(sha256_state *state, uint8_t digest[32]) {
    uint64_t bits = 8 * state->length;
    add_byte(state, 0x80);
    while (state->length % 64 != 56) add_byte(state, 0);
    state->block[14] = (uint32_t)(bits >> 32);
    state->block[15] = (uint32_t)bits;
    compress(state->hash, state->block);
    for (unsigned index = 0; index < 32; index++)
        digest[index] = (uint8_t)(state->hash[index / 4] >> (24 - 8 * (index % 4)));
}

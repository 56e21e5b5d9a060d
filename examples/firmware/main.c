#include "board.h"
#include "mem.h"
#include "pairing.h"
#include "sha256.h"
#include "signed.h"

static pairing_device core;

static int hash(void *context, const pairing_part *parts, size_t count, uint8_t *digest) {
    sha256_state *state = context;
    sha256_begin(state);
    for (size_t i = 0; i < count; i++) sha256_add(state, parts[i].data, parts[i].length);
    sha256_end(state, digest);
    return 0;
}

static pairing_status check(const char *label, const uint8_t candidate[96]) {
    unsigned started = now();
    pairing_verdict verdict =
        pairing_bls_verify(&core, key, sizeof key, message, sizeof message, candidate, 96, NULL, 0);
    unsigned cycles = now() - started;
    print("%s: %s, as %s %s; %u cycles, %u of them on the core\n", label,
          verdict.valid ? "accepted" : "rejected", verdict.subject, verdict.reason,
          cycles, (unsigned)verdict.cycles);
    return verdict.status;
}

int main(void) {
    if (pairing_open(&core, (void *)PAIRING_BASE) != PAIRING_OK) {
        print("cannot open the core\n");
        return 1;
    }
    sha256_state state;
    core.sha256 = hash;
    core.sha256_context = &state;

    int failed = check("genuine", signature) != PAIRING_OK;
    failed |= check("forged", forgery) != PAIRING_INVALID;
    signature[95] ^= 1;
    failed |= check("damaged", signature) != PAIRING_REFUSED;
    return failed;
}

// Clocks the Verilated SoC and prints what its UART sends, until the firmware halts.
#include <cstdio>

#include "Vsoc.h"

static constexpr int end_of_text = 4;  // The byte after it is the exit status.
static constexpr long most_cycles = 10'000'000;

int main() {
    Vsoc soc;
    soc.serial_source_ready = 1;
    bool halting = false;
    for (long cycle = 0; cycle < most_cycles; cycle++) {
        soc.clk = 0;
        soc.eval();
        if (soc.serial_source_valid) {
            if (halting) return soc.serial_source_data;
            halting = soc.serial_source_data == end_of_text;
            if (!halting) std::putchar(soc.serial_source_data);
        }
        soc.clk = 1;
        soc.eval();
    }
    std::printf("\nERROR: the firmware has not ended after %ld cycles\n", most_cycles);
    return 1;
}

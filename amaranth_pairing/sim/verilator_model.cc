// A Verilator model as the `Design` that clock_loop.h runs. ports.h is written for each design.

#include <algorithm>
#include <string>
#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {
template <typename T> void store(T &port, const uint32_t *words) { port = words[0]; }
void store(QData &port, const uint32_t *words) { port = QData(words[1]) << 32 | words[0]; }
template <std::size_t N> void store(VlWide<N> &port, const uint32_t *words) {
    std::copy_n(words, N, port.data());
}
template <typename T> void load(T &port, uint32_t *words) { words[0] = port; }
void load(QData &port, uint32_t *words) { words[0] = port; words[1] = port >> 32; }
template <std::size_t N> void load(VlWide<N> &port, uint32_t *words) { std::copy_n(port.data(), N, words); }

struct Context : VerilatedContext {
    Context() {
        threads(1);
        traceEverOn(VM_TRACE);
    }
};

#if VM_TRACE
struct TextSink : VerilatedVcdFile {
    std::string &text;

    explicit TextSink(std::string &text) : text(text) {}
    bool open(const std::string &) override { return true; }
    void close() override {}
    ssize_t write(const char *bytes, ssize_t size) override {
        text.append(bytes, size);
        return size;
    }
};
#endif

struct Design {
    Context context;
    Vtop top{&context};
    std::string waveform;
#if VM_TRACE
    TextSink sink{waveform};
    VerilatedVcdC writer{&sink};

    Design() {
        top.trace(&writer, 99);
        writer.open("");
    }
    void end_waveform() { writer.close(); }
    void record(uint64_t time) { writer.dump(time); }
#else
    void end_waveform() {}
    void record(uint64_t) {}
#endif
    // Arguments are looked up through the newest context, so this cannot wait for the first cycle.
    void fill_memories(const char *folder) {
        const std::string argument = std::string("+folder=") + folder;
        const char *arguments[] = {"", argument.c_str()};
        context.commandArgs(2, arguments);
        top.eval();
    }
    void settle() { top.eval(); }
    void rise() { top.clk = 1; top.eval(); }
    void fall() { top.clk = 0; top.eval(); }
#include "ports.h"
};
}

// The runtime's fallback clock, which some linkers want defined.
double sc_time_stamp() { return 0; }

#include "clock_loop.h"

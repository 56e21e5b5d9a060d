// A CXXRTL model as the `Design` that clock_loop.h runs. ports.h is written for each design.

#include <algorithm>
#include <string>
#include "top.cc"
#if TRACE
#include <cxxrtl/cxxrtl_vcd.h>
#endif

namespace {
template <size_t N> void store(cxxrtl::value<N> &port, const uint32_t *words) {
    std::copy_n(words, port.chunks, port.data);
}
template <size_t N> void store(cxxrtl::wire<N> &port, const uint32_t *words) { store(port.next, words); }
template <size_t N> void load(const cxxrtl::value<N> &port, uint32_t *words) {
    std::copy_n(port.data, port.chunks, words);
}
template <size_t N> void load(const cxxrtl::wire<N> &port, uint32_t *words) { load(port.curr, words); }

struct Design {
    cxxrtl_design::p_top top;
    std::string waveform;
#if TRACE
    cxxrtl::debug_items items;
    cxxrtl::vcd_writer writer;

    Design() {
        top.debug_info(&items, nullptr, "top ");
        writer.timescale(1, "ns");
        writer.add_without_memories(items);
    }
    void record(uint64_t time) {
        top.step();
        writer.sample(time);
        waveform += writer.buffer;
        writer.buffer.clear();
    }
#else
    void record(uint64_t) {}
#endif
    void end_waveform() {}
    void fill_memories(const char *) {}  // their contents are compiled in
    void settle() { top.step(); }
    void rise() { top.p_clk.set(true); top.step(); }
    // This step also carries the registers' new values to the outputs.
    void fall() { top.p_clk.set(false); top.step(); }
#include "ports.h"
};
}

#include "clock_loop.h"

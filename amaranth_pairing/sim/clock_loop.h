// The library's interface, for an engine's `Design`. Values cross as 32-bit words, least significant first.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace {
struct Run {
    Design design;
    uint64_t time = 0;
    bool settled = false;
    std::string taken;

    explicit Run(const char *folder) { design.fill_memories(folder); }
    void settle() {
        if (!settled) design.settle();
        settled = true;
    }
    // Inputs may change until the next edge, so the low half of a cycle is recorded only then.
    void record() {
        design.record(time);
        time += Design::half_period_ns;
    }
    void cycle() {
        record();
        design.rise();
        record();
        design.fall();
    }
};
}

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Run *model_open(const char *folder) { return new Run(folder); }
EXPORT void model_finish(Run *run) {
    run->settle();
    run->record();
    run->design.end_waveform();
}
EXPORT void model_close(Run *run) { delete run; }
// The text since the last call. The caller writes the file, since the engines mishandle a failure to write.
EXPORT const char *model_take_waveform(Run *run) {
    run->taken.clear();
    run->taken.swap(run->design.waveform);
    return run->taken.c_str();
}
EXPORT void model_set(Run *run, int port, const uint32_t *words) {
    run->design.set(port, words);
    run->settled = false;
}
EXPORT void model_get(Run *run, int port, uint32_t *words) {
    run->settle();
    run->design.get(port, words);
}
EXPORT int model_run(Run *run, int limit, int port, const uint32_t *wanted, int size) {
    std::vector<uint32_t> seen(size);
    run->settle();
    for (int cycle = 0; cycle < limit; cycle++) {
        if (size) {
            run->design.get(port, seen.data());
            if (std::equal(seen.begin(), seen.end(), wanted)) return cycle;
        }
        run->cycle();
    }
    return limit;
}

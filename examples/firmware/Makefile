# soc.py makes `firmware.bin`. After that, `make simulation` builds the SoC with Verilator.
CROSS = riscv64-unknown-elf-
FIRMWARE_FLAGS = -march=rv32im -mabi=ilp32 -std=c99 -O2 -Wall -Wextra -pedantic \
	-ffreestanding -nostdlib -ffunction-sections -fdata-sections -Wl,--gc-sections
VERILATOR_FLAGS = --cc --exe --build --top-module soc --timescale 1ns/1ns --no-timing \
	-O3 --x-assign 0 --x-initial 0 -Wno-fatal -Wno-lint -Wno-style -Wno-COMBDLY \
	-MAKEFLAGS "OPT_FAST=-O1 OPT_GLOBAL=-O0"
# Verilator 5.006 writes past a wide constant whose top words are 0, unless it sets them one by one.
VERILATOR_FLAGS += --expand-limit 4096 --output-split-cfuncs 2000

firmware.bin: start.S main.c board.c sha256.c core/pairing.c $(wildcard *.h core/*.h) firmware.ld regions.ld
	@$(CROSS)gcc $(FIRMWARE_FLAGS) -I. -Icore $(filter %.S %.c,$^) -L. -T firmware.ld -o firmware.elf
	@$(CROSS)objcopy -O binary firmware.elf $@
	@echo $@: $$(wc -c < $@) bytes

# Verilator's makefiles refuse a path with a space in it, so it gets copies in a temporary folder.
simulation: soc.v console.cc sources.txt
	@scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && trap 'exit 1' HUP INT TERM && \
	cp soc.v console.cc "$$scratch" && \
	while read -r source; do cp "$$source" "$$scratch" || exit; done < sources.txt && \
	(cd "$$scratch" && verilator $(VERILATOR_FLAGS) *.v console.cc > /dev/null) && \
	cp "$$scratch/obj_dir/Vsoc" $@

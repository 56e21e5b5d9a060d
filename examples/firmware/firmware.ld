INCLUDE regions.ld
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*(.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > rom
    .data : ALIGN(4) { _data_start = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); _data_end = .; } > sram AT > rom
    .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.* COMMON) . = ALIGN(4); _bss_end = .; } > sram
}

_data_in_rom = LOADADDR(.data);
_stack_top = ORIGIN(sram) + LENGTH(sram);
ASSERT(_stack_top - _bss_end >= 4K, "the globals leave under 4 KB of stack; raise integrated_sram_size");

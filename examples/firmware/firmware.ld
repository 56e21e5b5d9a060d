INCLUDE regions.ld
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*(.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > rom
    .data : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.* COMMON) } > sram
}

ASSERT(SIZEOF(.data) == 0, "start.S does not initialise writable globals")
_stack_top = ORIGIN(sram) + LENGTH(sram);

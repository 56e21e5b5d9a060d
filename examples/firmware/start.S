/* From reset to `main`. The firmware has no writable globals, so it needs only a stack. */
    .section .start, "ax"
    .global _start
_start:
    la sp, _stack_top
    call main
1:  j 1b

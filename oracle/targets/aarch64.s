// Reads a record, calls its function, and writes the record back, until the input ends.
        .macro  registers move
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \move   x\n, [x19, INTEGERS + 8 * \n]
        \move   q\n, [x19, VECTORS + 32 * \n]
        .endr
        .irp    n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        \move   q\n, [x19, VECTORS + 32 * \n]
        .endr
        .endm
        .macro  system number, first, second, third
        mov     x8, \number
        mov     x0, \first
        ldr     x1, =\second
        mov     x2, \third
        svc     0
        .endm

        .globl  _start
_start: mov     x20, sp
        mov     x3, 8
        .irp    signal, 4, 5, 7, 8, 11
        system  134, \signal, action, 0 // rt_sigaction
        .endr
        ldr     x19, =record
        ldr     x21, =functions
next:   mov     sp, x20
        system  63, 0, record, SIZE     // read
        cmp     x0, SIZE
        b.ne    exit
        ldr     x0, [x19, FUNCTION]
        ldr     x22, [x21, x0, lsl 3]
        ldr     x0, [x19, FLAGS]
        msr     nzcv, x0
        registers ldr
        blr     x22
        registers str
        mrs     x0, nzcv
        str     x0, [x19, FLAGS]
report: system  64, 1, record, SIZE     // write
        b       next
caught: str     w0, [x19, SIGNAL]
        b       report
exit:   system  93, 0, 0, 0

        .data
action: .quad   caught, 0x40000000, 0, 0        // SA_NODEFER

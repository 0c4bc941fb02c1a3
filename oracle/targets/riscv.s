# Reads a record, calls its function, and writes the record back, until the input ends.
        .macro  word move, operands:vararg
        .if     WORD == 8
        \move\()d \operands
        .else
        \move\()w \operands
        .endif
        .endm
        .macro  registers move
        .irp    n, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
        word    \move, x\n, (INTEGERS + 8 * \n)(s2)
        .endr
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        f\move\()d f\n, (VECTORS + 32 * \n)(s2)
        .endr
        .irp    n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        f\move\()d f\n, (VECTORS + 32 * \n)(s2)
        .endr
        .endm
        .macro  system number, first, second, third
        li      a7, \number
        li      a0, \first
        lla     a1, \second
        li      a2, \third
        ecall
        .endm

        .globl  _start
_start: mv      s3, sp
        li      a3, 8
        .irp    signal, 4, 5, 7, 8, 11
        system  134, \signal, action, 0 # rt_sigaction
        .endr
        lla     s2, record
next:   mv      sp, s3
        system  63, 0, record, SIZE     # read
        bne     a0, a2, exit
        lw      t0, FUNCTION(s2)
        slli    t0, t0, WORD / 4 + 1
        lla     t1, functions
        add     t0, t0, t1
        word    l, s4, 0(t0)
        registers l
        jalr    s4
        registers s
report: system  64, 1, record, SIZE     # write
        j       next
caught: sw      a0, SIGNAL(s2)
        j       report
exit:   system  93, 0, record, 0

        .data
        .balign 8
action: .dc.a   caught, 0x40000000, 0, 0, 0     # SA_NODEFER

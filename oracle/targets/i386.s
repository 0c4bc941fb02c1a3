# Reads a record, calls its function, and writes the record back, until the input ends.
        .macro  registers move
        .set    at, INTEGERS
        .irp    name, eax, ecx, edx, ebx, esi, edi
        \move   movl, %\name
        .set    at, at + 8
        .endr
        .set    at, VECTORS
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        \move   vmovdqu, %ymm\n
        .set    at, at + 32
        .endr
        .endm
        .macro  load op, register
        \op     record + at, \register
        .endm
        .macro  store op, register
        \op     \register, record + at
        .endm
        .macro  system number, first, second, third
        movl    $\number, %eax
        movl    $\first, %ebx
        movl    $\second, %ecx
        movl    $\third, %edx
        int     $0x80
        .endm

        .globl  _start
_start: movl    %esp, stack
        movl    $8, %esi
        .irp    signal, 4, 5, 7, 8, 11
        system  174, \signal, action, 0 # rt_sigaction
        .endr
next:   movl    stack, %esp
        system  3, 0, record, SIZE      # read
        cmpl    $SIZE, %eax
        jne     exit
        movl    record + FUNCTION, %ebp
        pushl   record + FLAGS
        popfl
        registers load
        calll   *functions(, %ebp, 4)
        pushfl
        popl    record + FLAGS
        registers store
report: system  4, 1, record, SIZE      # write
        jmp     next
caught: movl    4(%esp), %eax
        movl    %eax, record + SIGNAL
        jmp     report
exit:   system  1, 0, 0, 0

        .data
stack:  .long   0
action: .long   caught, 0x44000000, exit, 0, 0  # SA_NODEFER | SA_RESTORER

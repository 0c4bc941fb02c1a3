# Reads a record, calls its function, and writes the record back, until the input ends.
        .macro  registers move
        .set    at, INTEGERS
        .irp    name, rax, rcx, rdx, rbx, rsi, rdi, r8, r9, r10, r11
        \move   movq, %\name
        .set    at, at + 8
        .endr
        .set    at, VECTORS
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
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

        .globl  _start
_start: movq    %rsp, stack
        .irp    signal, 4, 5, 7, 8, 11
        movl    $13, %eax               # rt_sigaction
        movl    $\signal, %edi
        movl    $action, %esi
        xorl    %edx, %edx
        movl    $8, %r10d
        syscall
        .endr
next:   movq    stack, %rsp
        xorl    %eax, %eax              # read
        xorl    %edi, %edi
        movl    $record, %esi
        movl    $SIZE, %edx
        syscall
        cmpq    $SIZE, %rax
        jne     exit
        movq    record + FUNCTION, %r12
        pushq   record + FLAGS
        popfq
        registers load
        callq   *functions(, %r12, 8)
        pushfq
        popq    record + FLAGS
        registers store
report: movl    $1, %eax                # write
        movl    $1, %edi
        movl    $record, %esi
        movl    $SIZE, %edx
        syscall
        jmp     next
caught: movl    %edi, record + SIGNAL
        jmp     report
exit:   movl    $60, %eax
        xorl    %edi, %edi
        syscall

        .data
stack:  .quad   0
action: .quad   caught, 0x44000000, exit, 0     # SA_NODEFER | SA_RESTORER

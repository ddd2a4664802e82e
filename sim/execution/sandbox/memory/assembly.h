// Defines a function in x86-64 assembly.
#ifndef RETICK_SANDBOX_MEMORY_ASSEMBLY_H
#define RETICK_SANDBOX_MEMORY_ASSEMBLY_H

// Only its own file can call it.
#define LOCAL_FUNCTION(name, body)                                                                 \
    __asm__(".pushsection .text\n.type " #name ", @function\n"                                     \
            ".p2align 4\n" #name ":\n.cfi_startproc\n" body ".cfi_endproc\n"                       \
            ".size " #name ", . - " #name "\n.popsection\n")

#define FUNCTION(name, body)                                                                       \
    __asm__(".globl " #name "\n.hidden " #name);                                                   \
    LOCAL_FUNCTION(name, body)

#endif

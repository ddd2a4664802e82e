// Walks the stack that a stopped machine left behind, and keeps the game's frames.
#include "machine.h"
#include "sanitizer.h"
#include "symbols.h"

#include <signal.h>
#include <unistd.h>

enum {
    MAX_STEPS = 512
};

typedef struct walk {
    sandbox *box;
    size_t steps;
} walk;

static pid_t next_thread(Dwfl *session, void *argument, void **thread_argument) {
    (void)session;
    bool is_first = !*thread_argument;
    *thread_argument = argument;
    return is_first;
}

READS_POISON static bool read_stack(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word,
                                    void *argument) {
    (void)session;
    const machine_stop *stop = &((const sandbox *)argument)->stop;
    if (address < stop->stack_low || address > stop->stack_high - 8 || address % 8 != 0) {
        return false;
    }
    *word = *(const Dwarf_Word *)as_pointer(address);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument) {
    static const int dwarf_order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    enum {
        STACK_POINTER = 7,
        INSTRUCTION_POINTER = 16,
        COUNT
    };
    const sandbox *box = argument;
    Dwarf_Word registers[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        registers[i] = (Dwarf_Word)box->stop.registers[dwarf_order[i]];
    }
    // After a call through a bad pointer, start from the call.
    Dwarf_Word caller;
    if (box->fault->code == SIGSEGV && box->fault->address == registers[INSTRUCTION_POINTER] &&
        read_stack(NULL, registers[STACK_POINTER], &caller, argument)) {
        registers[INSTRUCTION_POINTER] = caller - 1;
        registers[STACK_POINTER] += sizeof caller;
    }
    return dwfl_thread_state_registers(thread, 0, COUNT, registers);
}

static int keep_frame(Dwfl_Frame *frame, void *argument) {
    walk *self = argument;
    Dwarf_Addr address;
    bool is_exact;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) {
        return DWARF_CB_ABORT;
    }
    sandbox_fault *fault = self->box->fault;
    size_t offset = address - !is_exact - self->box->base;
    module *owner = image_module_at(self->box->image, offset);
    if (owner && !owner->is_runtime) {
        fault->frame_count +=
            symbols_locate(owner, offset - owner->offset, fault->frames + fault->frame_count,
                           SANDBOX_FRAMES - fault->frame_count);
    }
    bool is_full = fault->frame_count == SANDBOX_FRAMES || ++self->steps == MAX_STEPS;
    return is_full ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static int walk_thread(Dwfl_Thread *thread, void *argument) {
    dwfl_thread_getframes(thread, keep_frame, argument);
    return DWARF_CB_ABORT;
}

static int report_host_module(struct dl_phdr_info *info, size_t size, void *session) {
    (void)size;
    const char *path = info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe";
    dwfl_report_elf(session, path, path, -1, info->dlpi_addr, true);
    return 0;
}

// Unwinding needs only .eh_frame, and the C library's debug information is slow to read.
static int no_debug_file(Dwfl_Module *in, void **data, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word checksum, char **found) {
    (void)in, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum;
    (void)found;
    return -1;
}

void backtrace_collect(sandbox *box) {
    static const Dwfl_Callbacks files = {.find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_stack,
                                                  .set_initial_registers = set_registers};
    Dwfl *session = sandbox_checked(dwfl_begin(&files));
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        symbols_report(session, each, box->base + each->offset);
    }
    dl_iterate_phdr(report_host_module, session);
    dwfl_report_end(session, NULL, NULL);
    if (dwfl_attach_state(session, box->image->modules[0].elf, 1, &threads, box)) {
        dwfl_getthreads(session, walk_thread, &(walk){.box = box});
    }
    dwfl_end(session);
}

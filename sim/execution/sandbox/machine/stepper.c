// Sets the processor's trap flag while the game's code runs. To find out when that begins, the code
// is made unexecutable, so the runtime and the harness around it run at full speed.
#include "sandbox/stepper.h"

#include "sandbox/machine/access_report.h"
#include "sandbox/machine/origins.h"
#include "sandbox/machine/stepping.h"
#include "sandbox/machine/unset_stack.h"
#include "sandbox/machine/watch_signals.h"

#include <errno.h>
#include <sys/mman.h>

static struct {
    const sandbox *box; // NULL unless it is on
    sandbox_step_desc desc;
    stepping_examiner *examiner;
    uint64_t instructions_left;
    bool is_stepping, was_in_game;
    bool is_in_hook; // that is being skipped
    uintptr_t entry_sp;
} stepper;

static void allow_execution(bool is_allowed) {
    const sandbox *box = stepper.box;
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        for (size_t j = 0; j < each->segment_count; j++) {
            const Elf64_Phdr *segment = &each->segments[j];
            uintptr_t start = box->base + each->offset + segment->p_vaddr;
            if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_X | PF_W)) == PF_X) {
                mprotect(as_pointer(align_down(start, PAGE_BYTES)),
                         segment->p_memsz + start % PAGE_BYTES,
                         PROT_READ | (is_allowed ? PROT_EXEC : 0));
            }
        }
    }
}

void stepping_start(sandbox *box, const sandbox_step_desc *desc, stepping_examiner *examiner) {
    sandbox_stop_stepping();
    if (!box->has_threads) {
        access_report_prepare();
        stepper.box = box;
        stepper.desc = *desc;
        stepper.examiner = examiner;
        stepper.instructions_left = desc->max_instructions;
        stepper.is_in_hook = false;
        origins_reset(box);
        allow_execution(false);
    }
}

uint64_t sandbox_stop_stepping(void) {
    uint64_t unused = stepper.box ? stepper.instructions_left : 0;
    if (stepper.box) {
        allow_execution(true);
    }
    stepper.box = NULL;
    stepper.is_stepping = false;
    return unused;
}

void sandbox_set_stack_fill(sandbox *box, uint8_t fill) {
    box->environment.stack_fill = fill;
}

// The C library's accesses to its own frames are left out, as it may be in the middle of malloc.
static void report(const instruction *next, const memory_operand *used, const greg_t *registers) {
    uintptr_t at = (uintptr_t)registers[REG_RIP];
    sandbox_stepped_access stepped = {{used->address, used->size, used->reads, used->writes,
                                       next->is_locked, machine_is_image_address(at),
                                       .instruction = at},
                                      origins_of_operand(next, used, registers),
                                      unset_stack_is_read(used, registers)};
    sandbox_origin *origin = &stepped.origin;
    // How far memset or memcpy writes depends on a size that the game has passed.
    origin->varies |= !stepped.access.is_in_game && used->writes;
    bool has_origin = origin->address && (origin->varies || origin->is_exact) &&
                      (stepped.access.is_in_game || machine_is_image_address(origin->address) ||
                       unset_stack_is_in_game_frame(origin->address));
    if (used->size && (stepped.reads_unset || has_origin)) {
        stepped.origin.address = has_origin ? origin->address : 0;
        stepper.desc.watcher(stepper.desc.context, &stepped);
    }
}

static void follow(const instruction *next, const memory_operand *operands, size_t count,
                   const greg_t *registers) {
    origins_settle(registers);
    unset_stack_settle(registers);
    for (size_t i = 0; i < count; i++) {
        report(next, &operands[i], registers);
    }
    origins_follow(next, registers);
    unset_stack_follow(next, operands, count, registers);
}

void sandbox_start_stepping(sandbox *box, const sandbox_step_desc *desc) {
    stepping_start(box, desc, follow);
}

// Returns true if the instruction has run too.
static bool examine(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    access_report_begin(stepper.box, context);
    instruction next = instruction_decode(as_pointer((uintptr_t)registers[REG_RIP]));
    memory_operand operands[INSTRUCTION_MAX_OPERANDS];
    size_t count = instruction_operands(&next, registers, operands);
    stepper.examiner(&next, operands, count, registers);
    return instruction_emulate_repeat(&next, registers);
}

static bool enters_skipped_hook(const greg_t *registers) {
    uintptr_t at = (uintptr_t)registers[REG_RIP], argument = (uintptr_t)registers[REG_RDI];
    if (!stepper.desc.skips_hooks || !stepper.was_in_game || machine_is_image_address(at)) {
        return false;
    }
    bool has_variable = argument < stepper.entry_sp &&
                        sandbox_is_variable_memory(stepper.box, (sandbox_span){argument, 1});
    return !has_variable && frames_is_harness_code(at);
}

// Returns whether to go on.
static bool step(ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    do {
        uintptr_t at = (uintptr_t)registers[REG_RIP];
        access_report_end();
        access_report_refund_time();
        if (stepper.instructions_left-- == 0 || stepper.box->has_threads ||
            !frames_is_code(stepper.box, at)) {
            sandbox_stop_stepping();
            return false;
        }
        bool has_returned =
            !machine_is_image_address(at) && (uintptr_t)registers[REG_RSP] > stepper.entry_sp;
        stepper.is_in_hook = !has_returned && enters_skipped_hook(registers);
        stepper.was_in_game = machine_is_image_address(at);
        if (has_returned || stepper.is_in_hook) {
            allow_execution(false);
            return false;
        }
    } while (examine(context));
    return true;
}

bool stepper_handle_signal(const siginfo_t *info, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t at = (uintptr_t)registers[REG_RIP];
    bool enters = stepper.box && !stepper.is_stepping && info->si_signo == SIGSEGV &&
                  (uintptr_t)info->si_addr == at && machine_is_image_address(at);
    if (!enters &&
        !(stepper.is_stepping && info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE)) {
        return false;
    }
    int saved_errno = errno;
    if (enters) {
        allow_execution(true);
    }
    if (enters && !(stepper.is_in_hook && (uintptr_t)registers[REG_RSP] < stepper.entry_sp)) {
        stepper.entry_sp = (uintptr_t)registers[REG_RSP];
        unset_stack_reset(stepper.box, stepper.entry_sp);
    }
    stepper.is_stepping = step(context);
    registers[REG_EFL] &= ~(greg_t)TRAP_FLAG_BIT;
    registers[REG_EFL] |= stepper.is_stepping ? TRAP_FLAG_BIT : 0;
    errno = saved_errno;
    return true;
}

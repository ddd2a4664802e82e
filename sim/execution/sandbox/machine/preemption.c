// Steps a thread, stops it at breakpoints, and makes it call the scheduler from there.
//
// The timer finds a spin only once on each machine. The loop then gets a breakpoint, and a thread
// that reaches that twice in the same state is spinning.
#include "sandbox/machine/preemption.h"

#include "sandbox/machine/breakpoint.h"
#include "sandbox/machine/spin_probe.h"
#include "sandbox/machine/thread_exit.h"
#include "sandbox/machine/threads.h"

enum {
    FIRST_PROBE_NS = 750 * 1000,
    PROBE_BACKOFF = 4,
    OBSERVED_SLOWDOWN = 16,
    OVERRUN_NS = 250 * 1000 * 1000,
    // A breakpoint is removed if it only slows a loop down. The second limit is for each tick.
    MOST_MISSES = 256,
    MOST_COUNTING_YIELDS = 2000,
};

typedef enum stepping_purpose {
    NOT_STEPPING,
    STEPPING_TO_PLAN,
    STEPPING_TO_PROBE,
    STEPPING_PAST_HEAD,
} stepping_purpose;

static struct {
    stepping_purpose purpose;
    sandbox *box;
    const call *within;
    uint64_t epoch;
    spin_loop *loop; // whose breakpoint is lifted for one step
    uintptr_t head;
    sandbox_span updated; // by the instruction before which the thread is preempted
} stepping;

// The stretch since the running thread's last scheduling point, as far as the timer has seen it.
static struct {
    const sandbox *box;
    uint64_t epoch, run_ns, probe_at_ns;
} stretch;

static void set_stepping(sandbox *box, stepping_purpose purpose, ucontext_t *context) {
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = purpose == NOT_STEPPING ? *flags & ~(greg_t)TRAP_FLAG_BIT : *flags | TRAP_FLAG_BIT;
    stepping.purpose = purpose;
    stepping.box = box;
    stepping.within = running_call;
    stepping.epoch = box->threads->epoch;
}

// ---- On the thread's own stack

static void give_way(schedule_reason reason) {
    sandbox *box = calling_box();
    threads_schedule(box, reason);
    if (running_thread(box)->cancels_at_once) {
        thread_test_cancel(box);
    }
}

static void give_way_in_spin(diverted_frame *frame) {
    (void)frame;
    give_way(SCHEDULE_SPIN);
}

static void give_way_at_clock(diverted_frame *frame) {
    (void)frame;
    running_thread(calling_box())->caller = 0;
    give_way(SCHEDULE_CLOCK);
}

// From then on the thread gets short turns, until it reaches a scheduling point by itself.
static void give_way_after_overrun(diverted_frame *frame) {
    (void)frame;
    give_way(SCHEDULE_OVERRUN);
    stretch.box = calling_box();
    stretch.epoch = stretch.box->threads->epoch;
    stretch.run_ns = OVERRUN_NS;
    stretch.probe_at_ns = UINT64_MAX;
}

// Another processor can write between the load and the store of one instruction, as in `total +=
// x`. Putting the old value back just before that instruction has the same effect.
static void give_way_as_planned(diverted_frame *frame) {
    (void)frame;
    sandbox_span updated = stepping.updated;
    uint64_t loaded = 0, present = 0;
    copy_unchecked(&loaded, as_pointer(updated.start), updated.size);
    give_way(SCHEDULE_PREEMPTED);
    copy_unchecked(&present, as_pointer(updated.start), updated.size);
    if (present != loaded) {
        copy_unchecked(as_pointer(updated.start), &loaded, updated.size);
        calling_box()->threads->lost_updates++;
    }
}

// ---- In signal handlers

// The bytes that the next instruction reads and writes back, unless it is atomic.
static sandbox_span find_update(const greg_t *registers) {
    instruction next = instruction_decode(as_pointer((uintptr_t)registers[REG_RIP]));
    memory_operand used[INSTRUCTION_MAX_OPERANDS];
    // The address of a bit that bts and its relatives change may lie outside their operand.
    bool updates = instruction_operands(&next, registers, used) == 1 && used->reads &&
                   used->writes && !next.is_locked && next.map == 0 &&
                   used->size <= sizeof(uint64_t);
    return updates ? (sandbox_span){used->address, used->size} : (sandbox_span){0};
}

static void follow_plan(sandbox *box, ucontext_t *context) {
    step_verdict verdict = preemption_plan_step(box, context->uc_mcontext.gregs);
    set_stepping(box, verdict == STEP_AGAIN ? STEPPING_TO_PLAN : NOT_STEPPING, context);
    if (verdict == STEP_SWITCH) {
        stepping.updated = find_update(context->uc_mcontext.gregs);
        context_divert(context, give_way_as_planned);
    }
}

static void remember_loop(sandbox *box, uintptr_t head, bool counts) {
    preemption_plan_cancel(box);
    for (spin_loop *each = box->threads->loops; each < box->threads->loops + MAX_SPIN_LOOPS;
         each++) {
        if (!each->head.address) {
            *each = (spin_loop){.counts = counts};
            breakpoint_set(box, &each->head, head);
            return;
        }
    }
}

static void follow_probe(sandbox *box, ucontext_t *context) {
    bool counts = false;
    step_verdict verdict = spin_probe_step(box, context, &counts);
    set_stepping(box, verdict == STEP_AGAIN ? STEPPING_TO_PROBE : NOT_STEPPING, context);
    if (verdict == STEP_SWITCH) {
        remember_loop(box, (uintptr_t)context->uc_mcontext.gregs[REG_RIP], counts);
        context_divert(context, give_way_in_spin);
    }
}

static void reach_loop_head(sandbox *box, spin_loop *loop, ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t state = loop->counts ? (uint64_t)registers[REG_RSP] : spin_hash_registers(registers);
    bool spins = state == loop->last_state && box->threads->epoch == loop->last_epoch &&
                 scheduler_has_others(&box->threads->scheduler);
    loop->last_state = state;
    loop->last_epoch = box->threads->epoch;
    loop->misses = spins ? 0 : loop->misses + 1;
    loop->yields += spins && loop->counts;
    set_stepping(box, NOT_STEPPING, context);
    if (loop->misses > MOST_MISSES || loop->yields > MOST_COUNTING_YIELDS) {
        breakpoint_clear(box, &loop->head);
    } else if (spins) {
        context_divert(context, give_way_in_spin);
    } else {
        stepping.loop = loop;
        stepping.head = loop->head.address;
        breakpoint_clear(box, &loop->head);
        set_stepping(box, STEPPING_PAST_HEAD, context);
    }
}

static bool handle_breakpoint(sandbox *box, ucontext_t *context) {
    machine_threads *threads = box->threads;
    uintptr_t address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    if (address == threads->plan.next.address) {
        breakpoint_clear(box, &threads->plan.next);
        follow_plan(box, context);
        return true;
    }
    for (spin_loop *each = threads->loops; each < threads->loops + MAX_SPIN_LOOPS; each++) {
        if (address == each->head.address) {
            reach_loop_head(box, each, context);
            return true;
        }
    }
    return false;
}

static void handle_step(ucontext_t *context) {
    sandbox *box = stepping.box;
    if (stepping.purpose == STEPPING_PAST_HEAD) {
        breakpoint_set(box, &stepping.loop->head, stepping.head);
    }
    if (stepping.purpose == STEPPING_PAST_HEAD || box->has_faulted ||
        call_is_overdue(running_call) || running_call != stepping.within ||
        box->threads->epoch != stepping.epoch) {
        set_stepping(box, NOT_STEPPING, context);
    } else if (stepping.purpose == STEPPING_TO_PLAN) {
        follow_plan(box, context);
    } else {
        follow_probe(box, context);
    }
}

bool preemption_handle_signal(const siginfo_t *info, ucontext_t *context) {
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE &&
        stepping.purpose != NOT_STEPPING) {
        handle_step(context);
        return true;
    }
    return info->si_signo == SIGSEGV && info->si_code == SI_KERNEL && running_box &&
           running_box->has_threads && handle_breakpoint(running_box, context);
}

void preemption_after_trap(sandbox *box, ucontext_t *context) {
    if (box->has_threads) {
        set_stepping(box, NOT_STEPPING, context);
        context_divert(context, give_way_at_clock);
    }
}

void preemption_sample(sandbox *box, uint64_t used_ns, ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    if (stretch.box != box || stretch.epoch != box->threads->epoch) {
        stretch.box = box;
        stretch.epoch = box->threads->epoch;
        stretch.run_ns = 0;
        stretch.probe_at_ns = FIRST_PROBE_NS;
        return;
    }
    stretch.run_ns += box->threads->is_observed ? used_ns / OBSERVED_SLOWDOWN : used_ns;
    if (registers[REG_EFL] & TRAP_FLAG_BIT ||
        !is_in_own_image(box, (uintptr_t)registers[REG_RIP]) ||
        !scheduler_has_others(&box->threads->scheduler)) {
        return;
    }
    if (stretch.run_ns >= OVERRUN_NS) {
        context_divert(context, give_way_after_overrun);
    } else if (stretch.run_ns >= stretch.probe_at_ns) {
        stretch.probe_at_ns = stretch.run_ns * PROBE_BACKOFF;
        spin_probe_begin(stretch.run_ns);
        follow_probe(box, context);
    }
}

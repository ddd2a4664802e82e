// Passes an access from a signal handler to a watcher, and unwinds the stack if that asks.
#ifndef RETICK_SANDBOX_MACHINE_ACCESS_REPORT_H
#define RETICK_SANDBOX_MACHINE_ACCESS_REPORT_H

#include "sandbox/machine/frames.h"
#include "sandbox/watch.h"

// Gives the calling thread a signal stack on which a watcher can read debug information.
void access_report_prepare(void);
// Call this for each instruction, before the functions below. It lets the handler fault again.
void access_report_begin(const sandbox *box, const ucontext_t *context);
// Call this once the instruction has run.
void access_report_end(void);

const sandbox *access_report_box(void);
const greg_t *access_report_registers(void);
// The host's frames too, innermost first.
const stack_frame *access_report_frames(size_t *count);
// Whether the frame belongs to a standard library or a system header.
bool access_report_is_library_frame(const source_frame *frame);
// Whether the game made or asked for the access. See sandbox_watch_desc for `includes_hooks`.
bool access_report_is_for_game(bool includes_hooks);
// Takes the cost of one signal off the time that the running call has used.
void access_report_refund_time(void);

#endif

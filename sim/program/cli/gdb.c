// Starts gdb with a script that stops in the game's code, just before the failure.
#include "cli/gdb.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The crash happens once while it is being located, and the sandbox must receive that signal. From
// the breakpoint, single steps lead out of the runtime and into the game. The sandbox also
// single-steps a game's threads, and needs those traps.
static const char gdb_commands[] = "set pagination off\n"
                                   "handle all nostop noprint pass\n"
                                   "catch signal SIGTRAP\n"
                                   "condition 1 $eflags & 0x100\n"
                                   "commands\n"
                                   "  silent\n"
                                   "  signal SIGTRAP\n"
                                   "end\n"
                                   "break *retick_stop_here\n"
                                   "run\n"
                                   "if $_thread\n"
                                   "  set $code_start = $rdi\n"
                                   "  set $code_end = $rsi\n"
                                   "  delete 2\n"
                                   "  set suppress-cli-notifications on\n"
                                   "  while $pc < $code_start || $pc > $code_end\n"
                                   "    stepi\n"
                                   "  end\n"
                                   "  set suppress-cli-notifications off\n"
                                   "  handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT stop print\n"
                                   "  frame\n"
                                   "end\n";

char *gdb_restart(int argc, char **argv) {
    int file = memfd_create("retick-gdb", 0);
    dprintf(file, "%s", gdb_commands);
    char *script = must_format("/proc/self/fd/%d", file);
    char *program = must_have(realpath("/proc/self/exe", NULL));
    const char *start[] = {"gdb", "-q", "-x", script, "--args", program};
    text_list words = {0};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++) {
        *ARRAY_PUSH(&words) = start[i];
    }
    for (int i = 1; i < argc; i++) {
        *ARRAY_PUSH(&words) = strcmp(argv[i], "--gdb") == 0 ? "--stop" : argv[i];
    }
    *ARRAY_PUSH(&words) = NULL;
    execvp("gdb", (char **)words.items);
    char *error = must_format("can't start gdb: %s", strerror(errno));
    free(words.items);
    free(program);
    free(script);
    return error;
}

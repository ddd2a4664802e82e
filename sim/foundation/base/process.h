// Runs compilers, emulators and replayers. No shell is involved, so every word stays as it is.
#ifndef RETICK_BASE_PROCESS_H
#define RETICK_BASE_PROCESS_H

#include "base/shell.h"

#include <stdbool.h>
#include <stdint.h>

// The arguments of a program. Use shell_add to add one.
typedef shell_command word_list;

void words_add_all(word_list *words, const word_list *more);
// With spaces between, for the caller to free.
char *words_join(const word_list *words);

typedef struct process_desc {
    const word_list *environment; // extra variables, as KEY=VALUE; or NULL
    // The process is killed as hung once this file has stopped growing for so long.
    const char *watched;
    uint64_t silence_us;
} process_desc;

typedef struct process_end {
    int status; // -1 unless it exited
    int signal; // 0 unless one killed it
    bool hung;
    char *reason; // "exited with status 1", "was killed by SIGILL"
    char *output; // its start and its end, if there is much
} process_end;

// Empties `words`, whose first names the program, and waits for the end.
process_end process_run(word_list *words, process_desc desc);
void process_end_clear(process_end *end);

#endif

// Executes another program in a subprocess.
#include "base/process.h"

#include "base/subprocess.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 2000, // of the output's start, and of its end
    CANT_START = 127,
};

void words_add_all(word_list *words, const word_list *more) {
    for (size_t i = 0; i < more->count; i++) {
        shell_add(words, "%s", more->items[i]);
    }
}

char *words_join(const word_list *words) {
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    for (size_t i = 0; i < words->count; i++) {
        fprintf(out, i ? " %s" : "%s", words->items[i]);
    }
    fclose(out);
    return text;
}

typedef struct program {
    word_list *words;
    const word_list *environment;
} program;

static void execute(void *context, FILE *reply) {
    (void)reply;
    const program *self = context;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    closefrom(STDERR_FILENO + 1);
    for (size_t i = 0; self->environment && i < self->environment->count; i++) {
        putenv(self->environment->items[i]);
    }
    *ARRAY_PUSH(self->words) = NULL;
    execvp(self->words->items[0], self->words->items);
    dprintf(STDERR_FILENO, "can't start %s: %s\n", self->words->items[0], strerror(errno));
    _exit(CANT_START);
}

static char *without_final_newlines(const char *text) {
    size_t size = strlen(text);
    while (size > 0 && strchr("\r\n", text[size - 1])) {
        size--;
    }
    return must_have(strndup(text, size));
}

process_end process_run(word_list *words, process_desc desc) {
    const subprocess_desc child = {.run = execute,
                                   .context = &(program){words, desc.environment},
                                   .silence_limit_us = desc.watched ? desc.silence_us : 0,
                                   .progress_file = desc.watched,
                                   .output_head_bytes = KEPT_BYTES,
                                   .output_tail_bytes = KEPT_BYTES};
    subprocess_result ended;
    process_end end = {.status = -1};
    if (subprocess_run(&child, &ended)) {
        end.status = WIFEXITED(ended.status) ? WEXITSTATUS(ended.status) : -1;
        end.signal = WIFSIGNALED(ended.status) ? WTERMSIG(ended.status) : 0;
        end.hung = ended.stalled != STALL_NONE;
        end.reason = subprocess_describe_end(&ended);
    } else {
        end.reason = must_format("couldn't be started: %s", strerror(errno));
    }
    end.output = without_final_newlines(ended.output ? ended.output : "");
    subprocess_result_clear(&ended);
    string_list_clear(words);
    return end;
}

void process_end_clear(process_end *end) {
    free(end->reason);
    free(end->output);
}

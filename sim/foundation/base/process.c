// Starts a program, keeps what it prints, and watches that it gets somewhere.
#include "base/process.h"

#include "base/heartbeat.h"
#include "base/silence.h"
#include "base/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 2000, // of the output's start, and of its end
    WATCH_PERIOD_MS = 20,
    START_ALLOWANCE_US = 120000000, // for an emulator to get going
    CANT_START = 127,
};

void words_add_all(word_list *words, const word_list *more) {
    for (size_t i = 0; i < more->count; i++) {
        shell_add(words, "%s", more->items[i]);
    }
}

void words_clear(word_list *words) {
    for (size_t i = 0; i < words->count; i++) {
        free(words->items[i]);
    }
    free(words->items);
    *words = (word_list){0};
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

static _Noreturn void become(word_list *words, const word_list *environment, int output) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    for (size_t i = 0; environment && i < environment->count; i++) {
        putenv(environment->items[i]);
    }
    *ARRAY_PUSH(words) = NULL;
    execvp(words->items[0], words->items);
    dprintf(STDERR_FILENO, "can't start %s: %s\n", words->items[0], strerror(errno));
    _exit(CANT_START);
}

typedef struct capture {
    int pipe; // -1 after its end
    char text[3 * KEPT_BYTES];
    size_t size;
    bool has_gap;
} capture;

static bool read_output(capture *output, int wait_ms) {
    if (poll(&(struct pollfd){output->pipe, POLLIN, 0}, 1, wait_ms) <= 0) {
        return false;
    }
    ssize_t count = read(output->pipe, output->text + output->size, KEPT_BYTES);
    if (count <= 0) {
        close(output->pipe);
        output->pipe = -1;
        return false;
    }
    output->size += (size_t)count;
    if (output->size > 2 * KEPT_BYTES) {
        memmove(output->text + KEPT_BYTES, output->text + output->size - KEPT_BYTES, KEPT_BYTES);
        output->size = 2 * KEPT_BYTES;
        output->has_gap = true;
    }
    return true;
}

static char *text_of(const capture *output) {
    int size = (int)output->size;
    while (size > KEPT_BYTES * output->has_gap && strchr("\r\n", output->text[size - 1])) {
        size--;
    }
    return output->has_gap ? must_format("%.*s\n[...]\n%.*s", KEPT_BYTES, output->text,
                                         size - KEPT_BYTES, output->text + KEPT_BYTES)
                           : must_format("%.*s", size, output->text);
}

// Returns whether it had to be killed.
static bool watch(pid_t child, const process_desc *desc, capture *output, int *status) {
    silence silent = {0};
    off_t size = 0;
    while (waitpid(child, status, WNOHANG) == 0) {
        heartbeat();
        read_output(output, output->pipe < 0 ? 1 : WATCH_PERIOD_MS);
        struct stat file = {0};
        if (!desc->watched || !desc->silence_us) {
            continue;
        }
        stat(desc->watched, &file);
        if (file.st_size != size) {
            size = file.st_size;
            silent = (silence){0};
            continue;
        }
        silence_sample(&silent, child);
        if (silent.computed_us + silent.blocked_us + silent.suspended_us >
            desc->silence_us + (size ? 0 : START_ALLOWANCE_US)) {
            kill(child, SIGKILL);
            waitpid(child, status, 0);
            return true;
        }
    }
    return false;
}

process_end process_run(word_list *words, process_desc desc) {
    int ends[2] = {-1, -1};
    fflush(NULL);
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        become(words, desc.environment, ends[1]);
    }
    process_end end = {.status = -1};
    capture output = {.pipe = ends[0]};
    if (child < 0) {
        end.reason = must_format("couldn't be started: %s", strerror(errno));
    }
    close(ends[1]);
    if (child > 0) {
        int status = 0;
        end.hung = watch(child, &desc, &output, &status);
        end.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        end.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        end.reason = end.hung ? must_copy("stopped making progress") : worker_word_death(status);
    }
    for (int i = 0; i < KEPT_BYTES && read_output(&output, 0); i++) {
    }
    close(output.pipe);
    end.output = text_of(&output);
    words_clear(words);
    return end;
}

void process_end_clear(process_end *end) {
    free(end->reason);
    free(end->output);
}

// Prints verdicts and errors, and keeps the progress line out of their way.
#include "cli/console.h"

#include "base/memory.h"

#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\x1b[K"

static bool progress_shown;

static bool is_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

bool console_is_live(void) {
    return is_terminal(stderr);
}

void console_show_status(const char *line) {
    if (console_is_live()) {
        fflush(stdout);
        fprintf(stderr, ERASE_LINE "%s", line);
        progress_shown = true;
    }
}

void console_show_progress(uint64_t done, uint64_t total, uint64_t failed) {
    char *line =
        must_format("%" PRIu64 "/%" PRIu64 " runs, %" PRIu64 " failed", done, total, failed);
    console_show_status(line);
    free(line);
}

void console_erase_progress(void) {
    if (progress_shown) {
        fputs(ERASE_LINE, stderr);
        progress_shown = false;
    }
}

void console_complain(const char *message) {
    console_erase_progress();
    fflush(stdout);
    fputs("retick: ", stderr);
    text_write_lines(stderr, 0, message);
}

void console_verdict(FILE *out, verdict kind, const char *format, ...) {
    static const struct {
        const char *label;
        int colour;
    } styles[] = {
        [VERDICT_OK] = {"ok", 32},        [VERDICT_FAIL] = {"FAIL", 31},
        [VERDICT_KNOWN] = {"known", 33},  [VERDICT_ERROR] = {"ERROR", 31},
        [VERDICT_WARNING] = {"warn", 33},
    };
    console_erase_progress();
    fflush(stdout);
    const char *no_colour = getenv("NO_COLOR");
    if (is_terminal(out) && !(no_colour && *no_colour)) {
        fprintf(out, "\x1b[1;%dm%-5s\x1b[0m ", styles[kind].colour, styles[kind].label);
    } else {
        fprintf(out, "%-5s ", styles[kind].label);
    }
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    text_write_lines(out, 0, text);
    free(text);
}

// Results as plain text, and users' bytes made safe to show.
#ifndef RETICK_REPORTS_TEXT_H
#define RETICK_REPORTS_TEXT_H

#include "reports/records.h"

#include <stdio.h>

// Returns `text` as valid UTF-8 that terminals, JSON and XML all take for plain text: any byte of a
// control character other than tab and newline, or of no character at all, is spelt \xNN, and CRLF
// becomes LF. The caller frees it. NULL if memory runs out.
char *text_clean(const char *text);

// Writes cleaned text, with `indent` spaces before each line and a newline after the last.
// Writes nothing for NULL.
void text_write_lines(FILE *out, int indent, const char *text);

// Writes a run's error, findings and the command that repeats it, indented by two spaces.
// If `brief`, each finding takes one line.
void text_write_failure(FILE *out, const run_record *run, bool brief);

#endif

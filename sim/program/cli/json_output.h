// JSON for standard output.
#ifndef RETICK_CLI_JSON_OUTPUT_H
#define RETICK_CLI_JSON_OUTPUT_H

#include "base/json.h"

#include <reports/records.h>

// Prints the document and releases it.
void json_print_document(json_t *document);

// The document of a command that makes runs. Findings are printed as they come, so that their
// number costs no memory. Begin, add each run in order, then end.
typedef struct json_report {
    uint64_t finding_count;
    json_t *errors;
} json_report;

void json_report_begin(json_report *report);
void json_report_add_findings(json_report *report, const run_record *run);
// `run` is the one that met the error, or NULL.
void json_report_add_error(json_report *report, const char *message, const run_record *run);
// Prints the errors and the members of `totals`, and releases both.
void json_report_end(json_report *report, json_t *totals);

#endif

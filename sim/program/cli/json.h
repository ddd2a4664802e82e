// JSON for standard output.
#ifndef RETICK_CLI_JSON_H
#define RETICK_CLI_JSON_H

#include <jansson.h>
#include <reports/records.h>
#include <retick/inspect.h>

// A string of any bytes, cleaned as by text_clean. NULL for NULL, which json_pack's "o*" leaves
// out.
json_t *json_text(const char *text);
// An object that names a field of a world, with its entity's slot if it has one.
json_t *json_field(const rtk_difference *field);
// A field's value as text, which keeps every digit of it.
json_t *json_scalar(rtk_scalar value);
// A number, or a string of digits for a seed above 2^53, which readers that use doubles would
// round.
json_t *json_seed(uint64_t seed);
// Reads either form.
uint64_t json_seed_value(const json_t *seed);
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

// Prints results as JSON.
#include "cli/json_output.h"

#include "base/memory.h"

void json_print_document(json_t *document) {
    json_dumpf(must_have(document), stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}

static void set_text(json_t *object, const char *key, const char *text) {
    if (text) {
        json_object_set_new(object, key, json_text(text));
    }
}

static json_t *describe_run(const run_record *run) {
    return must_have(json_pack("{s:o,s:o,s:o*}", "scenario", json_text(run->scenario), "seed",
                               json_seed(run->seed), "target", json_text(run->target)));
}

static json_t *describe_finding(const run_record *run, const finding_record *found) {
    json_t *object = describe_run(run);
    set_text(object, "kind", found->kind);
    if (found->has_tick) {
        json_object_set_new(object, "tick", json_integer((json_int_t)found->tick));
    }
    set_text(object, "machine", found->machine);
    set_text(object, "field", found->field);
    set_text(object, "system", found->system);
    set_text(object, "cause", found->cause);
    if (found->culprit_name || found->culprit_written_at || found->culprit_read_at) {
        json_t *culprit = json_object();
        set_text(culprit, "name", found->culprit_name);
        set_text(culprit, "written_at", found->culprit_written_at);
        set_text(culprit, "read_at", found->culprit_read_at);
        json_object_set_new(object, "culprit", culprit);
    }
    set_text(object, "message", found->message);
    set_text(object, "trace", found->trace);
    set_text(object, "id", found->stable_id);
    if (found->known) {
        json_object_set_new(object, "known", json_true());
    }
    set_text(object, "known_note", found->known_note);
    set_text(object, "check", found->check);
    set_text(object, "detail", found->detail);
    set_text(object, "file", found->file);
    if (found->line > 0) {
        json_object_set_new(object, "line", json_integer(found->line));
    }
    set_text(object, "output", found->output);
    set_text(object, "reproduce", run->reproduce);
    return object;
}

void json_report_begin(json_report *report) {
    *report = (json_report){.errors = must_have(json_array())};
    fputs("{\"findings\": [", stdout);
}

void json_report_add_findings(json_report *report, const run_record *run) {
    for (size_t i = 0; i < run->finding_count; i++) {
        json_t *object = describe_finding(run, &run->findings[i]);
        fputs(report->finding_count++ ? ",\n  " : "\n  ", stdout);
        json_dumpf(object, stdout, 0);
        json_decref(object);
    }
}

void json_report_add_error(json_report *report, const char *message, const run_record *run) {
    json_t *object = run ? describe_run(run) : must_have(json_object());
    set_text(object, "message", message);
    set_text(object, "reproduce", run ? run->reproduce : NULL);
    json_array_append_new(report->errors, object);
}

void json_report_end(json_report *report, json_t *totals) {
    json_object_set_new(must_have(totals), "errors", report->errors);
    fputs(report->finding_count ? "\n ],\n " : "], ", stdout);
    json_dumpf(totals, stdout, JSON_EMBED);
    fputs("}\n", stdout);
    json_decref(totals);
}

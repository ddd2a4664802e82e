// Writes runs as one JUnit test suite, in which a file is a class and a run is a case.
#include "reports/junit.h"

#include "reports/text.h"

#include <errno.h>
#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>
#include <string.h>

enum {
    // GitLab reads no file of 30 MB or more, so later failures get a line for each finding.
    FULL_FAILURE_BYTES = 8 << 20
};

typedef struct junit {
    xmlTextWriterPtr xml;
    bool failed;
    size_t failure_bytes;
    char *last_case; // its class and name
    unsigned repeats;
} junit;

static void note(junit *writer, int result) {
    writer->failed |= result < 0;
}

static void open_element(junit *writer, const char *name) {
    note(writer, xmlTextWriterStartElement(writer->xml, BAD_CAST name));
}

// libxml2 escapes markup but lets control characters through, so all text is cleaned first.
__attribute__((format(printf, 3, 4))) static void attribute(junit *writer, const char *name,
                                                            const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        writer->failed = true;
        return;
    }
    char *clean = text_clean(text);
    note(writer,
         clean ? xmlTextWriterWriteAttribute(writer->xml, BAD_CAST name, BAD_CAST clean) : -1);
    free(clean);
    free(text);
}

static void close_element(junit *writer) {
    note(writer, xmlTextWriterEndElement(writer->xml));
}

// Readers expect one such element in a case, so it holds all the run's findings.
static void write_failure(junit *writer, const char *element, const run_record *run) {
    const finding_record *found = run_main_finding(run);
    open_element(writer, element);
    if (run->error) {
        attribute(writer, "type", "no-verdict");
        attribute(writer, "message", "%s", run->error);
    } else if (found->known) {
        attribute(writer, "message", "known finding %s: %s", found->stable_id,
                  found->known_note ? found->known_note : found->message);
    } else {
        attribute(writer, "type", "%s", found->kind);
        attribute(writer, "message", "%s", found->message);
    }
    char *text = NULL;
    size_t size = 0;
    FILE *body = open_memstream(&text, &size);
    if (body) {
        text_write_failure(body, run, writer->failure_bytes > FULL_FAILURE_BYTES);
        fclose(body);
    }
    writer->failure_bytes += size;
    note(writer, text ? xmlTextWriterWriteString(writer->xml, BAD_CAST text) : -1);
    free(text);
    close_element(writer);
}

// Jenkins splits a class from its package at the last dot, so "net/join.lua" becomes "net.join".
static char *class_of(const char *file) {
    char *name = strdup(file + strspn(file, "./"));
    char *dot = name ? strrchr(basename(name), '.') : NULL;
    if (dot) {
        *dot = '\0';
    }
    for (char *at = name; at && (at = strpbrk(at, "./")); at++) {
        *at = *at == '/' ? '.' : '_';
    }
    return name;
}

// Of cases with the same name GitLab shows only the first, which might hide a failure.
static void write_names(junit *writer, const run_record *run) {
    char *class = class_of(run->file), *key;
    if (!class ||
        asprintf(&key, "%s\n%s%s%s (seed %" PRIu64 ")", class, run->scenario,
                 run->target ? " on " : "", run->target ? run->target : "", run->seed) < 0) {
        writer->failed = true;
        free(class);
        return;
    }
    bool is_repeat = writer->last_case && strcmp(writer->last_case, key) == 0;
    writer->repeats = is_repeat ? writer->repeats + 1 : 1;
    attribute(writer, "name", is_repeat ? "%s #%u" : "%s", key + strlen(class) + 1,
              writer->repeats);
    attribute(writer, "classname", "%s", *class ? class : "retick");
    free(writer->last_case);
    writer->last_case = key;
    free(class);
}

// Jenkins's xUnit plugin refuses a file whose cases have any further attribute, such as `file`.
static void write_case(void *context, const run_record *run) {
    junit *writer = context;
    open_element(writer, "testcase");
    write_names(writer, run);
    attribute(writer, "time", "%.3f", (double)run->wall_time_us / 1e6);
    switch (run_outcome_of(run)) {
    case RUN_PASSED: break;
    case RUN_FAILED: write_failure(writer, "failure", run); break;
    case RUN_KNOWN: write_failure(writer, "skipped", run); break;
    case RUN_ERROR: write_failure(writer, "error", run); break;
    case RUN_SKIPPED:
        open_element(writer, "skipped");
        attribute(writer, "message", "%s", run->note ? run->note : "");
        close_element(writer);
        break;
    }
    close_element(writer);
}

// Without this case, a report that lacks the failing runs would look like a pass.
static void write_problems(junit *writer, const report_scope *scope) {
    open_element(writer, "testcase");
    attribute(writer, "name", "all runs were made");
    attribute(writer, "classname", "retick");
    open_element(writer, "error");
    attribute(writer, "type", "incomplete");
    attribute(writer, "message", "%s", scope->problems[0]);
    for (size_t i = 0; i < scope->problem_count; i++) {
        char *clean = text_clean(scope->problems[i]);
        note(writer, clean ? xmlTextWriterWriteFormatString(writer->xml, "%s\n", clean) : -1);
        free(clean);
    }
    close_element(writer);
    close_element(writer);
}

static void open_suite(junit *writer, const char *element, const run_totals *totals) {
    open_element(writer, element);
    attribute(writer, "name", "retick");
    attribute(writer, "tests", "%" PRIu64, totals->runs);
    attribute(writer, "failures", "%" PRIu64, totals->failed);
    attribute(writer, "errors", "%" PRIu64, totals->errors);
    attribute(writer, "time", "%.3f", (double)totals->wall_time_us / 1e6);
}

// The stream keeps any error for later. Told of one, libxml2 would print its own message.
static int write_bytes(void *out, const char *bytes, int count) {
    fwrite(bytes, 1, (size_t)count, out);
    return count;
}

bool junit_write(store *results, const report_scope *scope, FILE *out, report_error *error) {
    run_totals totals;
    if (!store_read_totals(results, scope->invocation, &totals, error)) {
        return false;
    }
    totals.runs += scope->problem_count > 0;
    totals.errors += scope->problem_count > 0;
    junit writer = {.xml = xmlNewTextWriter(xmlOutputBufferCreateIO(write_bytes, NULL, out, NULL))};
    note(&writer, xmlTextWriterSetIndent(writer.xml, 1));
    note(&writer, xmlTextWriterStartDocument(writer.xml, NULL, "UTF-8", NULL));
    open_suite(&writer, "testsuites", &totals);
    open_suite(&writer, "testsuite", &totals);
    attribute(&writer, "skipped", "%" PRIu64, totals.known + totals.skipped);
    if (scope->problem_count) {
        write_problems(&writer, scope);
    }
    bool ok = store_read_runs(results, scope->invocation, write_case, &writer, error);
    note(&writer, xmlTextWriterEndDocument(writer.xml));
    xmlFreeTextWriter(writer.xml);
    free(writer.last_case);
    if (ok && (writer.failed || fflush(out) != 0 || ferror(out))) {
        snprintf(error->message, sizeof error->message, "can't write the JUnit report: %s",
                 strerror(errno));
        return false;
    }
    return ok;
}

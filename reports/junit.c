// Writes an invocation as one JUnit test suite, in which a file is a class and a run is a case.
#include "reports/junit.h"

#include "reports/text.h"

#include <errno.h>
#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>
#include <string.h>

typedef struct junit {
    xmlTextWriterPtr xml;
    bool failed;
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

static void write_failure(junit *writer, const run_record *run) {
    // Readers expect one such element in a case, so it holds all the run's findings.
    open_element(writer, run->error ? "error" : "failure");
    attribute(writer, "type", "%s", run->error ? "bad-input" : run->findings[0].kind);
    attribute(writer, "message", "%s", run->error ? run->error : run->findings[0].message);
    char *text = NULL;
    size_t size;
    FILE *body = open_memstream(&text, &size);
    if (body) {
        text_write_failure(body, run, false);
        fclose(body);
    }
    note(writer, text ? xmlTextWriterWriteString(writer->xml, BAD_CAST text) : -1);
    free(text);
    note(writer, xmlTextWriterEndElement(writer->xml));
}

static void write_case(void *context, const run_record *run) {
    junit *writer = context;
    open_element(writer, "testcase");
    attribute(writer, "name", "%s (seed %" PRIu64 ")", run->scenario, run->seed);
    attribute(writer, "classname", "%s", run->file);
    attribute(writer, "file", "%s", run->file);
    attribute(writer, "time", "%.3f", (double)run->wall_time_us / 1e6);
    if (run->error || run->finding_count) {
        write_failure(writer, run);
    }
    note(writer, xmlTextWriterEndElement(writer->xml));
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

bool junit_write(store *results, int64_t invocation, FILE *out, report_error *error) {
    run_totals totals;
    if (!store_read_totals(results, invocation, &totals, error)) {
        return false;
    }
    junit writer = {.xml = xmlNewTextWriter(xmlOutputBufferCreateIO(write_bytes, NULL, out, NULL))};
    note(&writer, xmlTextWriterSetIndent(writer.xml, 1));
    note(&writer, xmlTextWriterStartDocument(writer.xml, NULL, "UTF-8", NULL));
    open_suite(&writer, "testsuites", &totals);
    open_suite(&writer, "testsuite", &totals);
    bool ok = store_read_runs(results, invocation, write_case, &writer, error);
    note(&writer, xmlTextWriterEndDocument(writer.xml));
    xmlFreeTextWriter(writer.xml);
    if (ok && (writer.failed || fflush(out) != 0 || ferror(out))) {
        snprintf(error->message, sizeof error->message, "can't write the JUnit report: %s",
                 strerror(errno));
        return false;
    }
    return ok;
}

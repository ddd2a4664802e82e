// Writes a job's summary. Users' text appears only as code, where no markup, link or mention works.
#include "reports/markdown.h"

#include "reports/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECTION_ENTRIES = 50,
    LISTED_SEEDS = 8,
    SPAN_BYTES = 300,
    BLOCK_BYTES = 4000,
    CLOSING_BYTES = 100, // kept free for the line that says what was left out
};

// All runs that have the same finding, error, warning or reason to be skipped.
typedef struct entry {
    char *key;
    char *head, *block; // Markdown, from the first of the runs
    uint64_t runs, seeds[LISTED_SEEDS];
} entry;

typedef struct section {
    const char *title;
    entry entries[SECTION_ENTRIES];
    size_t count;
    bool overflowed;
} section;

enum {
    ERRORS,
    FINDINGS,
    KNOWN,
    SKIPPED,
    WARNINGS,
    SECTION_COUNT
};

typedef struct summary {
    section sections[SECTION_COUNT];
    FILE *out;
    size_t room_bytes;
    bool shortened, failed;
    // The piece of text that is being made.
    FILE *piece;
    char *bytes;
    size_t size;
} summary;

// ---- Users' text

static size_t longest_run_of_backticks(const char *text, size_t size) {
    size_t longest = 0, run = 0;
    for (size_t i = 0; i < size; i++) {
        run = text[i] == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

// The text must be clean.
static void write_code(FILE *out, const char *text, bool is_block) {
    size_t size = strnlen(text, is_block ? BLOCK_BYTES : SPAN_BYTES);
    while ((text[size] & 0xc0) == 0x80) {
        size--;
    }
    const char *cut = text[size] ? "..." : "";
    size -= is_block && size && text[size - 1] == '\n';
    size_t ticks = longest_run_of_backticks(text, size);
    char fence[BLOCK_BYTES + 4] = "";
    memset(fence, '`', ticks + (is_block ? 3 : 1));
    const char *gap = is_block ? "\n" : ticks || !size ? " " : "";
    fprintf(out, "%s%s", fence, gap);
    for (size_t i = 0; i < size; i++) {
        fputc(!is_block && text[i] == '\n' ? ' ' : text[i], out);
    }
    fprintf(out, "%s%s%s%s", cut, gap, fence, is_block ? "\n\n" : "");
}

static void add_code(summary *page, const char *before, const char *text, bool is_block) {
    char *clean = text ? text_clean(text) : NULL;
    page->failed |= text && !clean;
    if (clean && (*clean || is_block)) {
        fputs(before, page->piece);
        write_code(page->piece, clean, is_block);
    }
    free(clean);
}

// Returns what was written to page->piece since the last call, for the caller to free.
static char *take_piece(summary *page) {
    char *text = fflush(page->piece) == 0 ? strndup(page->bytes, page->size) : NULL;
    page->failed |= !text;
    rewind(page->piece);
    return text;
}

// ---- Gathering

// Counts the run. Returns the entry if it is a new one, whose text the caller then makes.
static entry *count_in(summary *page, int kind, const char *key, const run_record *run) {
    section *list = &page->sections[kind];
    entry *at = list->entries;
    while (at < list->entries + list->count && strcmp(at->key, key) != 0) {
        at++;
    }
    if (at == list->entries + SECTION_ENTRIES) {
        list->overflowed = true;
        return NULL;
    }
    if (!at->key && !(at->key = strdup(key))) {
        page->failed = true;
        return NULL;
    }
    if (at->runs < LISTED_SEEDS) {
        at->seeds[at->runs] = run->seed;
    }
    list->count += at->runs == 0;
    return at->runs++ == 0 ? at : NULL;
}

static void end_head(summary *page, entry *added, const run_record *run, const char *before) {
    add_code(page, before, run->scenario, false);
    add_code(page, " on ", run->target, false);
    added->head = take_piece(page);
}

// The command has a block of its own, so that a long failure can't push it out.
static void add_failure(summary *page, entry *added, run_record run) {
    const char *reproduce = run.reproduce;
    run.reproduce = NULL;
    text_write_failure(page->piece, &run, false);
    char *failure = take_piece(page);
    add_code(page, "", failure, true);
    add_code(page, "", reproduce, true);
    added->block = take_piece(page);
    free(failure);
}

static void gather_finding(summary *page, const run_record *run, const finding_record *found) {
    entry *added = count_in(page, found->known ? KNOWN : FINDINGS, found->stable_id, run);
    if (!added) {
        return;
    }
    add_code(page, "", found->stable_id, false);
    add_code(page, ": ", found->kind, false);
    add_code(page, " in ", found->field, false);
    add_code(page, ", with the note ", found->known_note, false);
    end_head(page, added, run, ", in ");
    if (!found->known) {
        add_failure(
            page, added,
            (run_record){.findings = found, .finding_count = 1, .reproduce = run->reproduce});
    }
}

static void gather(void *context, const run_record *run) {
    summary *page = context;
    entry *added;
    if (run->error && (added = count_in(page, ERRORS, run->error, run))) {
        end_head(page, added, run, "");
        add_failure(page, added, (run_record){.error = run->error, .reproduce = run->reproduce});
    }
    for (size_t i = 0; i < run->finding_count; i++) {
        gather_finding(page, run, &run->findings[i]);
    }
    const char *skipped = run->target ? run->target : run->scenario;
    if (run->skipped && (added = count_in(page, SKIPPED, skipped, run))) {
        add_code(page, "", skipped, false);
        add_code(page, ": ", run->note, false);
        added->head = take_piece(page);
    }
    for (size_t i = 0; i < run->warning_count; i++) {
        if ((added = count_in(page, WARNINGS, run->warnings[i], run))) {
            add_code(page, "", run->warnings[i], false);
            end_head(page, added, run, ", first in ");
        }
    }
}

// ---- Writing

// Puts the piece on the page, whole or not at all. Nothing follows a piece that didn't fit.
static void emit(summary *page) {
    char *text = take_piece(page);
    page->shortened |= text && strlen(text) + CLOSING_BYTES > page->room_bytes;
    if (text && !page->shortened) {
        fputs(text, page->out);
        page->room_bytes -= strlen(text);
    }
    free(text);
}

static void write_verdict(summary *page, const report_scope *scope, const run_totals *totals) {
    const char *verdict = totals->errors || scope->problem_count ? "incomplete"
                          : totals->failed                       ? "failed"
                                                                 : "passed";
    uint64_t passed =
        totals->runs - totals->failed - totals->known - totals->skipped - totals->errors;
    // The blank line ends whatever the file had before.
    fprintf(page->piece,
            "\n## retick %s: %s\n\n"
            "| Passed | Failed | Known to fail | Skipped | No verdict |\n|--:|--:|--:|--:|--:|\n"
            "| %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " | %" PRIu64 " |\n\n",
            scope->command, verdict, passed, totals->failed, totals->known, totals->skipped,
            totals->errors);
    emit(page);
}

static void write_texts(summary *page, const char *title, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count && i < SECTION_ENTRIES; i++) {
        if (i == 0) {
            fprintf(page->piece, "### %s\n\n", title);
        }
        add_code(page, "- ", texts[i], false);
        fputs("\n", page->piece);
        emit(page);
    }
    if (count > SECTION_ENTRIES) {
        fprintf(page->piece, "- and %zu more\n", count - SECTION_ENTRIES);
    }
    fputs(count ? "\n" : "", page->piece);
    emit(page);
}

static void write_entry(summary *page, const entry *item) {
    fprintf(page->piece, "%s%s. %" PRIu64 " run%s, seed%s", item->block ? "" : "- ", item->head,
            item->runs, item->runs == 1 ? "" : "s", item->runs == 1 ? "" : "s");
    for (uint64_t i = 0; i < item->runs && i < LISTED_SEEDS; i++) {
        fprintf(page->piece, "%s %" PRIu64, i ? "," : "", item->seeds[i]);
    }
    fprintf(page->piece, "%s\n\n%s", item->runs > LISTED_SEEDS ? " and more." : ".",
            item->block ? item->block : "");
    emit(page);
}

static void write_section(summary *page, section *list) {
    for (size_t i = 0; i < list->count; i++) {
        entry *item = &list->entries[i];
        if (i == 0) {
            fprintf(page->piece, "### %s\n\n", list->title);
        }
        if (!page->failed) {
            write_entry(page, item);
        }
        free(item->key);
        free(item->head);
        free(item->block);
    }
    if (list->overflowed) {
        fprintf(page->piece, "These are the first %d. The results database has all of them.\n\n",
                SECTION_ENTRIES);
        emit(page);
    }
}

bool markdown_write(store *results, const report_scope *scope, FILE *out, size_t used_bytes,
                    report_error *error) {
    summary page = {
        .sections = {{.title = "No verdict"},
                     {.title = "Findings"},
                     {.title = "Known findings"},
                     {.title = "Skipped"},
                     {.title = "Warnings"}},
        .out = out,
        .room_bytes = used_bytes < MARKDOWN_FILE_BYTES ? MARKDOWN_FILE_BYTES - used_bytes : 0,
    };
    page.piece = open_memstream(&page.bytes, &page.size);
    if (!page.piece) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return false;
    }
    run_totals totals;
    bool ok = store_read_totals(results, scope->invocation, &totals, error) &&
              store_read_runs(results, scope->invocation, gather, &page, error);
    page.failed |= !ok;
    if (ok) {
        write_verdict(&page, scope, &totals);
        write_texts(&page, "Problems", scope->problems, scope->problem_count);
    }
    for (int i = 0; i < SECTION_COUNT; i++) {
        write_section(&page, &page.sections[i]);
    }
    write_texts(&page, "Notes", scope->notes, scope->note_count);
    if (page.shortened && page.room_bytes >= CLOSING_BYTES) {
        fputs("\nThe summary has reached its size limit. The database has the rest.\n", out);
    }
    fclose(page.piece);
    free(page.bytes);
    if (ok && (page.failed || fflush(out) != 0 || ferror(out))) {
        snprintf(error->message, sizeof error->message, "can't write the summary: %s",
                 strerror(errno));
        return false;
    }
    return ok;
}

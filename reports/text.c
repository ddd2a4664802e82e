// Writes failures for people, and keeps users' bytes from being taken for anything but text.
#include "reports/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The length of the character at `bytes`, or 0 if it is invalid or unsafe to show.
static size_t plain_character_length(const unsigned char *bytes) {
    unsigned char lead = bytes[0];
    if (lead < 0x80) {
        return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t';
    }
    if (lead < 0xc0 || lead > 0xf4) {
        return 0;
    }
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t code = lead & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    // These bounds rule out overlong forms, and the second range of controls, U+0080 to U+009F.
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool barred_from_xml = code == 0xfffe || code == 0xffff;
    return code < least[length] || code > 0x10ffff || surrogate || barred_from_xml ? 0 : length;
}

static void write_clean(FILE *out, const char *text, int indent) {
    const unsigned char *at = (const unsigned char *)text;
    while (*at) {
        at += at[0] == '\r' && at[1] == '\n';
        size_t length = plain_character_length(at);
        if (length == 0) {
            fprintf(out, "\\x%02x", *at++);
            continue;
        }
        fwrite(at, 1, length, out);
        at += length;
        if (at[-1] == '\n' && *at) {
            fprintf(out, "%*s", indent, "");
        }
    }
}

char *text_clean(const char *text) {
    char *clean = NULL;
    size_t size;
    FILE *out = open_memstream(&clean, &size);
    if (out) {
        write_clean(out, text, 0);
        fclose(out);
    }
    return clean;
}

static void write_labelled(FILE *out, int indent, const char *label, const char *text) {
    if (!text || !*text) {
        return;
    }
    fprintf(out, "%*s%s", indent, "", label);
    write_clean(out, text, indent);
    if (text[strlen(text) - 1] != '\n') {
        fputc('\n', out);
    }
}

void text_write_lines(FILE *out, int indent, const char *text) {
    write_labelled(out, indent, "", text);
}

static void write_headline(FILE *out, const finding_record *found) {
    fputs(found->known ? "  known " : "  ", out);
    write_clean(out, found->kind, 0);
    if (found->has_tick) {
        fprintf(out, " at tick %" PRIu64, found->tick);
    }
    fputs(": ", out);
    write_clean(out, found->message, 4);
    fputc('\n', out);
}

static void write_explanation(FILE *out, const finding_record *found) {
    text_write_lines(out, 4, found->detail);
    write_labelled(out, 2, "system: ", found->system);
    if (found->cause && strcmp(found->cause, "unknown") != 0) {
        write_labelled(out, 2, "cause: ", found->cause);
    }
    if (found->file) {
        fputs("  at ", out);
        write_clean(out, found->file, 4);
        fprintf(out, found->line > 0 ? ":%d\n" : "\n", found->line);
    }
    write_labelled(out, 2, "trace: ", found->trace);
}

void text_write_failure(FILE *out, const run_record *run, bool brief) {
    text_write_lines(out, 2, run->error);
    const char *shown_output = "";
    for (size_t i = 0; i < run->finding_count; i++) {
        const finding_record *found = &run->findings[i];
        write_headline(out, found);
        if (found->known) {
            write_labelled(out, 4, "note: ", found->known_note);
        }
        if (brief || found->known) {
            continue;
        }
        write_explanation(out, found);
        if (found->output && *found->output && strcmp(found->output, shown_output) != 0) {
            fputs("  output:\n", out);
            text_write_lines(out, 4, found->output);
            shown_output = found->output;
        }
    }
    write_labelled(out, 2, "reproduce: ", run->reproduce);
}

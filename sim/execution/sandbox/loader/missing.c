// Lists the symbols that a game lacks, with advice that fits the reason why.
//
// An import has a version only if some library defined it when the game was linked. If it is
// missing now, this computer's copy of that library is the older one, and the game is complete.
#include "sandbox/loader/missing.h"

#include "base/memory.h"
#include "debuginfo/demangle.h"

#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char glibc_prefix[] = "GLIBC_";

typedef enum missing_reason {
    MISSING_IN_GLIBC,
    MISSING_IN_LIBRARY,
    MISSING_UNDEFINED,
} missing_reason;

static missing_reason reason_of(const missing_symbol *symbol) {
    if (!symbol->version || !*symbol->version) {
        return MISSING_UNDEFINED;
    }
    size_t length = strlen(glibc_prefix);
    bool is_newer_glibc = strncmp(symbol->version, glibc_prefix, length) == 0 &&
                          strverscmp(symbol->version + length, gnu_get_libc_version()) > 0;
    return is_newer_glibc ? MISSING_IN_GLIBC : MISSING_IN_LIBRARY;
}

static int by_reason_and_name(const void *first, const void *second) {
    const missing_symbol *a = first, *b = second;
    int order = (int)reason_of(a) - (int)reason_of(b);
    return order ? order : strcmp(a->name, b->name);
}

static void list_symbols(FILE *text, const missing_symbol *symbols, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && strcmp(symbols[i].name, symbols[i - 1].name) == 0) {
            continue;
        }
        char readable[512];
        demangle(symbols[i].name, readable, sizeof readable);
        fprintf(text, "\n  %s", readable);
        if (reason_of(&symbols[i]) != MISSING_UNDEFINED) {
            fprintf(text, " (%s)", symbols[i].version);
        }
    }
}

static void explain_glibc(FILE *text, const missing_symbol *symbols, size_t count) {
    const char *newest = symbols->version;
    for (size_t i = 1; i < count; i++) {
        newest = strverscmp(symbols[i].version, newest) > 0 ? symbols[i].version : newest;
    }
    fprintf(text, "needs glibc %s or later, and this computer has glibc %s, which lacks:",
            newest + strlen(glibc_prefix), gnu_get_libc_version());
    list_symbols(text, symbols, count);
    fputs("\nbuild the game and its libraries on this system, or run Retick on a system like the "
          "one they were built on",
          text);
}

static void explain_library(FILE *text, const missing_symbol *symbols, size_t count) {
    fputs("was linked against other versions of its libraries than those on this computer, which "
          "lack:",
          text);
    list_symbols(text, symbols, count);
    fputs("\nbuild the game on this system, or add the folder of the libraries that it was linked "
          "against to LD_LIBRARY_PATH",
          text);
}

static void explain_undefined(FILE *text, const missing_symbol *symbols, size_t count) {
    bool lacks_cxx_library = false;
    for (size_t i = 0; i < count; i++) {
        static const char *const prefixes[] = {"_Znw", "_Zna", "__gxx_", "_ZNSt"};
        for (size_t j = 0; j < sizeof prefixes / sizeof *prefixes; j++) {
            lacks_cxx_library |= strncmp(symbols[i].name, prefixes[j], strlen(prefixes[j])) == 0;
        }
    }
    fputs("uses symbols that nothing defines:", text);
    list_symbols(text, symbols, count);
    fputs(lacks_cxx_library ? "\nlink it with c++ and not cc, and with all its files and libraries"
                            : "\nadd the files or libraries that define them to its link command",
          text);
}

char *missing_explain(const char *game_path, missing_symbol *symbols, size_t count) {
    static void (*const explainers[])(FILE *, const missing_symbol *,
                                      size_t) = {[MISSING_IN_GLIBC] = explain_glibc,
                                                 [MISSING_IN_LIBRARY] = explain_library,
                                                 [MISSING_UNDEFINED] = explain_undefined};
    qsort(symbols, count, sizeof *symbols, by_reason_and_name);
    char *error;
    size_t size;
    FILE *text = must_have(open_memstream(&error, &size));
    for (size_t first = 0, end = 0; first < count; first = end) {
        missing_reason reason = reason_of(&symbols[first]);
        while (end < count && reason_of(&symbols[end]) == reason) {
            end++;
        }
        fprintf(text, "%s%s ", first ? "\n" : "", game_path);
        explainers[reason](text, symbols + first, end - first);
    }
    fclose(text);
    return error;
}

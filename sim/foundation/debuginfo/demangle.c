// Demangles C++ names with the C++ library, and both of Rust's schemes by itself.
#include "debuginfo/demangle.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 2000, // references to earlier parts could make a short symbol take very long
    HASH_DIGITS = 16,
};

typedef struct parser {
    const char *start, *at;
    char *text;
    size_t length, capacity;
    int steps, muted; // nothing is written while `muted` is above 0
    bool has_failed;
} parser;

static void put(parser *self, const char *text, size_t size) {
    for (size_t i = 0; i < size && !self->muted && self->length + 1 < self->capacity; i++) {
        self->text[self->length++] = text[i];
    }
    self->text[self->length] = '\0';
}

static void put_text(parser *self, const char *text) {
    put(self, text, strlen(text));
}

static char next(parser *self) {
    self->has_failed |= !*self->at || ++self->steps > MAX_STEPS;
    return (char)(self->has_failed ? 0 : *self->at++);
}

static bool accept(parser *self, char wanted) {
    return *self->at == wanted && next(self);
}

// Reads the length that precedes an identifier.
static size_t read_length(parser *self) {
    size_t length = 0;
    self->has_failed |= !isdigit((unsigned char)*self->at);
    if (accept(self, '0')) {
        return 0;
    }
    while (!self->has_failed && isdigit((unsigned char)*self->at)) {
        length = length * 10 + (size_t)(next(self) - '0');
    }
    self->has_failed |= strnlen(self->at, length) < length;
    return self->has_failed ? 0 : length;
}

// ---- Rust's legacy scheme, which is that of C++ with escapes and a hash at the end

static char unescape(const char *code) {
    static const char codes[] = "SP@BP*RF&LT<GT>LP(RP)C$,";
    for (const char *each = codes; *each; each += 3) {
        if (strncmp(code, each, 2) == 0) {
            return each[2];
        }
    }
    return (char)(*code == 'u' ? strtol(code + 1, NULL, 16) : '?');
}

static void put_escaped(parser *self, const char *at, const char *end) {
    for (at += strncmp(at, "_$", 2) == 0; at < end; at++) {
        const char *close = *at == '$' ? memchr(at + 1, '$', (size_t)(end - at - 1)) : NULL;
        if (close) {
            put(self, &(char){unescape(at + 1)}, 1);
            at = close;
        } else if (strncmp(at, "..", 2) == 0) {
            put_text(self, "::");
            at++;
        } else {
            put(self, at, 1);
        }
    }
}

static bool read_legacy(parser *self) {
    for (size_t length; (length = read_length(self)); self->at += length) {
        if (length == HASH_DIGITS + 1 && *self->at == 'h' && self->at[length] == 'E' &&
            strspn(self->at + 1, "0123456789abcdef") == HASH_DIGITS) {
            return true;
        }
        put_text(self, self->length ? "::" : "");
        put_escaped(self, self->at, self->at + length);
    }
    return false;
}

// ---- Rust's v0 scheme

static size_t read_base62(parser *self) {
    size_t value = 0;
    if (accept(self, '_')) {
        return 0;
    }
    for (int digit; (digit = (unsigned char)next(self)) && digit != '_';) {
        int first = isdigit(digit) ? '0' : islower(digit) ? 'a' - 10 : 'A' - 36;
        value = value * 62 + (size_t)(digit - first);
    }
    return value + 1;
}

static void skip_number_after(parser *self, char tag) {
    if (accept(self, tag)) {
        read_base62(self);
    }
}

// Returns whether it is empty.
static bool read_identifier(parser *self) {
    skip_number_after(self, 's');
    accept(self, 'u');
    size_t length = read_length(self);
    accept(self, '_');
    length = strnlen(self->at, length);
    put(self, self->at, length);
    self->at += length;
    return length == 0;
}

static void read_term(parser *self);

static void skip_terms(parser *self, bool is_list) {
    self->muted++;
    if (!is_list) {
        read_term(self);
    }
    while (is_list && !self->has_failed && !accept(self, 'E')) {
        read_term(self);
    }
    self->muted--;
}

static void read_reference(parser *self) {
    size_t offset = read_base62(self);
    const char *after = self->at;
    self->has_failed |= offset >= (size_t)(after - self->start);
    if (!self->has_failed && !self->muted) {
        self->at = self->start + offset;
        read_term(self);
        self->at = after;
    }
}

static void read_constant(parser *self) {
    if (accept(self, 'B')) {
        read_base62(self);
    } else if (!accept(self, 'p')) {
        while (!self->has_failed && next(self) != '_') {
        }
    }
}

static void read_implementation(parser *self, char tag) {
    if (tag != 'Y') {
        skip_number_after(self, 's');
        skip_terms(self, false);
    }
    put_text(self, tag == 'M' ? "" : "<");
    read_term(self);
    if (tag != 'M') {
        put_text(self, " as ");
        read_term(self);
        put_text(self, ">");
    }
}

static void read_compound_type(parser *self, char tag) {
    if (tag == 'R' || tag == 'Q' || tag == 'P' || tag == 'O') {
        skip_number_after(self, 'L');
        put_text(self, tag == 'R' || tag == 'Q' ? "&" : "*");
        read_term(self);
    } else if (tag == 'S' || tag == 'A') {
        put_text(self, "[");
        read_term(self);
        put_text(self, "]");
        if (tag == 'A') {
            read_constant(self);
        }
    } else {
        // Function types and trait objects are rare, and leave the symbol as it is.
        self->has_failed |= tag != 'T';
        skip_terms(self, true);
        put_text(self, "(..)");
    }
}

// Reads a path, a type or a generic argument.
static void read_term(parser *self) {
    static const char *const basic_types[26] = {
        "i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
        "usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
        "i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!"};
    char tag = next(self);
    if (tag >= 'a' && tag <= 'z') {
        put_text(self, basic_types[tag - 'a']);
        return;
    }
    switch (tag) {
    case '\0': break;
    case 'B': read_reference(self); break;
    case 'C': read_identifier(self); break;
    case 'K': read_constant(self); break;
    case 'L': read_base62(self); break;
    case 'M':
    case 'X':
    case 'Y': read_implementation(self, tag); break;
    case 'I':
        read_term(self);
        skip_terms(self, true);
        break;
    case 'N':
        tag = next(self);
        read_term(self);
        put_text(self, "::");
        if (read_identifier(self)) {
            put_text(self, tag == 'C' ? "{closure}" : "{unnamed}");
        }
        break;
    default: read_compound_type(self, tag);
    }
}

static bool demangle_rust(const char *name, char *text, size_t capacity) {
    parser self = {.text = text, .capacity = capacity};
    if (strncmp(name, "_ZN", 3) == 0) {
        self.start = self.at = name + 3;
        return read_legacy(&self) && self.length;
    }
    if (strncmp(name, "_R", 2) != 0 || !name[2] || !strchr("NI", name[2])) {
        return false;
    }
    self.start = self.at = name + 2;
    read_term(&self);
    return !self.has_failed;
}

// The C++ library is opened privately. If it were linked, a game might bind to that shared copy.
void demangle(const char *name, char *text, size_t capacity) {
    static char *(*demangler)(const char *, char *, size_t *, int *);
    if (demangle_rust(name, text, capacity)) {
        return;
    }
    bool is_mangled = strncmp(name, "_Z", 2) == 0;
    if (is_mangled && !demangler) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        void *address = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&demangler, &address, sizeof address);
    }
    char *readable = is_mangled && demangler ? demangler(name, NULL, NULL, NULL) : NULL;
    snprintf(text, capacity, "%s", readable ? readable : name);
    free(readable);
}

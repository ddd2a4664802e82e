// Turns the symbols of C++ and Rust into the names that the source has.
#ifndef RETICK_DEBUGINFO_DEMANGLE_H
#define RETICK_DEBUGINFO_DEMANGLE_H

#include <stddef.h>

// Writes any other name unchanged. Rust's names lose their hashes and generic arguments.
void demangle(const char *name, char *text, size_t capacity);

#endif

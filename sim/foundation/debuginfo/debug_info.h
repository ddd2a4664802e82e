// Finds the debug information of an ELF file on this computer, and says why it can't be read.
#ifndef RETICK_DEBUGINFO_DEBUG_INFO_H
#define RETICK_DEBUGINFO_DEBUG_INFO_H

#include <elfutils/libdwfl.h>

// For dwfl_begin. They find separate debug files where libdw does, but never on the network.
extern const Dwfl_Callbacks debug_info_callbacks;

// If the file's debug information is compressed in a way that this system's libelf can't read, a
// sentence without a subject that says so and gives the fix. Otherwise NULL. It is static text.
const char *debug_info_problem(const char *path);

#endif

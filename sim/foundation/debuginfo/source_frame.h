// One frame of a backtrace.
#ifndef RETICK_DEBUGINFO_SOURCE_FRAME_H
#define RETICK_DEBUGINFO_SOURCE_FRAME_H

#include <stdint.h>

typedef struct source_frame {
    char function[200]; // empty if unknown
    char file[256];     // empty without debug info
    int line;
    char module[64]; // the library's file name
    uint64_t offset; // the address in that file
} source_frame;

#endif

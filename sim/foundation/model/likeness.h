// Whether two findings show the same fault.
#ifndef RETICK_MODEL_LIKENESS_H
#define RETICK_MODEL_LIKENESS_H

#include <stdint.h>

// Equal for findings of one kind in one field, whatever its indices. Without a field, for those
// that are worded alike but for numbers and quoted text, which bots make up. `field` may be NULL.
uint64_t finding_likeness(const char *kind, const char *field, const char *message);

#endif

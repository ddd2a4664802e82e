// Which findings are one fault.
#ifndef RETICK_MODEL_SYMPTOM_H
#define RETICK_MODEL_SYMPTOM_H

#include "model/outcome.h"

// Equal for findings that look alike: in one field, or worded alike, and for a crash in the same
// lines. It needs no diagnosis.
uint64_t symptom_of(const finding *found);
// Equal too for diagnosed desyncs that blame the same line, in whatever field they showed.
uint64_t fault_of(const finding *found);

#endif

// Finds the lines that wrote and read the first few carriers.
#ifndef RETICK_DIAGNOSE_CARRIER_LINES_H
#define RETICK_DIAGNOSE_CARRIER_LINES_H

#include "diagnose/run_pair.h"

// The failing run must be at the moment, and stays there. `failure` is the step that then fails.
void carriers_find_reads(carriers *list, run_pair *pair, size_t failure);
// Plays new runs up to the moment.
void carriers_find_writes(carriers *list, run_pair *pair, size_t moment);

#endif

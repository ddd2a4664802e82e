// Describes the parts that a search has singled out.
#ifndef RETICK_DIAGNOSE_CARRIER_NAMES_H
#define RETICK_DIAGNOSE_CARRIER_NAMES_H

#include "diagnose/carriers.h"
#include "graph/transplant.h"

// Adds the part to the list, unless a carrier there stands for it too. `graphs` are by run_kind,
// and `instance` is the passing run's.
void carriers_add(carriers *list, graph *const graphs[2], const void *instance,
                  const graph_part *part, bool is_later);

#endif

// Reads the starts of a machine's regions.
#include "regions.h"

#include "machine.h"

sandbox_regions sandbox_get_regions(const sandbox *box) {
    return (sandbox_regions){
        {box->base, box->stack_top, box->game_heap.low, box->host_heap.low, box->next_mapping}};
}

// The frames of a timeline: what each machine drew.
#ifndef RETICK_REPORT_DRAWINGS_H
#define RETICK_REPORT_DRAWINGS_H

#include "report/timeline.h"

// Keeps what the machine's latest frame drew.
void drawings_keep(timeline *self, lane *shown, size_t column, const rtk_machine *machine);
// Returns one of every `stride` frames of the lane, counting back from the last. It sets the flags
// of their meshes in `uses_mesh`.
json_t *drawings_pack(const timeline *self, const lane *shown, size_t stride, bool *uses_mesh);

#endif

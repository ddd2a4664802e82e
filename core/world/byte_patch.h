// Describing some bytes by the pieces that they share with an earlier version.
//
//     patch: any number of (size of new bytes, those, size of a piece, where that starts)
#ifndef RETICK_WORLD_BYTE_PATCH_H
#define RETICK_WORLD_BYTE_PATCH_H

#include "world/bytes.h"

#include <retick/match.h>

// `index` is room to work in.
void rt_write_byte_patch(rtk_bytes from, rtk_bytes to, rt_buffer *index, rt_buffer *out);
// False if it is damaged. The result is never larger than `from` and the patch together.
bool rt_apply_byte_patch(rtk_bytes from, rt_reader patch, rt_buffer *out);

#endif

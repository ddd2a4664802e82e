// The meshes of a timeline's drawings. Each is stored once, however many frames draw it.
#ifndef RETICK_REPORT_MESHES_H
#define RETICK_REPORT_MESHES_H

#include "base/word_map.h"
#include "report/mesh_detail.h"

#include <jansson.h>

enum {
    MESHES_MOST_BYTES = 64 << 20, // beyond this, new meshes get the least detail
};

// All zero is empty.
typedef struct mesh_store {
    ARRAY_OF(page_mesh *) by_number; // NULL once it is dropped
    word_map numbers;                // plus one, by the hash of a mesh's contents
    size_t bytes;
} mesh_store;

// Returns the number of the shape's mesh.
size_t meshes_add(mesh_store *meshes, const rtk_shape *shape);
// `is_used` has a flag for each number.
void meshes_drop_unused(mesh_store *meshes, const bool *is_used);
void meshes_clear(mesh_store *meshes);

typedef struct packed_meshes {
    json_t *by_number;
    size_t detail; // the most triangles that one has, if any was simplified; or 0
} packed_meshes;

// Gives the used meshes as much detail as fits in `room_bytes`. If none does, `by_number` is NULL.
// With `may_be_coarse`, it settles for meshes that have little left of their shape.
packed_meshes meshes_pack(const mesh_store *meshes, const bool *is_used, size_t room_bytes,
                          bool may_be_coarse);

#endif

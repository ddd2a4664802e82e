// A copy of a mesh, with no more detail than the page has room for.
#ifndef RETICK_REPORT_MESH_DETAIL_H
#define RETICK_REPORT_MESH_DETAIL_H

#include "base/memory.h"

#include <retick/draw.h>

// A vertex is these numbers, all of which can be averaged.
enum {
    VERTEX_POSITION = 0,
    VERTEX_COLOR = 3,
    VERTEX_UV = 7,
    VERTEX_NUMBERS = 9
};

typedef struct page_vertex {
    float numbers[VERTEX_NUMBERS];
} page_vertex;

typedef struct page_mesh {
    ARRAY_OF(page_vertex) vertices; // each is finite, and belongs to a triangle
    ARRAY_OF(uint32_t) indices;
    rtk_color *pixels;
    uint32_t width, height;
    bool has_colors, has_uvs;
    bool is_simplified;
} page_mesh;

// Each returns a mesh with at most that many triangles and pixels. The caller clears it.
page_mesh page_mesh_of(const rtk_shape *shape, size_t detail);
page_mesh page_mesh_simplify(const page_mesh *mesh, size_t detail);
void page_mesh_clear(page_mesh *mesh);

// The lowest coordinates, and how far the mesh reaches from them.
void page_mesh_measure(const page_mesh *mesh, double low[3], double size[3]);

#endif

// Simplifies meshes by vertex clustering: all the vertices in a cell of a grid become their mean.
#include "report/mesh_detail.h"

#include "base/word_map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void page_mesh_clear(page_mesh *mesh) {
    free(mesh->vertices.items);
    free(mesh->indices.items);
    free(mesh->pixels);
    *mesh = (page_mesh){0};
}

void page_mesh_measure(const page_mesh *mesh, double low[3], double size[3]) {
    for (int axis = 0; axis < 3; axis++) {
        float least = mesh->vertices.count ? mesh->vertices.items[0].numbers[axis] : 0;
        float most = least;
        for (size_t i = 0; i < mesh->vertices.count; i++) {
            least = rtk_min(least, mesh->vertices.items[i].numbers[axis]);
            most = rtk_max(most, mesh->vertices.items[i].numbers[axis]);
        }
        low[axis] = least;
        size[axis] = (double)most - least;
    }
}

// Copies one triangle in every `stride`, and only the vertices that those have.
static page_mesh copy_triangles(const page_mesh *mesh, size_t stride) {
    page_mesh copy = {0};
    if (!mesh->vertices.items) {
        return copy;
    }
    uint32_t *numbers = must_allocate(mesh->vertices.count + 1, sizeof *numbers); // from 1
    for (size_t first = 0; first < mesh->indices.count; first += 3 * stride) {
        for (size_t i = first; i < first + 3; i++) {
            uint32_t index = mesh->indices.items[i];
            if (!numbers[index]) {
                *ARRAY_PUSH(&copy.vertices) = mesh->vertices.items[index];
                numbers[index] = (uint32_t)copy.vertices.count;
            }
            *ARRAY_PUSH(&copy.indices) = numbers[index] - 1;
        }
    }
    free(numbers);
    return copy;
}

// Returns each vertex's index among the merged ones, for the caller to free.
static uint32_t *merge_vertices(const page_mesh *mesh, uint32_t side, page_mesh *merged) {
    double low[3], size[3];
    page_mesh_measure(mesh, low, size);
    // The cells are cubes, so that a thin mesh doesn't spend them on its thickness.
    double cell = fmax(fmax(size[0], size[1]), size[2]) / side;
    word_map by_cell = {0};
    uint32_t *indices = must_allocate(mesh->vertices.count + 1, sizeof *indices);
    uint32_t *weights = must_allocate(mesh->vertices.count + 1, sizeof *weights);
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        const float *numbers = mesh->vertices.items[i].numbers;
        uint64_t key = 0;
        for (int axis = 0; axis < 3 && cell > 0; axis++) {
            key = key << 16 | (uint64_t)((numbers[axis] - low[axis]) / cell + 0.5);
        }
        if (!word_map_get(&by_cell, key)) {
            *ARRAY_PUSH(&merged->vertices) = (page_vertex){{0}};
            word_map_set(&by_cell, key, merged->vertices.count);
        }
        indices[i] = (uint32_t)word_map_get(&by_cell, key) - 1;
        float *mean = merged->vertices.items[indices[i]].numbers;
        float share = 1 / (float)++weights[indices[i]];
        for (int n = 0; n < VERTEX_NUMBERS; n++) {
            mean[n] = rtk_lerp(mean[n], numbers[n], share);
        }
    }
    free(by_cell.entries);
    free(weights);
    return indices;
}

static page_mesh cluster(const page_mesh *mesh, uint32_t side) {
    page_mesh merged = {0};
    uint32_t *indices = merge_vertices(mesh, side, &merged);
    for (size_t i = 0; i < mesh->indices.count; i += 3) {
        const uint32_t *old = &mesh->indices.items[i];
        uint32_t corners[] = {indices[old[0]], indices[old[1]], indices[old[2]]};
        bool has_area =
            corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
        for (int corner = 0; has_area && corner < 3; corner++) {
            *ARRAY_PUSH(&merged.indices) = corners[corner];
        }
    }
    free(indices);
    page_mesh used = copy_triangles(&merged, 1);
    page_mesh_clear(&merged);
    return used;
}

static page_mesh reduce_triangles(const page_mesh *mesh, size_t most) {
    size_t count = mesh->indices.count / 3;
    if (count <= most) {
        return copy_triangles(mesh, 1);
    }
    // A square sheet has two triangles for each cell. Other shapes need coarser grids.
    uint32_t side = (uint32_t)sqrt((double)most / 2);
    page_mesh reduced = cluster(mesh, side ? side : 1);
    while (reduced.indices.count / 3 > most && (side = side * 3 / 4) > 0) {
        page_mesh coarser = cluster(&reduced, side);
        page_mesh_clear(&reduced);
        reduced = coarser;
    }
    // Scattered triangles, such as leaves, vanish in clusters. A sample shows more of them.
    if (reduced.indices.count == 0 || reduced.indices.count / 3 > most) {
        page_mesh_clear(&reduced);
        return copy_triangles(mesh, (count + most - 1) / most);
    }
    return reduced;
}

static void reduce_pixels(const page_mesh *mesh, size_t most, page_mesh *reduced) {
    uint32_t width = mesh->width, height = mesh->height;
    while ((size_t)width * height > most) {
        *(width > height ? &width : &height) /= 2;
    }
    reduced->width = width;
    reduced->height = height;
    reduced->pixels = must_allocate((size_t)width * height, sizeof(rtk_color));
    for (size_t y = 0; y < height; y++) {
        const rtk_color *row = mesh->pixels + (2 * y + 1) * mesh->height / height / 2 * mesh->width;
        for (size_t x = 0; x < width; x++) {
            reduced->pixels[y * width + x] = row[(2 * x + 1) * mesh->width / width / 2];
        }
    }
}

page_mesh page_mesh_simplify(const page_mesh *mesh, size_t detail) {
    page_mesh reduced = reduce_triangles(mesh, detail);
    if (mesh->pixels) {
        reduce_pixels(mesh, detail, &reduced);
    }
    reduced.has_colors = mesh->has_colors;
    reduced.has_uvs = mesh->has_uvs;
    reduced.is_simplified = mesh->is_simplified || reduced.indices.count < mesh->indices.count ||
                            reduced.width < mesh->width || reduced.height < mesh->height;
    return reduced;
}

static page_vertex vertex_of(const rtk_shape *shape, uint32_t index) {
    const rtk_model_info *model = shape->model;
    rtk_vec3 at = shape->mesh.vertices[index];
    rtk_vec4 color = rtk_color_channels(model->colors ? model->colors[index] : 0xffffffff);
    rtk_vec2 uv = model->uvs ? model->uvs[index] : rtk_v2(0, 0);
    page_vertex vertex = {{at.x, at.y, at.z, color.x, color.y, color.z, color.w, uv.x, uv.y}};
    for (int n = 0; n < VERTEX_NUMBERS; n++) {
        vertex.numbers[n] = isfinite(vertex.numbers[n]) ? vertex.numbers[n] : 0;
    }
    return vertex;
}

page_mesh page_mesh_of(const rtk_shape *shape, size_t detail) {
    const rtk_model_info *model = shape->model;
    // It borrows the indices and the pixels.
    page_mesh whole = {.indices = {(uint32_t *)shape->mesh.indices, shape->mesh.index_count, 0},
                       .pixels = (rtk_color *)model->texture.pixels,
                       .width = model->texture.width,
                       .height = model->texture.height,
                       .has_colors = model->colors != NULL,
                       .has_uvs = model->uvs != NULL};
    for (uint32_t i = 0; i < shape->mesh.vertex_count; i++) {
        *ARRAY_PUSH(&whole.vertices) = vertex_of(shape, i);
    }
    page_mesh reduced = page_mesh_simplify(&whole, detail);
    free(whole.vertices.items);
    return reduced;
}

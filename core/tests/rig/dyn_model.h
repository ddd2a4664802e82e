// Dynamic containers beside fixed ones that get the same changes and copies. It doesn't use
// Criterion, so the fuzz targets use it too.
#ifndef RETICK_TESTS_DYN_MODEL_H
#define RETICK_TESTS_DYN_MODEL_H

#include "world/bytes.h"

#include <retick/retick.h>

typedef char Tag[6];

typedef struct {
    RTK_DYN_LIST(uint16_t) parts;
    rtk_dyn_text note;
} Crate;
RTK_STRUCT(Crate, RTK_DYN_LIST_FIELD(parts, .flags = RTK_VARINT), RTK_FIELD(note));

typedef struct {
    RTK_DYN_LIST(int32_t) list;
    RTK_DYN_MAP(int64_t, uint8_t) map;
    RTK_DYN_SET(Tag) tags;
    RTK_DYN_GRID(uint8_t) grid;
    RTK_DYN_LIST(Crate) crates;
} Stock;
RTK_STRUCT(Stock, RTK_DYN_LIST_FIELD(list), RTK_DYN_MAP_FIELD(map), RTK_DYN_SET_FIELD(tags),
           RTK_DYN_GRID_FIELD(grid), RTK_DYN_LIST_FIELD(crates, .type = RTK_TYPE(Crate)));

typedef struct {
    Stock stocks[2];
} Depot;
RTK_SINGLETON(Depot, RTK_ARRAY_FIELD(stocks, .type = RTK_TYPE(Stock)));

typedef struct {
    RTK_LIST(uint16_t, 80) parts;
    char note[150];
} FixedCrate;

// The list and the map have room for trees of three levels.
typedef struct {
    RTK_LIST(int32_t, 1300) list;
    RTK_MAP(int64_t, uint8_t, 600) map;
    RTK_SET(Tag, 200) tags;
    RTK_GRID(uint8_t, 400) grid;
    RTK_LIST(FixedCrate, 4) crates;
} FixedStock;

typedef struct {
    FixedStock stocks[2];
    bool misjudged; // a call, or a copy in a variable, has disagreed with the fixed form
} FixedDepot;

// Makes `count` changes, of 3 bytes each, to the depot and to copies in variables.
void dyn_model_change(rtk_tick *tick, FixedDepot *fixed, rt_reader *script, uint32_t count);
// Which container differs, or NULL.
const char *dyn_model_mismatch(const Depot *depot, const FixedDepot *fixed);

#endif

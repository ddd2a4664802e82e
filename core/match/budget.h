// One client's budget of bytes, and the choice of which changed rows it is spent on. All amounts
// are in RT_BYTE_PARTS.
#ifndef RETICK_MATCH_BUDGET_H
#define RETICK_MATCH_BUDGET_H

#include "world/memory.h"

enum {
    RT_BYTE_PARTS = 256
};

// A row that differs from the client's, and whose send rate lets it go now.
typedef struct rt_due_row {
    uint64_t urgency; // its priority times the ticks since its last update, or RT_CANT_WAIT
    uint32_t column, slot, client_slot;
} rt_due_row;

#define RT_CANT_WAIT UINT64_MAX

// All zero is a new one.
typedef struct rt_budget {
    int64_t credit;   // for rows that can wait
    int64_t debt;     // for all else that was sent
    int64_t row_cost; // lately
    int64_t estimate; // what this tick's rows have taken from the credit
} rt_budget;

// Adds a tick's allowance, puts the rows that are to go now first, and returns how many they are.
uint32_t rt_choose_rows(rt_budget *budget, uint64_t allowance, uint32_t tick_rate, rt_due_row *rows,
                        uint32_t count);
// Takes the size in bytes of the tick's whole update, and of the part for its changed rows.
void rt_charge(rt_budget *budget, size_t size, size_t rows_size, uint32_t row_count);

#endif

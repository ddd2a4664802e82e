// Spends a client's budget on its most urgent rows. What can't wait becomes a debt, which takes at
// most three quarters of each tick's allowance, so the other rows never starve.
#include "match/budget.h"

#include <stdlib.h>

enum {
    LONGEST_DEBT_S = 4,
    SAVINGS_PER_S = 4, // unused credit is kept for a quarter of a second
    FIRST_ROW_COST = 4 * RT_BYTE_PARTS,
};

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

// Ties go by the client's own slots, so the order says nothing of the server's.
static int compare_rows(const void *left, const void *right) {
    const rt_due_row *a = left;
    const rt_due_row *b = right;
    if (a->urgency != b->urgency) {
        return a->urgency > b->urgency ? -1 : 1;
    }
    if (a->client_slot != b->client_slot) {
        return a->client_slot < b->client_slot ? -1 : 1;
    }
    return (a->column > b->column) - (a->column < b->column);
}

uint32_t rt_choose_rows(rt_budget *budget, uint64_t allowance, uint32_t tick_rate, rt_due_row *rows,
                        uint32_t count) {
    int64_t income = (int64_t)allowance;
    budget->debt = smaller(budget->debt, income * tick_rate * LONGEST_DEBT_S);
    int64_t repaid = smaller(budget->debt, income * 3 / 4);
    budget->debt -= repaid;
    budget->credit =
        smaller(budget->credit + income - repaid, income * (tick_rate / SAVINGS_PER_S + 1));
    int64_t cost = budget->row_cost ? budget->row_cost : FIRST_ROW_COST;
    uint32_t may_wait = 0;
    for (uint32_t i = 0; i < count; i++) {
        may_wait += rows[i].urgency != RT_CANT_WAIT;
    }
    int64_t affordable = budget->credit > 0 ? (budget->credit + cost - 1) / cost : 0;
    if (affordable < may_wait) {
        qsort(rows, count, sizeof *rows, compare_rows);
    }
    uint32_t chosen = (uint32_t)smaller(affordable, may_wait);
    budget->estimate = chosen * cost;
    budget->credit -= budget->estimate;
    return count - may_wait + chosen;
}

void rt_charge(rt_budget *budget, size_t size, size_t rows_size, uint32_t row_count) {
    budget->debt += (int64_t)size * RT_BYTE_PARTS - budget->estimate;
    if (row_count) {
        int64_t cost = (int64_t)rows_size * RT_BYTE_PARTS / row_count + 1;
        budget->row_cost = budget->row_cost ? (3 * budget->row_cost + cost + 3) / 4 : cost;
    }
}

// For C++: operators on the runtime's small values. Each just calls the matching C function.
#ifndef RETICK_OPERATORS_H
#define RETICK_OPERATORS_H

#include <retick/math.h>

#ifdef __cplusplus
// clang-format off
static inline bool operator==(rtk_player a, rtk_player b) { return rtk_same_player(a, b); }
static inline bool operator!=(rtk_player a, rtk_player b) { return !rtk_same_player(a, b); }
static inline bool operator==(rtk_entity a, rtk_entity b) { return rtk_same_entity(a, b); }
static inline bool operator!=(rtk_entity a, rtk_entity b) { return !rtk_same_entity(a, b); }

// NOLINTBEGIN(bugprone-macro-parentheses): V is a type
#define RTK_VECTOR_OPERATORS_(V, v)                                                                \
    static inline V operator+(V a, V b) { return rtk_##v##_add(a, b); }                            \
    static inline V operator-(V a, V b) { return rtk_##v##_sub(a, b); }                            \
    static inline V operator-(V a) { return rtk_##v##_scale(a, -1); }                              \
    static inline V operator*(V a, float factor) { return rtk_##v##_scale(a, factor); }            \
    static inline V operator*(float factor, V a) { return rtk_##v##_scale(a, factor); }            \
    static inline V &operator+=(V &a, V b) { return a = a + b; }                                   \
    static inline V &operator-=(V &a, V b) { return a = a - b; }                                   \
    static inline V &operator*=(V &a, float factor) { return a = a * factor; }
// NOLINTEND(bugprone-macro-parentheses)
RTK_VECTOR_OPERATORS_(rtk_vec2, v2)
RTK_VECTOR_OPERATORS_(rtk_vec3, v3)
#undef RTK_VECTOR_OPERATORS_
// clang-format on
#endif

#endif

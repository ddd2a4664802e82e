// RTK_MAKE, which builds a value from a type's defaults and the members that you give.
//
//     rtk_spawn(tick, RTK_MAKE(Fighter, .position = start)); // health is the table's .initial
#ifndef RETICK_DEFAULTS_H
#define RETICK_DEFAULTS_H

#include <retick/types.h>

// Otherwise g++ warns of each member that is left out, which here is the purpose.
#if defined(__cplusplus) && defined(__GNUC__) && !defined(__clang__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

// Takes a type and an initializer's contents. Each member that is left out gets its default, in a
// nested struct too, and a zero that is written stays zero. A vector, an array or a container that
// is given at all is exactly as written, and so is a struct given as {0}.
#define RTK_MAKE(T, ...) RTK_MAKE_VALUE_(T, RTK_FILLED_(T, __VA_ARGS__))

// The rest implements it. Only the initializer's text tells a written zero from an omitted member.
RTK_BEGIN_C
RTK_API const void *rtk_fill_omitted_(const rtk_type *type, void *value, const char *initializer,
                                      bool is_cpp);
RTK_END_C

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#if defined(__GNUC__)
#define RTK_TEXT_OF_(...) (__extension__ #__VA_ARGS__) // it may be longer than C guarantees
#else
#define RTK_TEXT_OF_(...) #__VA_ARGS__
#endif

#ifdef __cplusplus
template <class T> void *rtk_temporary_(T &&value) { return &value; }
#define RTK_FILLED_(T, ...)                                                                        \
    rtk_fill_omitted_(RTK_TYPE(T), rtk_temporary_(T{__VA_ARGS__}), RTK_TEXT_OF_(__VA_ARGS__), true)
#else
#define RTK_FILLED_(T, ...)                                                                        \
    rtk_fill_omitted_(RTK_TYPE(T), &(T){__VA_ARGS__}, RTK_TEXT_OF_(__VA_ARGS__), false)
#endif
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif

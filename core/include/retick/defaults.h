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
#include <initializer_list>
#include <type_traits>
template <class T> const void *rtk_made_(const rtk_type *type, const char *text, T &&value) {
    return rtk_fill_omitted_(type, &value, text, true);
}
// T{other} is a copy, which leaves nothing out.
template <class T, class U, class = typename std::enable_if<std::is_base_of<T, U>::value>::type>
const void *rtk_made_(const rtk_type *, const char *, std::initializer_list<U> whole) {
    return static_cast<const T *>(whole.begin());
}
#define RTK_FILLED_(T, ...) rtk_made_<T>(RTK_TYPE(T), RTK_TEXT_OF_(__VA_ARGS__), {__VA_ARGS__})
#else
#define RTK_FILLED_(T, ...)                                                                        \
    rtk_fill_omitted_(RTK_TYPE(T), &(T){__VA_ARGS__}, RTK_TEXT_OF_(__VA_ARGS__), false)
#endif
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif

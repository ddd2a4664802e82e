// Field tables: how a game tells the runtime what is in its plain structs.
//
//     typedef struct { rtk_vec2 position; int32_t health; } Fighter;
//     RTK_COMPONENT(Fighter, RTK_FIELD(position), RTK_FIELD(health, .initial = 100));
//
// The macros only define constants, so they can be used in a header. A type is identified by its
// name.
#ifndef RETICK_TYPES_H
#define RETICK_TYPES_H

#include <retick/math.h>

RTK_BEGIN_C

typedef enum rtk_role {
    RTK_ROLE_STRUCT = 1, // only ever a field of something else
    RTK_ROLE_COMPONENT,
    RTK_ROLE_SINGLETON,
    RTK_ROLE_INPUT,
    RTK_ROLE_EVENT,
    RTK_ROLE_COMMAND,
    RTK_ROLE_LOCAL_FIELDS,
    RTK_ROLE_LOCAL_SINGLETON,
    RTK_ROLE_LOCAL_EVENT,
} rtk_role;

typedef enum rtk_kind {
    RTK_KIND_NONE = 0,
    RTK_KIND_BOOL,
    RTK_KIND_INT,
    RTK_KIND_UINT,
    RTK_KIND_FLOAT,
    RTK_KIND_DOUBLE,
    RTK_KIND_VEC2,
    RTK_KIND_VEC3,
    RTK_KIND_VEC4,
    RTK_KIND_QUAT,
    RTK_KIND_ENTITY,
    RTK_KIND_PLAYER,
    RTK_KIND_RANDOM,
    RTK_KIND_TEXT, // a char array that holds UTF-8 and a terminating zero
    RTK_KIND_STRUCT,
    RTK_KIND_LOCAL_ENTITY, // this and the next two can't be part of the match
    RTK_KIND_REF,
    RTK_KIND_OPAQUE,
    RTK_KIND_DYN_TEXT, // an rtk_dyn_text
} rtk_kind;

typedef enum rtk_form {
    RTK_FORM_SINGLE = 0,
    RTK_FORM_ARRAY,
    RTK_FORM_LIST, // the layouts of these four are in <retick/containers.h>
    RTK_FORM_SET,
    RTK_FORM_MAP,
    RTK_FORM_GRID,
} rtk_form;

enum {
    RTK_POSITION = 1 << 0, // a float or vector whose corrections views see smoothed
    RTK_ROTATION = 1 << 1, // the same for a quaternion or an angle in radians; blends the short way
    RTK_NO_BLEND = 1 << 2, // views get the later tick's value
    RTK_VARINT = 1 << 3,   // an integer that is sent in as few bytes as its value needs
    RTK_ROLES = 1 << 4,    // the roles that may see this row: see RTK_AUDIENCE_ROLE
};

// Where a field's values, or a map's keys, lie within the field.
typedef struct rtk_items {
    rtk_kind kind;
    uint32_t offset, size; // of the first one
} rtk_items;

typedef struct rtk_contents_ {
    struct rtk_head_ *head;
    uint32_t version, check;
} rtk_contents_;

// Dynamic text: see <retick/dynamic.h>.
typedef struct rtk_dyn_text {
    uint32_t length, unused_; // in bytes
    rtk_contents_ contents_;
} rtk_dyn_text;

typedef struct rtk_type rtk_type;

typedef struct rtk_field {
    uint32_t struct_size; // zero ends a table
    const char *name;
    uint32_t offset, size;
    rtk_form form;
    uint32_t capacity;       // 0 for a dynamic container
    const void *constructed; // in C++, the whole struct as its members' initializers leave it
    rtk_items values, keys;

    // Options, for the macros' further arguments. C++ wants them in this order.
    const rtk_type *type;      // of a nested struct
    const char *names;         // of an integer's values from 0, such as "bullet rocket"
    double initial;            // the default of a number, or of each number in a vector or array
    const void *initial_value; // any other default: a constant of the field's own C type
    double min, max;           // what inputs and commands may hold, if min < max
    uint32_t flags;
    float teleport; // a position that moves further than this in a tick isn't blended
    // Quantizes a float or vector to this many bits, up to 24, from min to max. The match holds the
    // rounded value too: from a spawn, and from the end of any system or handler that writes it.
    uint32_t bits;
    const char *group; // makes it controller-only, and sent with the others of this name
} rtk_field;

struct rtk_type {
    uint32_t struct_size;
    const char *name;
    rtk_role role;
    uint32_t size, alignment;
    const rtk_field *(*fields)(const rtk_type *self); // NULL if it has none
    const rtk_type *host;                             // whose local fields these are
    // Fills `size` bytes: padding with zeroes, and members with something else as far as the
    // compiler can tell. The harness uses this to find a member that the table leaves out. Or NULL.
    void (*mark_members)(void *value);
};

// Gives every field of a value its default, and zeroes its padding. In C++, a member's own
// initializer is the default of a field that has no .initial or .initial_value.
RTK_API void rtk_set_defaults(const rtk_type *type, void *value);

// Whether a field is a list, a set, a map or a grid of <retick/dynamic.h>.
static inline bool rtk_is_dynamic(const rtk_field *field) {
    return field->form > RTK_FORM_ARRAY && field->capacity == 0 && field->values.offset == 0;
}

RTK_END_C

// The type comes first in the name, so that in C++ it can have a namespace.
#define RTK_TYPE(T) (&T##_rtk_type_)

#define RTK_STRUCT(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_STRUCT, NULL, __VA_ARGS__)
#define RTK_COMPONENT(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_COMPONENT, NULL, __VA_ARGS__)
#define RTK_SINGLETON(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_SINGLETON, NULL, __VA_ARGS__)
#define RTK_INPUT(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_INPUT, NULL, __VA_ARGS__)
#define RTK_EVENT(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_EVENT, NULL, __VA_ARGS__)
#define RTK_COMMAND(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_COMMAND, NULL, __VA_ARGS__)
#define RTK_LOCAL_SINGLETON(T, ...)                                                                \
    RTK_DEFINE_TYPE(T, #T, RTK_ROLE_LOCAL_SINGLETON, NULL, __VA_ARGS__)
#define RTK_LOCAL_EVENT(T, ...) RTK_DEFINE_TYPE(T, #T, RTK_ROLE_LOCAL_EVENT, NULL, __VA_ARGS__)

// Local state that each machine attaches to Host, which is a match component or singleton.
#define RTK_LOCAL_FIELDS(T, Host, ...)                                                             \
    RTK_DEFINE_TYPE(T, #T, RTK_ROLE_LOCAL_FIELDS, RTK_TYPE(Host), __VA_ARGS__)

// Types without fields, which need no struct.
#define RTK_TAG(T) RTK_DEFINE_EMPTY_TYPE(T, #T, RTK_ROLE_COMPONENT)
#define RTK_EMPTY_EVENT(T) RTK_DEFINE_EMPTY_TYPE(T, #T, RTK_ROLE_EVENT)
#define RTK_EMPTY_COMMAND(T) RTK_DEFINE_EMPTY_TYPE(T, #T, RTK_ROLE_COMMAND)
#define RTK_EMPTY_LOCAL_EVENT(T) RTK_DEFINE_EMPTY_TYPE(T, #T, RTK_ROLE_LOCAL_EVENT)

// Each takes a member's name, and then any of rtk_field's options.
#define RTK_FIELD(...) RTK_SINGLE_(__VA_ARGS__, )
#define RTK_ARRAY_FIELD(...) RTK_ARRAY_(__VA_ARGS__, )
#define RTK_LIST_FIELD(...) RTK_HELD_(RTK_FORM_LIST, items, __VA_ARGS__, )
#define RTK_SET_FIELD(...) RTK_HELD_(RTK_FORM_SET, keys, __VA_ARGS__, )
#define RTK_GRID_FIELD(...) RTK_HELD_(RTK_FORM_GRID, cells, __VA_ARGS__, )
#define RTK_MAP_FIELD(...) RTK_MAP_(__VA_ARGS__, )

// Bytes of local state that the runtime keeps and never looks into, such as a pointer.
#define RTK_OPAQUE_FIELD(m)                                                                        \
    {                                                                                              \
        RTK_PLACE_(m, RTK_FORM_SINGLE, 1), .values = { RTK_KIND_OPAQUE, 0, sizeof RTK_MEMBER_(m) } \
    }

// The rest implements the macros above. The table sits in a function so that rtk_table_of_ has a
// scope.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members
#define RTK_DEFINE_TYPE(T, name, role, host, ...)                                                  \
    RTK_MUST_BE_PLAIN_(T)                                                                          \
    RTK_QUIET_BEGIN_                                                                               \
    RTK_MAYBE_UNUSED static const rtk_field *rtk_fields_##T(const rtk_type *self) {                \
        typedef T rtk_table_of_;                                                                   \
        static const rtk_field fields[] = {__VA_ARGS__, {.struct_size = 0}};                       \
        (void)self;                                                                                \
        return fields;                                                                             \
    }                                                                                              \
    RTK_QUIET_END_                                                                                 \
    RTK_DEFINE_MARKER_(T)                                                                          \
    RTK_MAYBE_UNUSED static const rtk_type T##_rtk_type_ = {                                       \
        sizeof(rtk_type), name, role, sizeof(T), RTK_ALIGNOF_(T), rtk_fields_##T, host,             \
        RTK_MARKER_(T)}
#define RTK_DEFINE_EMPTY_TYPE(T, name, role)                                                       \
    RTK_MAYBE_UNUSED static const rtk_type T##_rtk_type_ = {                                       \
        sizeof(rtk_type), name, role, 0, 1, NULL, NULL, NULL}

// gcc knows where padding is. In clang's C, an initializer that is too long sets each member in
// turn, up to 256 numbers, and a constant's padding is zero as long as it is really read.
#if defined(__clang__) && __clang_major__ >= 11 && !defined(__cplusplus)
#define RTK_FOUR_(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define RTK_DEFINE_MARKER_(T)                                                                      \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")          \
    RTK_MAYBE_UNUSED static void rtk_mark_##T(void *rtk_to_) {                                     \
        static const T rtk_ones_ = {RTK_FOUR_(RTK_FOUR_(RTK_FOUR_(RTK_FOUR_(1))))};                \
        for (size_t rtk_i_ = 0; rtk_i_ < sizeof(T); rtk_i_++) {                                    \
            ((char *)rtk_to_)[rtk_i_] = ((const volatile char *)&rtk_ones_)[rtk_i_];               \
        }                                                                                          \
    }                                                                                              \
    _Pragma("clang diagnostic pop")
#define RTK_MARKER_(T) (sizeof(T) <= 4096 ? rtk_mark_##T : NULL)
#elif defined(__has_builtin)
#if __has_builtin(__builtin_clear_padding)
#define RTK_DEFINE_MARKER_(T)                                                                      \
    RTK_MAYBE_UNUSED static void rtk_mark_##T(void *rtk_to_) {                                     \
        __builtin_memset(rtk_to_, 255, sizeof(T));                                                 \
        __builtin_clear_padding((T *)rtk_to_);                                                     \
    }
#define RTK_MARKER_(T) rtk_mark_##T
#endif
#endif
#ifndef RTK_MARKER_
#define RTK_DEFINE_MARKER_(T)
#define RTK_MARKER_(T) NULL
#endif

#define RTK_MEMBER_(m) (((rtk_table_of_ *)0)->m)
#define RTK_COUNT_(array) (uint32_t)(sizeof(array) / sizeof((array)[0]))
#define RTK_PLACE_(m, form_, capacity_)                                                            \
    .struct_size = sizeof(rtk_field), .name = #m, .offset = offsetof(rtk_table_of_, m),            \
    .size = sizeof RTK_MEMBER_(m), .form = form_, .capacity = capacity_,                           \
    .constructed = RTK_CONSTRUCTED_(rtk_table_of_)
#define RTK_ITEMS_(m, first)                                                                       \
    {RTK_KIND_OF(RTK_MEMBER_(first)), offsetof(rtk_table_of_, first) - offsetof(rtk_table_of_, m), \
     sizeof RTK_MEMBER_(first)}
#define RTK_SINGLE_(m, ...)                                                                        \
    {RTK_PLACE_(m, RTK_FORM_SINGLE, 1), .values = RTK_ITEMS_(m, m), __VA_ARGS__}
#define RTK_ARRAY_(m, ...)                                                                         \
    {RTK_PLACE_(m, RTK_FORM_ARRAY, RTK_COUNT_(RTK_MEMBER_(m))),                                    \
     .values = {RTK_KIND_OF(RTK_MEMBER_(m)[0]), 0, sizeof RTK_MEMBER_(m)[0]}, __VA_ARGS__}
#define RTK_HELD_(form_, array, m, ...)                                                            \
    {RTK_PLACE_(m, form_, RTK_COUNT_(RTK_MEMBER_(m.array))), .values = RTK_ITEMS_(m, m.array[0]),  \
     __VA_ARGS__}
#define RTK_MAP_(m, ...)                                                                           \
    {RTK_PLACE_(m, RTK_FORM_MAP, RTK_COUNT_(RTK_MEMBER_(m.keys))),                                 \
     .values = RTK_ITEMS_(m, m.values[0]), .keys = RTK_ITEMS_(m, m.keys[0]), __VA_ARGS__}

#define RTK_EACH_KIND_(X)                                                                          \
    X(bool, BOOL) X(signed char, INT) X(short, INT) X(int, INT) X(long, INT) X(long long, INT)     \
    X(unsigned char, UINT) X(unsigned short, UINT) X(unsigned, UINT) X(unsigned long, UINT)        \
    X(unsigned long long, UINT) X(float, FLOAT) X(double, DOUBLE) X(rtk_vec2, VEC2)                \
    X(rtk_vec3, VEC3) X(rtk_vec4, VEC4) X(rtk_quat, QUAT) X(rtk_entity, ENTITY)                    \
    X(rtk_player, PLAYER) X(rtk_random, RANDOM) X(rtk_local_entity, LOCAL_ENTITY) X(rtk_ref, REF)    \
    X(rtk_dyn_text, DYN_TEXT)

#ifdef __cplusplus
#include <type_traits>
template <class T, bool = std::is_enum<T>::value> struct rtk_kind_of_ {
    static constexpr rtk_kind value = RTK_KIND_STRUCT;
};
// Whether plain char is signed depends on the platform.
template <class T> struct rtk_kind_of_<T, true> {
    typedef typename std::underlying_type<T>::type number;
    static constexpr rtk_kind value =
        std::is_signed<number>::value && !std::is_same<number, char>::value ? RTK_KIND_INT : RTK_KIND_UINT;
};
template <size_t N> struct rtk_kind_of_<char[N], false> {
    static constexpr rtk_kind value = RTK_KIND_TEXT;
};
#define RTK_KIND_CASE_(T, kind)                                                                    \
    template <> struct rtk_kind_of_<T> { static constexpr rtk_kind value = RTK_KIND_##kind; };
RTK_EACH_KIND_(RTK_KIND_CASE_)
#define RTK_KIND_OF(x)                                                                             \
    rtk_kind_of_<typename std::remove_cv<                                                          \
        typename std::remove_reference<decltype(x)>::type>::type>::value
#define RTK_ALIGNOF_ alignof
#define RTK_MUST_BE_PLAIN_(T)                                                                      \
    static_assert(std::is_trivially_copyable<T>::value,                                            \
                  #T " is copied as bytes, so it can't hold a std::vector, a std::string or the "  \
                  "like. Use RTK_DYN_LIST, RTK_DYN_MAP, rtk_dyn_text or std::array");
namespace {
template <class T, bool = std::is_default_constructible<T>::value &&
                          !std::is_trivially_default_constructible<T>::value>
struct rtk_constructed_ {
    static constexpr const void *value = nullptr;
};
template <class T> struct rtk_constructed_<T, true> {
    static const T object;
    static constexpr const void *value = &object;
};
template <class T> const T rtk_constructed_<T, true>::object{};
}
#define RTK_CONSTRUCTED_(T) rtk_constructed_<T>::value
#else
#define RTK_KIND_CASE_(T, kind) T *: RTK_KIND_##kind, const T *: RTK_KIND_##kind,
#define RTK_KIND_OF(x)                                                                             \
    _Generic(&(x), RTK_EACH_KIND_(RTK_KIND_CASE_) char (*)[sizeof(x)]: RTK_KIND_TEXT,              \
             const char (*)[sizeof(x)]: RTK_KIND_TEXT, default: RTK_KIND_STRUCT)
#define RTK_ALIGNOF_ _Alignof
#define RTK_MUST_BE_PLAIN_(T)
#define RTK_CONSTRUCTED_(T) NULL
#endif
// NOLINTEND(bugprone-macro-parentheses)

// C++ compilers warn of the options that a table leaves out. Naming options is standard from C++20.
#if defined(__cplusplus) && defined(__GNUC__)
#define RTK_QUIET_BEGIN_                                                                           \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wpedantic\"")                \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")
#define RTK_QUIET_END_ _Pragma("GCC diagnostic pop")
#else
#define RTK_QUIET_BEGIN_
#define RTK_QUIET_END_
#endif
// clang-format on

#endif

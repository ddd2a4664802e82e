// Typed access to values, rows and queries, which match code and local code both use.
#ifndef RETICK_ACCESS_H
#define RETICK_ACCESS_H

#include <retick/defaults.h>
#include <retick/game.h>

RTK_BEGIN_C

// A value of some type, copied by whatever it is passed to. NULL data means the defaults.
typedef struct rtk_value {
    const rtk_type *type;
    const void *data;
} rtk_value;

// A cursor over a query. rtk_next_one yields one entity at a time:
//
//     for (rtk_rows row = rtk_each(tick, &fighters); rtk_next_one(&row);) {
//         ... rtk_read(&row, Body)->position ... *row.entities ...
//     }
//
// rtk_next is faster. It yields a batch of `count` entities whose components are contiguous.
typedef struct rtk_rows {
    uint32_t count;
    const rtk_entity *entities; // NULL in a query of local entities: see rtk_local_row
    struct {
        const struct rtk_rows_source *source;
        void *context;
        const void *selection;
        uint32_t first, page;
        uint64_t left[4];
    } cursor_;
} rtk_rows;

RTK_API bool rtk_next(rtk_rows *rows);
RTK_API bool rtk_next_one(rtk_rows *rows);
RTK_API rtk_local_entity rtk_local_row(const rtk_rows *rows, uint32_t index);

// The macros below call these. On misuse they report an error to the host, and return NULL or no
// rows.
RTK_API const void *rtk_tick_read(rtk_tick *tick, const rtk_type *type);
RTK_API void *rtk_tick_write(rtk_tick *tick, const rtk_type *type);
RTK_API const void *rtk_tick_get(rtk_tick *tick, rtk_entity entity, const rtk_type *type);
RTK_API rtk_rows rtk_tick_each(rtk_tick *tick, const rtk_query *query);
RTK_API const void *rtk_frame_read(rtk_frame *frame, const rtk_type *type);
RTK_API void *rtk_frame_write(rtk_frame *frame, const rtk_type *type);
RTK_API const void *rtk_frame_get(rtk_frame *frame, rtk_entity entity, const rtk_type *type);
RTK_API rtk_rows rtk_frame_each(rtk_frame *frame, const rtk_query *query);
RTK_API const void *rtk_frame_verified(rtk_frame *frame, const rtk_type *type);
RTK_API const void *rtk_rows_read(rtk_rows *rows, const rtk_type *type);
RTK_API void *rtk_rows_write(rtk_rows *rows, const rtk_type *type);
RTK_API const void *rtk_rows_verified(rtk_rows *rows, const rtk_type *type);
RTK_API const void *rtk_sample_read(rtk_sample *sample, const rtk_type *type);
RTK_API void *rtk_sample_write(rtk_sample *sample, const rtk_type *type);

RTK_END_C

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
// Accesses data that the running code declared: the selected entities' components (an array in a
// system or in rows), a singleton, local fields, or the event being handled. `from` is a tick, a
// frame, rows or a sample. The pointer is valid until the function returns.
#define rtk_read(from, T) ((const T *)RTK_READ_(from)(from, RTK_TYPE(T)))
#define rtk_write(from, T) ((T *)RTK_WRITE_(from)(from, RTK_TYPE(T)))
// Reads the RTK_VERIFIED value of a component that a view or its query declares both with and
// without that flag.
#define rtk_verified(from, T) ((const T *)RTK_VERIFIED_(from)(from, RTK_TYPE(T)))
// Any entity's component, or NULL if it is gone or has none. Local code gets it unblended.
#define rtk_get(from, entity, T) ((const T *)RTK_GET_(from)(from, entity, RTK_TYPE(T)))
// Starts iterating over a query that the running code declared with RTK_USES.
#define rtk_each(from, query) RTK_EACH_(from)(from, query)

// Values. Prefer RTK_MAKE, in <retick/defaults.h>, to RTK_VALUE. Both take an initializer's
// contents, but RTK_VALUE ignores the table's defaults: members that are left out are zero, or in
// C++ what their own initializers say.
#define RTK_DEFAULT(T) RTK_MAKE_VALUE_(T, NULL)
#define RTK_COPY(T, pointer) RTK_MAKE_VALUE_(T, 1 ? (pointer) : (const T *)NULL)

#ifdef __cplusplus
#define RTK_VALUE(T, ...) RTK_MAKE_VALUE_(T, rtk_address_(T{__VA_ARGS__}))
#define RTK_MAKE_VALUE_(T, data) (rtk_value{RTK_TYPE(T), data})
#define RTK_VALUES_(...) rtk_first_({__VA_ARGS__, rtk_value{}})
template <class T> const void *rtk_address_(const T &value) { return &value; }
template <size_t N> const rtk_value *rtk_first_(const rtk_value (&values)[N]) { return values; }
#define RTK_OVERLOAD_(verb, context)                                                               \
    constexpr auto rtk_##verb##_for_(rtk_##context *) { return rtk_##context##_##verb; }
RTK_OVERLOAD_(read, tick) RTK_OVERLOAD_(read, frame) RTK_OVERLOAD_(read, rows) RTK_OVERLOAD_(read, sample)
RTK_OVERLOAD_(write, tick) RTK_OVERLOAD_(write, frame) RTK_OVERLOAD_(write, rows) RTK_OVERLOAD_(write, sample)
RTK_OVERLOAD_(verified, frame) RTK_OVERLOAD_(verified, rows)
RTK_OVERLOAD_(get, tick) RTK_OVERLOAD_(get, frame) RTK_OVERLOAD_(each, tick) RTK_OVERLOAD_(each, frame)
#define RTK_READ_ rtk_read_for_
#define RTK_WRITE_ rtk_write_for_
#define RTK_VERIFIED_ rtk_verified_for_
#define RTK_GET_ rtk_get_for_
#define RTK_EACH_ rtk_each_for_
#else
#define RTK_VALUE(T, ...) RTK_MAKE_VALUE_(T, (&(const T){__VA_ARGS__}))
#define RTK_MAKE_VALUE_(T, data) ((rtk_value){RTK_TYPE(T), data})
#define RTK_VALUES_(...) ((const rtk_value[]){__VA_ARGS__, {NULL, NULL}})
#define RTK_FOR_(context, verb) rtk_##context *: rtk_##context##_##verb
#define RTK_FOR_ALL_(from, verb)                                                                   \
    _Generic((from), RTK_FOR_(tick, verb), RTK_FOR_(frame, verb), RTK_FOR_(rows, verb), RTK_FOR_(sample, verb))
#define RTK_READ_(from) RTK_FOR_ALL_(from, read)
#define RTK_WRITE_(from) RTK_FOR_ALL_(from, write)
#define RTK_VERIFIED_(from) _Generic((from), RTK_FOR_(frame, verified), RTK_FOR_(rows, verified))
#define RTK_GET_(from) _Generic((from), RTK_FOR_(tick, get), RTK_FOR_(frame, get))
#define RTK_EACH_(from) _Generic((from), RTK_FOR_(tick, each), RTK_FOR_(frame, each))
#endif
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif

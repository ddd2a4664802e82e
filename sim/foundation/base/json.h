// Conversions between the harness's values and JSON. The caller owns each json_t that is returned.
#ifndef RETICK_BASE_JSON_H
#define RETICK_BASE_JSON_H

#include <jansson.h>
#include <retick/inspect.h>

// Converts any bytes to a string, as text_clean does. Returns NULL for NULL, which json_pack's "o*"
// omits.
json_t *json_text(const char *text);
json_t *json_text_array(const char *const *texts, size_t count);
// Returns an object that names a field of a world, with its entity's slot if it has one.
json_t *json_field(const rtk_difference *field);
// Returns a field's value as a string, so that no digit is lost.
json_t *json_scalar(rtk_scalar value);
// Returns a number, or a string of digits for a seed above 2^53, which readers that use doubles
// would round.
json_t *json_seed(uint64_t seed);

// Reads either form of a seed.
uint64_t json_seed_value(const json_t *seed);
// Returns the object's member if that is a string, and otherwise NULL.
const char *json_get_text(const json_t *object, const char *key);

#endif

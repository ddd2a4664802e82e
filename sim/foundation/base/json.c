// Builds and reads the JSON values that several parts of the harness share.
#include "base/json.h"

#include "base/memory.h"

#include <float.h>
#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>

json_t *json_text(const char *text) {
    if (!text) {
        return NULL;
    }
    char *clean = must_have(text_clean(text));
    json_t *string = must_have(json_string(clean));
    free(clean);
    return string;
}

json_t *json_field(const rtk_difference *field) {
    json_t *slot = field->entity.generation ? json_integer(field->entity.slot) : NULL;
    return must_have(json_pack("{s:o*,s:o}", "entity", slot, "field", json_text(field->field)));
}

json_t *json_scalar(rtk_scalar value) {
    size_t size = (size_t)rtk_scalar_format(value, NULL, 0) + 1;
    char *text = must_allocate(size, 1);
    rtk_scalar_format(value, text, size);
    json_t *string = json_text(text);
    free(text);
    return string;
}

json_t *json_seed(uint64_t seed) {
    return must_have(seed > UINT64_C(1) << DBL_MANT_DIG ? json_sprintf("%" PRIu64, seed)
                                                        : json_integer((json_int_t)seed));
}

uint64_t json_seed_value(const json_t *seed) {
    return json_is_string(seed) ? strtoull(json_string_value(seed), NULL, 10)
                                : (uint64_t)json_integer_value(seed);
}

json_t *json_text_array(const char *const *texts, size_t count) {
    json_t *array = must_have(json_array());
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, json_text(texts[i]));
    }
    return array;
}

const char *json_get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

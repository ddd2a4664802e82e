// Lists the kinds of VM that are known.
#include "vm/vm.h"

#include "vm/lua_language.h"

static const vm_language *const languages[] = {&lua_language, NULL};

bool vm_may_be_in(const sandbox_image *image) {
    for (const vm_language *const *each = languages; *each; each++) {
        if (sandbox_image_has_constant(image, (*each)->constant)) {
            return true;
        }
    }
    return sandbox_image_imports(image, "dlopen");
}

const vm_language *vm_attach(sandbox *box, const vm_watcher *watcher) {
    const vm_language *const *each = languages;
    while (*each && !(*each)->attach(box, watcher)) {
        each++;
    }
    return *each;
}

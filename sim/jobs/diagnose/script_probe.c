// Keeps an experiment's run attached to its game's VM.
#include "diagnose/script_probe.h"

#include "sandbox/modules.h"

// An experiment has its process to itself, and plays one run at a time.
static struct {
    const vm_language *language;
    size_t module_count;
} self;

// The VM may come with a plugin.
const vm_language *script_probe_attach(const runner *run, const vm_watcher *watcher) {
    if (self.language) {
        self.language->resume();
        return self.language;
    }
    sandbox_map map = sandbox_get_map(run->box);
    if (map.modules.count != self.module_count) {
        self.module_count = map.modules.count;
        self.language = vm_attach(run->box, watcher);
        ((script_probe *)run->setup->probe)->has_vm |= self.language != NULL;
    }
    sandbox_map_free(&map);
    return self.language;
}

void script_probe_detach(const runner *run) {
    (void)run;
    if (self.language) {
        self.language->detach();
    }
    self.language = NULL;
    self.module_count = 0;
}

bool script_probe_is_chosen(const script_probe *probe, uint64_t key) {
    for (size_t i = probe->first; i < probe->end; i++) {
        if (probe->suspects[i].key == key) {
            return true;
        }
    }
    return false;
}

// A game that always lists a folder, keeps a log and reads a cache back, none of which matters. The
// option "fault" makes the match depend on its surroundings in one way.
#include <retick/adapter.h>

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dirent.h>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

static uint32_t hash_of(const char *text) {
    return *text ? 31 * hash_of(text + 1) + static_cast<uint8_t>(*text) : 0;
}

static const uint32_t home_hash = hash_of(getenv("HOME")); // at start-up
static char fault[32];
static uint32_t bonus;

struct Cellar {
    uint32_t score;
};

static bool has_fault(const char *name) {
    return strcmp(fault, name) == 0;
}

static FILE *open_slot(const char *mode) {
    return fopen("saves/slot", mode);
}

static void choose_bonus() {
    DIR *folder = opendir("saves");
    while (readdir(folder)) {
        bonus++;
    }
    rewinddir(folder);
    for (const dirent *each; has_fault("listing") && (each = readdir(folder));) {
        bonus = 7 * bonus + hash_of(each->d_name);
    }
    closedir(folder);
    char folders[2][4096];
    if (strcmp(getcwd(folders[0], sizeof *folders), realpath(".", folders[1])) != 0) {
        abort();
    }
    setlocale(LC_ALL, "");
    time_t epoch = 0;
    bonus += has_fault("zone") ? static_cast<uint32_t>(localtime(&epoch)->tm_hour) : 0;
    bonus += has_fault("home") ? home_hash : 0;
    for (char **each = environ; has_fault("environ") && *each; each++) {
        bonus += hash_of(*each);
    }
}

static void *create(const rtk_setup *setup) {
    snprintf(fault, sizeof fault, "%s", rtk_host_option(setup->host, "fault", ""));
    mkdir("saves", 0777);
    remove("saves/slot");
    std::ofstream("saves/cache") << 1;
    bonus = 0;
    choose_bonus();
    return new Cellar{};
}

static void advance(void *instance, const void *inputs, uint64_t) {
    Cellar *cellar = static_cast<Cellar *>(instance);
    if (*static_cast<const uint8_t *>(inputs) % 4 != 1) {
        return;
    }
    cellar->score += bonus;
    std::ofstream("log", std::ios::app) << cellar->score;
    std::ofstream("saves/cache") << cellar->score;
    static uint32_t cached;
    std::ifstream("saves/cache") >> cached;
    if (has_fault("autosave")) {
        if (FILE *earlier = open_slot("r")) {
            cellar->score += static_cast<uint32_t>(fgetc(earlier));
            fclose(earlier);
        }
        FILE *next = open_slot("w");
        fputc(static_cast<int>(cellar->score % 100), next);
        fclose(next);
    }
}

extern "C" const rtk_adapter *retick_adapter() {
    static rtk_adapter adapter;
    adapter.struct_size = sizeof adapter;
    adapter.name = "cellar";
    adapter.max_players = 4;
    adapter.input_size = 1;
    adapter.state_type = "Cellar";
    adapter.create = create;
    adapter.destroy = [](void *cellar) { delete static_cast<Cellar *>(cellar); };
    adapter.advance = advance;
    adapter.save = [](void *cellar, void *buffer, size_t capacity) {
        if (capacity >= sizeof(Cellar)) {
            memcpy(buffer, cellar, sizeof(Cellar));
        }
        return sizeof(Cellar);
    };
    adapter.load = [](void *cellar, const void *buffer, size_t size) {
        return size == sizeof(Cellar) && memcpy(cellar, buffer, size);
    };
    return &adapter;
}

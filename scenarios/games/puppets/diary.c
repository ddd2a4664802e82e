// Handles every kind of event that local code can get, and keeps a diary of what each was given.
#include "types.h"

#include <string.h>

typedef enum {
    PREDICTED,
    VERIFIED,
    FATE,
    LATE, // views, and the local events at the end of a frame
} Voice;

typedef struct {
    uint8_t voice;
    char line[40]; // such as "Shown rocket"
    int32_t value, coats, gloss;
    uint32_t tick;
    uint64_t frame;
} Note;
RTK_STRUCT(Note, RTK_FIELD(voice, .names = "predicted verified fate late"), RTK_FIELD(line),
           RTK_FIELD(value), RTK_FIELD(coats), RTK_FIELD(gloss), RTK_FIELD(tick), RTK_FIELD(frame));

typedef struct {
    RTK_LIST(Note, 256) notes;
} Diary;
RTK_LOCAL_SINGLETON(Diary, RTK_LIST_FIELD(notes, .type = RTK_TYPE(Note)));

// A puppet gets a coat each time that it is shown or it gets a Bell.
typedef struct {
    char name[NAME_BYTES];
    int32_t value, coats, gloss;
    bool viewed;
} Paint;
RTK_LOCAL_FIELDS(Paint, Puppet, RTK_FIELD(name), RTK_FIELD(value), RTK_FIELD(coats),
                 RTK_FIELD(gloss, .initial = 7), RTK_FIELD(viewed));

typedef struct {
    int32_t coats;
} Sequins, Curtain;
RTK_LOCAL_FIELDS(Sequins, Costume, RTK_FIELD(coats));
RTK_LOCAL_FIELDS(Curtain, Stage, RTK_FIELD(coats));

typedef struct {
    char name[NAME_BYTES];
} Applause;
RTK_LOCAL_EVENT(Applause, RTK_FIELD(name));

static void write_down(rtk_frame *frame, const char *what, const char *name, Note note) {
    Diary *diary = rtk_write(frame, Diary);
    rtk_text_set(note.line, "%s %s", what, name);
    note.tick = frame->tick;
    note.frame = frame->number;
    while (!rtk_list_push(&diary->notes, note)) {
        rtk_list_remove(&diary->notes, 0);
    }
}

static void note_puppet(rtk_frame *frame, Voice voice, const char *what) {
    const Puppet *puppet = rtk_read(frame, Puppet);
    write_down(frame, what, puppet->name, (Note){.voice = (uint8_t)voice, .value = puppet->value});
}

// Notes the paint as it was found, and then adds a coat.
static void paint_puppet(rtk_frame *frame, const char *what) {
    const Puppet *puppet = rtk_read(frame, Puppet);
    Paint *paint = rtk_write(frame, Paint);
    write_down(frame, what, puppet->name,
               (Note){.value = puppet->value, .coats = paint->coats, .gloss = paint->gloss});
    rtk_text_set(paint->name, "%s", puppet->name);
    paint->value = puppet->value;
    paint->coats++;
}

static void puppet_spawned(rtk_frame *frame) {
    note_puppet(frame, PREDICTED, "Spawned");
}

static void puppet_destroyed(rtk_frame *frame) {
    note_puppet(frame, PREDICTED, "Destroyed");
}

static void puppet_shown(rtk_frame *frame) {
    paint_puppet(frame, "Shown");
    Applause applause;
    rtk_text_set(applause.name, "%s", rtk_read(frame, Puppet)->name);
    rtk_local_announce(frame, RTK_COPY(Applause, &applause));
}

static void plain_shown(rtk_frame *frame) {
    const Paint *paint = rtk_read(frame, Paint);
    write_down(frame, "Shown", rtk_read(frame, Puppet)->name,
               (Note){.coats = paint->coats, .gloss = paint->gloss});
}

static void puppet_hidden(rtk_frame *frame) {
    note_puppet(frame, PREDICTED, "Hidden");
}

static void paint_forgotten(rtk_frame *frame) {
    const Paint *paint = rtk_read(frame, Paint);
    write_down(frame, "Forgotten", paint->coats > 0 ? paint->name : "bare paint",
               (Note){.value = paint->value, .coats = paint->coats, .gloss = paint->gloss});
    if (strcmp(paint->name, "nosy") == 0 && rtk_read(frame, Stage)) {
        rtk_local_reach(frame, "forgotten-read-match");
    }
}

static void costume_shown(rtk_frame *frame) {
    Sequins *sequins = rtk_write(frame, Sequins);
    write_down(frame, "Shown", "costume",
               (Note){.value = rtk_read(frame, Costume)->value, .coats = sequins->coats});
    sequins->coats++;
}

static void costume_hidden(rtk_frame *frame) {
    write_down(frame, "Hidden", "costume", (Note){.value = rtk_read(frame, Costume)->value});
}

static void sequins_forgotten(rtk_frame *frame) {
    write_down(frame, "Forgotten", "sequins", (Note){.coats = rtk_read(frame, Sequins)->coats});
}

static void hang_curtain(rtk_frame *frame) {
    Curtain *curtain = rtk_write(frame, Curtain);
    if (curtain->coats == 0) {
        curtain->coats = 1;
    }
}

static void curtain_forgotten(rtk_frame *frame) {
    write_down(frame, "Forgotten", "curtain", (Note){.coats = rtk_read(frame, Curtain)->coats});
}

static void bell_heard(rtk_frame *frame) {
    paint_puppet(frame, "Bell");
}

// Asks for write access, and changes nothing.
static void touch_heard(rtk_frame *frame) {
    (void)rtk_write(frame, Paint);
}

static void bell_fate(rtk_frame *frame) {
    static const char *const fates[] = {[RTK_HEARD] = "heard",
                                        [RTK_CONFIRMED] = "confirmed",
                                        [RTK_RETRACTED] = "retracted",
                                        [RTK_UNKNOWN] = "unknown"};
    char pitch[16];
    rtk_text_set(pitch, "%d", rtk_read(frame, Bell)->pitch);
    write_down(frame, fates[frame->fate], pitch, (Note){.voice = FATE});
}

static void bell_verified(rtk_frame *frame) {
    note_puppet(frame, VERIFIED, "Bell");
}

static void shown_verified(rtk_frame *frame) {
    note_puppet(frame, VERIFIED, "Shown");
}

static void hidden_verified(rtk_frame *frame) {
    note_puppet(frame, VERIFIED, "Hidden");
}

static void gap_heard(rtk_frame *frame) {
    write_down(frame, "Gap", "in ticks", (Note){.voice = VERIFIED});
}

static void first_view(rtk_frame *frame) {
    if (!rtk_read(frame, Paint)->viewed) {
        rtk_write(frame, Paint)->viewed = true;
        note_puppet(frame, LATE, "view");
    }
}

static void applause_heard(rtk_frame *frame) {
    write_down(frame, "Applause", rtk_read(frame, Applause)->name, (Note){.voice = LATE});
}

void declare_diary(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Diary));
    RTK_LOCAL_ON(game, rtk_spawned, puppet_spawned, RTK_READ(Puppet));
    RTK_LOCAL_ON(game, rtk_destroyed, puppet_destroyed, RTK_READ(Puppet));
    RTK_LOCAL_ON(game, rtk_shown, puppet_shown, RTK_READ(Puppet), RTK_WRITE(Paint),
                 RTK_WITHOUT(Plain));
    RTK_LOCAL_ON(game, rtk_shown, plain_shown, RTK_READ(Puppet), RTK_READ(Paint), RTK_WITH(Plain));
    RTK_LOCAL_ON(game, rtk_hidden, puppet_hidden, RTK_READ(Puppet));
    RTK_LOCAL_ON(game, rtk_forgotten, paint_forgotten, RTK_READ(Paint));

    RTK_LOCAL_ON(game, rtk_shown, costume_shown, RTK_READ(Costume), RTK_WRITE(Sequins));
    RTK_LOCAL_ON(game, rtk_hidden, costume_hidden, RTK_READ(Costume));
    RTK_LOCAL_ON(game, rtk_forgotten, sequins_forgotten, RTK_READ(Sequins));
    RTK_VIEW(game, hang_curtain, RTK_WRITE(Curtain));
    RTK_LOCAL_ON(game, rtk_forgotten, curtain_forgotten, RTK_READ(Curtain));

    RTK_LOCAL_ON(game, Bell, bell_heard, RTK_READ(Puppet), RTK_WRITE(Paint));
    RTK_LOCAL_ON(game, Touch, touch_heard, RTK_WRITE(Paint));
    RTK_LOCAL_ON(game, Bell, bell_fate, RTK_WITH_FATE);
    RTK_LOCAL_ON(game, Bell, bell_verified, RTK_READ(Puppet), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_shown, shown_verified, RTK_READ(Puppet), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_hidden, hidden_verified, RTK_READ(Puppet), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_gap, gap_heard);

    RTK_VIEW(game, first_view, RTK_READ(Puppet), RTK_WRITE(Paint), RTK_WITHOUT(Plain));
    RTK_LOCAL_ON(game, Applause, applause_heard);
}

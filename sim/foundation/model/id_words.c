// Keeps the ids that users' files of known findings hold. Retick 1.0 hashed these words from its
// messages. Nobody sees them, and no row may ever change; a new code needs no row.
#include "model/id_words.h"

#include <string.h>

#define MACHINE "{machine} "
#define EVENT "{name} for {entity} in {name}"
#define UNSETTLED " seconds after the faults stopped"

static const struct {
    const char *code, *words;
} rows[] = {
    {"game-invariant", MACHINE "{in} {text}"},
    {"runtime-error", MACHINE "{text}"},

    {"save-too-large", MACHINE "{in} `save` asks for bytes and the limit is"},
    {"save-overran", MACHINE "{in} `save` wrote to byte of a buffer of bytes and returned It must "
                             "return the size that it needs and write only if that fits"},
    {"save-size-changed", MACHINE "{in} `save` asked for bytes got them and then asked for"},
    {"save-empty", MACHINE "{in} `save` returned It must return the size that it needs also when "
                           "the buffer is too small"},
    {"load-refused", MACHINE "{in} `load` refused the bytes that `save` wrote"},
    {"load-refused-shared", MACHINE "{in} `load` refused the bytes that `save` wrote. If it takes "
                                    "only its own instance s saves set RTK_LOCAL_SAVES"},
    {"runtime-out-of-memory", MACHINE "ran out of memory"},
    {"runtime-memory-leaked", MACHINE "was destroyed but the runtime still holds bytes for it"},

    {"state-not-reached", "the run never reached {name}"},
    {"no-tick-played", "no player played a tick so the run shows nothing"},
    {"state-never-changed", "the game s state never changed so nothing was tested"},
    {"expected-finding-missing", "the expected {text} never came"},
    {"expected-check-missing", "the expected {text} from the check {text} never came"},
    {"expected-finding-missing-on", "the expected {text} on {name} never came"},
    {"expected-check-missing-on", "the expected {text} from the check {text} on {name} never came"},

    {"worlds-differ", MACHINE "differs from {text}"},
    {"worlds-differ-on-host", MACHINE "differs from its own server"},
    {"unsettled-tick-confirmed", MACHINE "confirmed a tick that no server settled"},
    {"events-differ", MACHINE "has the world of {text} but other events against"},
    {"reference-out-of-memory", MACHINE "has a reference run that is out of memory"},

    {"audience-exceeded", MACHINE "holds the {name} of {entity} though it isn t in its audience"},
    {"audience-missed", MACHINE "lacks the {name} of {entity} though it is in its audience"},
    {"audience-values-differ",
     MACHINE "holds the {name} of {entity} with other values than {text}"},

    {"own-command-repeated", MACHINE "ran a command {name} of its own again or one never sent"},
    {"command-repeated", MACHINE "ran a command {name} from player again or one never sent"},
    {"command-out-of-order",
     MACHINE "ran a command {name} that isn t the next from {text} a {name}"},
    {"resource-not-held", MACHINE "released {name} which it doesn t hold"},
    {"resource-leaked", MACHINE "acquired {name} and never released it left in all"},
    {"event-out-of-order", MACHINE "heard " EVENT " when the next to come was " EVENT " of tick"},
    {"event-repeated", MACHINE "heard " EVENT " again or without the server having had it"},
    {"event-too-often", MACHINE "heard " EVENT " more often than it happened"},
    {"event-missed", MACHINE "should have heard " EVENT},
    {"fate-unexpected", MACHINE "was told a fate of " EVENT " that it wasn t waiting for"},
    {"fate-wrong-handled", MACHINE "was wrongly told that " EVENT " is heard"},
    {"fate-wrong-confirmed", MACHINE "was wrongly told that " EVENT " is confirmed"},
    {"fate-wrong-retracted", MACHINE "was wrongly told that " EVENT " is retracted"},
    {"fate-wrong-unknown", MACHINE "was wrongly told that " EVENT " is unknown"},
    {"fate-missed", MACHINE "should have been told the fate of " EVENT},

    {"handler-repeated", MACHINE "heard " EVENT " twice in one frame"},
    {"handler-not-due", MACHINE "heard " EVENT " though nothing changed to call for that"},
    {"handler-missed", MACHINE "should have heard " EVENT},
    {"handler-out-of-order",
     MACHINE "ran {name} {name} after {name} {name} against the order of a frame"},
    {"local-fields-changed",
     MACHINE "has {name} for {entity} with other values than were last written"},
    {"local-fields-not-default",
     MACHINE "has {name} for {entity} with other values than the defaults"},
    {"forgot-unwritten",
     MACHINE "forgot the {name} of {entity} though they were never written or are gone"},
    {"forgot-presented",
     MACHINE "forgot the {name} of {entity} though it is still in the presented world"},
    {"forgot-confirmed",
     MACHINE "forgot the {name} of {entity} though it is still in the confirmed world"},
    {"forgotten-not-once", MACHINE "heard Forgotten for {entity} in {name} times not once"},
    {"not-forgotten", MACHINE "should have forgotten the {name} of {entity}"},

    {"datagram-too-large", MACHINE "sent a datagram of bytes the most is"},
    {"confirmed-tick-skipped", MACHINE "moved its confirmed tick from straight to"},
    {"confirmed-tick-went-back", MACHINE "moved its confirmed tick from back to"},
    {"epoch-skipped", MACHINE "began epoch without having been in the one before"},
    {"two-successors", MACHINE "took over from {text} as {text} had done already"},
    {"confirmed-ticks-lost",
     MACHINE "had confirmed tick yet followed {text} which went on from tick"},
    {"no-frame-run", MACHINE "has yet to run a frame" UNSETTLED},
    {"not-playing", MACHINE "is still {text}" UNSETTLED},
    {"match-end-missed", MACHINE "hasn t learnt that its match is over" UNSETTLED},
    {"input-not-confirmed", MACHINE "hasn t had its input confirmed" UNSETTLED},
    {"command-not-run", MACHINE "sent a command {name} that hasn t run" UNSETTLED},
    {"departure-missed", MACHINE "hasn t learnt that player left" UNSETTLED},
    {"confirmation-behind", MACHINE "has confirmed only tick and not yet" UNSETTLED},
    {"presentation-behind", MACHINE "hasn t presented tick as confirmed" UNSETTLED},
    {"owner-state-behind", MACHINE "holds owner state that is behind the server s" UNSETTLED},

    {"target-cannot-play", MACHINE "can t play the match"},
    {"target-stalled", MACHINE "stopped making progress"},
    {"target-exited", MACHINE "exited with status"},
    {"target-killed", MACHINE "was killed by {text}"},
    {"target-cut-off", MACHINE "stopped before the end of the match or its result is cut off"},
};

const char *id_words_for(const char *code) {
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(rows[i].code, code) == 0) {
            return rows[i].words;
        }
    }
    return NULL;
}

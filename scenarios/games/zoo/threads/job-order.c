// Each player who fires bids for a treasure, in a job on a thread. The fault: the first job to get
// the lock wins, and not the lowest player.
#include "zoo.h"

#include <pthread.h>

struct Game {
    uint32_t random;
    int32_t treasures[PLAYERS];
};
PLAIN_GAME(struct Game)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int winning_bidder;

static void *bid(void *argument) {
    int player = *(const int *)argument;
    pthread_mutex_lock(&lock);
    if (winning_bidder == PLAYERS || (!FAULTY && player < winning_bidder)) {
        winning_bidder = player;
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    pthread_t jobs[PLAYERS];
    int bidders[PLAYERS], count = 0;
    winning_bidder = PLAYERS;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            bidders[count] = p;
            pthread_create(&jobs[count], NULL, bid, &bidders[count]);
            count++;
        }
    }
    for (int i = 0; i < count; i++) {
        pthread_join(jobs[i], NULL);
    }
    if (winning_bidder < PLAYERS) {
        game->treasures[winning_bidder]++;
    }
}

ADAPTER(0, .state_type = "struct Game")

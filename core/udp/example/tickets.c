// A backend, a server and a player in one program, on loopback.
#include <retick/udp.h>

#include <stdio.h>
#include <time.h>

int main(void) {
    char problem[RTK_PROBLEM_BYTES] = "";

    // Make each secret key once, and store it. Only the public keys are shared.
    rtk_udp_secret_key backend_secret = rtk_udp_generate_key();
    rtk_udp_secret_key server_secret = rtk_udp_generate_key();
    rtk_udp_public_key issuer_key = rtk_udp_issuer_key(&backend_secret);
    rtk_udp_public_key server_key = rtk_udp_server_key(&server_secret);

    // The server admits only those who have a ticket from the backend.
    rtk_udp *server = NULL, *player = NULL;
    rtk_udp_security guarded = {sizeof guarded, .key = &server_secret,
                                .ticket_issuer = &issuer_key};
    rtk_udp_desc listening = {sizeof listening, .security = &guarded};
    bool ok = rtk_udp_parse_address("127.0.0.1:0", &listening.local, problem) == RTK_OK &&
              rtk_udp_open(&listening, &server, problem) == RTK_OK;

    // The backend gives a player who has logged in a minute to connect.
    char ticket[RTK_UDP_TICKET_BYTES];
    rtk_udp_ticket_desc terms = {sizeof terms, .issuer = &backend_secret, .server_key = &server_key,
                                 .expires_s = (uint64_t)time(NULL) + 60,
                                 .user_data = {(const uint8_t *)"account 42", 10}};
    ok = ok && rtk_udp_issue_ticket(&terms, ticket, problem) == RTK_OK;

    // The player's ticket also pins the server's key.
    rtk_udp_security holder = {sizeof holder, .ticket = ticket};
    rtk_udp_desc joining = {sizeof joining, .security = &holder};
    if (ok) {
        joining.server = rtk_udp_get_info(server)->local;
        ok = rtk_udp_open(&joining, &player, problem) == RTK_OK;
    }

    // In a game, the two machines send and receive in their main loops.
    rtk_address from;
    rtk_bytes datagram = {0};
    while (ok && !rtk_udp_receive(server, &from, &datagram)) {
        rtk_udp_send(player, &joining.server, datagram);
        rtk_udp_wait(player, 1000);
    }
    if (ok) {
        rtk_bytes account = rtk_udp_get_peer(server, &from)->user_data;
        printf("%.*s has connected\n", (int)account.size, (const char *)account.data);
    }
    fputs(problem, stderr);
    rtk_udp_close(player);
    rtk_udp_close(server);
    return ok ? 0 : 1;
}

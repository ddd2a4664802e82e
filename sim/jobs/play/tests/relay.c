// relay PORT CAPTURE passes datagrams between one client and the server on that port of 127.0.0.1,
// and writes them all to a file. It runs until it is killed.
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in server = own, client = own;
    int capture = argc == 3 ? open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    int relay = socket(AF_INET, SOCK_DGRAM, 0);
    if (capture < 0 || relay < 0 || bind(relay, (struct sockaddr *)&own, sizeof own) != 0 ||
        getsockname(relay, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0) {
        return 2;
    }
    server.sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10));
    fprintf(stderr, "relaying on %d\n", ntohs(own.sin_port));
    for (;;) {
        char bytes[2048];
        struct sockaddr_in from = own;
        ssize_t size = recvfrom(relay, bytes, sizeof bytes, 0, (struct sockaddr *)&from,
                                &(socklen_t){sizeof from});
        if (size < 0 || write(capture, bytes, (size_t)size) != size) {
            return 2;
        }
        client = from.sin_port == server.sin_port ? client : from;
        sendto(relay, bytes, (size_t)size, 0,
               (struct sockaddr *)(from.sin_port == server.sin_port ? &client : &server),
               sizeof server);
    }
}

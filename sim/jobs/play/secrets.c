// Reads and writes secrets without the C library's buffers, which would keep a copy.
#include "play/secrets.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

char *secret_read_line(const char *path, char *line, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    ssize_t count = file < 0 ? -1 : 1;
    while (count > 0 && length < size && (count = read(file, line + length, 1)) > 0 &&
           line[length] != '\n' && line[length] != '\r') {
        length++;
    }
    char *error = count < 0        ? must_format("can't read %s: %s", path, strerror(errno))
                  : length == size ? must_format("the first line of %s is too long", path)
                  : length == 0    ? must_format("the first line of %s is empty", path)
                  : memchr(line, 0, length) ? must_format("%s is not plain text", path)
                                            : NULL;
    length = error ? 0 : length;
    rtk_udp_wipe(line + length, size - length);
    if (file >= 0) {
        close(file);
    }
    return error;
}

char *secret_read_key(const char *path, rtk_udp_secret_key *key) {
    char line[2 * RTK_UDP_KEY_TEXT_BYTES], problem[RTK_PROBLEM_BYTES];
    char *error = secret_read_line(path, line, sizeof line);
    if (!error && rtk_udp_parse_key(line, key->bytes, problem) != RTK_OK) {
        error = must_format("%s holds no key: %s. \"retick key FILE\" makes one", path, problem);
    }
    rtk_udp_wipe(line, sizeof line);
    return error;
}

char *secret_create_key(const char *path, bool *is_new) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    *is_new = file >= 0;
    if (file < 0) {
        return errno == EEXIST ? NULL : must_format("can't write %s: %s", path, strerror(errno));
    }
    rtk_udp_secret_key key = rtk_udp_generate_key();
    char line[RTK_UDP_KEY_TEXT_BYTES];
    rtk_udp_format_key(key.bytes, line);
    line[sizeof line - 1] = '\n';
    errno = ENOSPC; // a short write sets none
    bool is_written = write(file, line, sizeof line) == (ssize_t)sizeof line && fsync(file) == 0;
    char *error = is_written ? NULL : must_format("can't write %s: %s", path, strerror(errno));
    rtk_udp_wipe(&key, sizeof key);
    rtk_udp_wipe(line, sizeof line);
    close(file);
    if (error) {
        unlink(path);
    }
    return error;
}

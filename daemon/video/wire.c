#include "video/wire.h"

#include <string.h>
#include <sys/socket.h>

#define MAX_PAYLOAD_SIZE (256U << 20)

typedef union Control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} Control;

static int transfer_failed(ssize_t result, Error *error)
{
    if (result == 0 || errno == EPIPE || errno == ECONNRESET)
        return error_set(error, -EPIPE, "the connection has ended");
    return error_set_errno(error, errno == EAGAIN ? -ETIMEDOUT : -errno,
                           "a message got no further");
}

/* `fd` goes with the first bytes. */
static int send_all(int socket, struct iovec parts[static 2], int fd, Error *error)
{
    Control control = {{CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = 2};

    memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
    for (bool has_fd = fd >= 0; parts[0].iov_len + parts[1].iov_len > 0; has_fd = false) {
        header.msg_control = has_fd ? &control : NULL;
        header.msg_controllen = has_fd ? sizeof(control) : 0;

        ssize_t n_sent = TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL));
        if (n_sent <= 0)
            return transfer_failed(n_sent, error);

        for (struct iovec *part = parts; part < parts + 2 && n_sent > 0; part++) {
            size_t taken = MIN((size_t)n_sent, part->iov_len);

            *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
            n_sent -= (ssize_t)taken;
        }
    }
    return 0;
}

int wire_send(int socket, const Message *message, const void *payload, int fd, Error *error)
{
    struct iovec parts[] = {{(void *)message, sizeof(*message)}, {(void *)payload, message->size}};

    return send_all(socket, parts, fd, error);
}

/* Keeps the first descriptor that comes. */
static int receive_all(int socket, void *data, size_t size, int *fd, Error *error)
{
    for (size_t done = 0; done < size;) {
        Control control;
        struct iovec part = {(char *)data + done, size - done};
        struct msghdr header = {.msg_iov = &part,
                                .msg_iovlen = 1,
                                .msg_control = &control,
                                .msg_controllen = *fd < 0 ? CMSG_LEN(sizeof(*fd)) : 0};

        ssize_t n_received = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
        if (n_received <= 0)
            return transfer_failed(n_received, error);

        if (header.msg_controllen >= CMSG_LEN(sizeof(*fd)))
            memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
        done += (size_t)n_received;
    }
    return 0;
}

int wire_receive(int socket, Message *ret, Buffer *payload, int *ret_fd, Error *error)
{
    _cleanup_close_ int fd = -1;

    int r = receive_all(socket, ret, sizeof(*ret), &fd, error);
    if (r >= 0 && ret->size > MAX_PAYLOAD_SIZE)
        return error_set(error, -EBADMSG, "a message claims %u bytes", ret->size);
    if (r >= 0)
        r = buffer_reserve(payload, ret->size + 1, error);
    if (r >= 0)
        r = receive_all(socket, payload->data, ret->size, &fd, error);
    if (r < 0)
        return r;

    payload->size = ret->size;
    payload->data[payload->size] = 0;
    *ret_fd = take_fd(&fd);
    return 0;
}

#include "http/listener.h"

#include <arpa/inet.h>
#include <errno.h>

static Phrase show_address(const Address *address)
{
    char host[INET6_ADDRSTRLEN];

    if (address->any.sa_family == AF_INET6)
        return phrase("[%s]:%d", inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
                      ntohs(address->v6.sin6_port));
    return phrase("%s:%d", inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
                  ntohs(address->v4.sin_port));
}

static void share_port(int fd, int shares)
{
    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &shares, sizeof(shares));
}

/* The two may overlap, as 127.0.0.1:80 and 0.0.0.0:80 do, and the old one must go on listening in
 * case the change is refused. */
static int bind_beside(int fd, const Address *address, socklen_t size, int previous)
{
    if (bind(fd, &address->any, size) == 0)
        return listen(fd, SOMAXCONN) < 0 ? -errno : 0;
    if (errno != EADDRINUSE || previous < 0)
        return -errno;

    share_port(previous, true);
    share_port(fd, true);
    int r = bind(fd, &address->any, size) < 0 || listen(fd, SOMAXCONN) < 0 ? -errno : 0;
    share_port(fd, false);
    share_port(previous, false);
    return r;
}

int listener_open(const Address *address, int previous, Phrase *ret_url, Error *error)
{
    bool v6 = address->any.sa_family == AF_INET6;
    socklen_t size = v6 ? sizeof(address->v6) : sizeof(address->v4);
    Address bound = *address;
    int on = 1, off = 0;

    /* [::] takes IPv4 too, whatever the system's default. */
    _cleanup_close_ int fd =
        socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int r = fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
                    (v6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) < 0)
                ? -errno
                : bind_beside(fd, address, size, previous);
    if (r >= 0 && getsockname(fd, &bound.any, &size) < 0)
        r = -errno;
    if (r < 0)
        return error_set_errno(error, r, "cannot listen on %s", show_address(address).text);

    *ret_url = phrase("http://%s/", show_address(&bound).text);
    return take_fd(&fd);
}

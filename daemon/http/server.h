/* The HTTP server: libmicrohttpd, run from the main loop. It listens while the config has an http
 * group. An address that cannot be had at the start is logged and tried again, while the cameras
 * run on. */
#pragma once

#include "manager/manager.h"

typedef struct Server Server;

/* `manager` must outlive the server. */
int server_new(Manager *manager, Server **ret, Error *error);
void server_free(Server *server);
DEFINE_CLEANUP(Server *, server_free)

/* Takes the address of a config that is being tried, if that is a new one. */
int server_reserve(Server *server, const Config *next, Error *error);

/* A new address ends every connection, and new rules for access end the viewers'. */
void server_follow_config(Server *server);

/* The same after a change. It also answers `owner`, unless that is NULL, and resumes the requests
 * that wait for their turn. */
void server_end_change(Server *server, void *owner, int result, const Error *error);

/* The same after a reload. It gives up an address that was reserved in vain. */
void server_end_reload(Server *server);

/* Call it about once a second. */
void server_tick(Server *server);

/* Adds to a status line. */
void server_describe(const Server *server, FILE *file);

/* The `http` group of a config. */
#pragma once

#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>

/* With the connections that are not viewers, within the 1024 descriptors that a process gets. */
#define MAX_VIEWERS 512
#define MAX_CREDENTIALS 32
#define CREDENTIAL_SIZE 256
#define MAX_HOST_NAMES 16
#define HOST_NAME_SIZE 256

/* Each may do all that the one before it may. */
typedef enum Role {
    ROLE_NONE,
    ROLE_VIEW,
    ROLE_TUNE,
} Role;

typedef struct Credential {
    Role role;
    char secret[CREDENTIAL_SIZE]; /* "USER:PASSWORD", filled up with zeros */
} Credential;

typedef struct HostNames {
    int count;
    char names[MAX_HOST_NAMES][HOST_NAME_SIZE];
} HostNames;

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

/* Who gets in. It starts zeroed, padding and all, so two can be compared as bytes. */
typedef struct Access {
    Address address;
    bool is_public;
    bool is_open; /* neither public nor with credentials, so only this machine can connect */
    int n_credentials;
    Credential credentials[MAX_CREDENTIALS];
    HostNames hosts, origins;
} Access;

typedef struct HttpSettings {
    bool enabled;
    int max_viewers;
    char credentials_path[PATH_MAX];
    Access access;
} HttpSettings;

/* For the code that reads a JPEG's segments itself. */
#pragma once

#include <stdint.h>

enum {
    MARKER = 0xff,
    TEM = 0x01,
    SOF0 = 0xc0,
    SOF1 = 0xc1,
    DHT = 0xc4,
    DAC = 0xcc,
    SOF15 = 0xcf,
    RST0 = 0xd0,
    SOI = 0xd8,
    EOI = 0xd9,
    SOS = 0xda,
    DQT = 0xdb,
    DRI = 0xdd,
    APP0 = 0xe0,
    APP1 = 0xe1,
    APP14 = 0xee,
    APP15 = 0xef,
    COM = 0xfe,
};

static inline int read_16(const uint8_t *data)
{
    return data[0] << 8 | data[1];
}

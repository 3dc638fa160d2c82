/* Part of builtins.hpp: functions of bits and of numbers. */
#pragma once

#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll

inline int __clz(unsigned bits)
{
    return bits ? __builtin_clz(bits) : 32;
}

inline int __clzll(unsigned long long bits)
{
    return bits ? __builtin_clzll(bits) : 64;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return ((unsigned long long)high << 32 | low) << shift % 32 >> 32;
}

inline unsigned __brev(unsigned bits)
{
    unsigned reversed = 0;

    for (int i = 0; i < 32; i++)
        reversed |= (bits >> i & 1) << (31 - i);
    return reversed;
}

extern "C" {
int abs(int);
float fabsf(float), floorf(float), ceilf(float), rintf(float), roundf(float), sqrtf(float);
float expf(float), logf(float), sinf(float), cosf(float);
float fminf(float, float), fmaxf(float, float), powf(float, float), atan2f(float, float);
float fmaf(float, float, float);
}

inline int __float2int_rn(float value)
{
    return int(rintf(value));
}

inline float __saturatef(float value)
{
    return fminf(fmaxf(value, 0), 1);
}

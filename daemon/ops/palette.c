#include "ops/palette.h"

/* Each map is colours at even steps, as 0xRRGGBB. Inferno and viridis are samples of the maps by
 * Nathaniel Smith, Stéfan van der Walt and Eric Firing (CC0), and turbo of Anton Mikhailov's
 * (Google LLC, Apache-2.0). */
static const uint32_t inferno[] = {
    0x000004, 0x040312, 0x0b0724, 0x150b37, 0x210c4a, 0x2f0a5b, 0x3d0965, 0x4a0c6b, 0x56106e,
    0x63156e, 0x70196e, 0x7d1e6d, 0x89226a, 0x962766, 0xa32c61, 0xaf315b, 0xbb3654, 0xc63d4d,
    0xd14545, 0xda4f3c, 0xe35932, 0xeb6529, 0xf1721e, 0xf67f14, 0xf98c0a, 0xfb9b06, 0xfcaa0f,
    0xfbba1f, 0xf9c932, 0xf5d949, 0xf2e865, 0xf3f586, 0xfcffa4};
static const uint32_t viridis[] = {
    0x440154, 0x470d60, 0x48186a, 0x482374, 0x472d7b, 0x453781, 0x424086, 0x3e4989, 0x3b528b,
    0x375b8d, 0x33638d, 0x2f6b8e, 0x2c728e, 0x297a8e, 0x26828e, 0x23898e, 0x21908c, 0x1f978b,
    0x1f9f88, 0x21a685, 0x27ad81, 0x31b57b, 0x3ebc74, 0x4dc26c, 0x5cc863, 0x6ece58, 0x82d34d,
    0x95d840, 0xaadc32, 0xc0df25, 0xd5e21a, 0xeae51a, 0xfde725};
static const uint32_t turbo[] = {
    0x30123b, 0x392a73, 0x4040a2, 0x4456c7, 0x466be3, 0x4680f6, 0x4293ff, 0x37a7fa, 0x28bbec,
    0x1dccd9, 0x18dcc3, 0x1ee8b0, 0x31f299, 0x4cf97e, 0x6bfe64, 0x8aff4c, 0xa2fc3c, 0xb8f735,
    0xcced34, 0xdee037, 0xedd03a, 0xf7c03a, 0xfdad35, 0xfe982c, 0xfb8022, 0xf56818, 0xec520f,
    0xe14109, 0xd23105, 0xc12302, 0xac1701, 0x950d01, 0x7a0403};
static const uint32_t iron[] = {0x000000, 0x1c0078, 0x70009c, 0xb01090, 0xd83858,
                                0xf06c08, 0xfca400, 0xffdc28, 0xffffff};
static const uint32_t jet[] = {0x000080, 0x0000ff, 0x0080ff, 0x00ffff, 0x80ff80,
                               0xffff00, 0xff8000, 0xff0000, 0x800000};
static const uint32_t hot[] = {0x000000, 0x800000, 0xff0000, 0xff8000, 0xffff00, 0xffffff};

#define COLORMAPS(X) X(inferno) X(iron) X(viridis) X(turbo) X(jet) X(hot)
#define NAME(map) #map,
#define ANCHORS(map) {map, ELEMENTSOF(map) - 1},

const char *const colormap_names[] = {COLORMAPS(NAME) NULL};

static const struct {
    const uint32_t *anchors;
    int last;
} colormaps[] = {COLORMAPS(ANCHORS)};

void colormap_fill(int map, const Plane *plane)
{
    int last = colormaps[map].last;

    for (int level = 0; level < 256; level++) {
        int before = MIN(level * last / 255, last - 1);
        uint32_t weight = (uint32_t)(level * last - before * 255);
        const uint32_t *anchors = colormaps[map].anchors + before;

        for (int channel = 0; channel < 3; channel++) {
            uint32_t from = anchors[0] >> 8 * channel & 255, to = anchors[1] >> 8 * channel & 255;

            plane_row(plane, channel)[level] =
                (uint8_t)((from * (255 - weight) + to * weight + 127) / 255);
        }
    }
}

#pragma once

#define CAMCHAIN_VERSION "0.2.0"

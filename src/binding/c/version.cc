#include "weir/weir.h"

const char* weir_version() { return WEIR_VERSION; }

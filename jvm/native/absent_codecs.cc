// standalone.cmake puts this in the place of the codecs that the library leaves out.

#include "base/check.h"

extern "C" void WeirAbsentCodec() { WEIR_CHECK(false); }

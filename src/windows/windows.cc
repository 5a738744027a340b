#include "weir/windows.h"

#include <utility>

#include "windows/window_kinds.h"

namespace weir {

Result<std::unique_ptr<RawWindows>> RawWindows::Declare(Backend& backend,
                                                        const WindowOptions& options,
                                                        Contents contents) {
  WEIR_ASSIGN_OR_RETURN(WindowStore store,
                        WindowStore::Declare(backend, options, std::move(contents)));
  return options.shape.kind == WindowShape::Kind::kSession
             ? DeclareSessionWindows(std::move(store))
             : DeclareAlignedWindows(std::move(store));
}

}  // namespace weir

#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weir::test {

inline constexpr std::array kCompressions = {"gzip", "zstd", "xz", "bzip2", "lz4"};

inline std::string Compress(const char* format, std::string_view text) {
  if (text.empty() && format == std::string_view("lz4")) {  // libarchive's writer crashes on it.
    return {"\x04\x22\x4D\x18\x64\x40\xA7\0\0\0\0\x05\x5D\xCC\x02", 15};
  }
  std::string packed(text.size() + text.size() / 8 + 1024, '\0');
  std::size_t size = 0;
  archive* const writer = archive_write_new();
  archive_entry* const entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  const bool done =
      archive_write_add_filter_by_name(writer, format) == ARCHIVE_OK &&
      archive_write_set_filter_option(writer, nullptr, "compression-level", "1") == ARCHIVE_OK &&
      archive_write_set_format_raw(writer) == ARCHIVE_OK &&
      archive_write_open_memory(writer, packed.data(), packed.size(), &size) == ARCHIVE_OK &&
      archive_write_header(writer, entry) == ARCHIVE_OK &&
      archive_write_data(writer, text.data(), text.size()) == std::ssize(text) &&
      archive_write_close(writer) == ARCHIVE_OK;
  archive_entry_free(entry);
  archive_write_free(writer);
  if (!done) throw std::runtime_error(std::string("cannot compress as ") + format);
  return packed.substr(0, size);
}

}  // namespace weir::test

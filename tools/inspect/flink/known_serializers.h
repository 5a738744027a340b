#pragma once

// The serializers that come with Flink, and what they write.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/flink/data_type.h"

namespace weir::flink {

// "Long" for Flink's own LongSerializer$LongSerializerSnapshot. Empty for a class from elsewhere.
std::string_view ShortName(std::string_view class_name);
bool IsKnownClass(std::string_view class_name);
// No checksum covers these names, and a damaged one must not pass for a class of the job's.
bool IsDamagedName(std::string class_name, std::uint32_t version);

// These take a short name.
std::optional<DataType> WithoutBody(std::string_view name);
// A composite whose snapshot holds nothing that matters but those of its parts. Else it is opaque.
DataType Compose(std::string_view name, std::vector<DataType> parts);
DataType NfaState(const std::vector<DataType>& parts, bool has_previous_timestamp);

// To build types with.
DataType Wrap(Encoding encoding, std::string name, DataType child);
DataType Nullable(DataType type, Encoding encoding = Encoding::kNullIfSet);
DataType Fields(std::string name, std::vector<DataType> fields,
                std::vector<std::string> names = {});
// Puts a type with a null of its own in an array of one, to tell that from a value that is absent.
DataType Present(DataType type);
// "Map<String,Int>"
std::string Generic(std::string_view name, const std::vector<DataType>& arguments);

}  // namespace weir::flink

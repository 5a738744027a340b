#pragma once

// Requests that cross from Java together, as the payload of one whose verb is kBatch. Each is
//
//   u8     verb
//   u8     1 if it is to run, and 0 if it is only to be prefetched for
//   i32    state
//   i32    number
//   i32    group
//   3 i32  where the key, the namespace and the map key end in the piece
//   piece  the key, the namespace, the map key and the payload
//
// The reply is the number of reads that were prefetched, as an i32, and then a piece or kNoReply
// for each request that ran. They run in order, until the reply has kReplyBytes.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "requests.h"

namespace weir::jni {

class Batch {
 public:
  static constexpr std::int32_t kNoReply = -1;
  static constexpr std::size_t kReplyBytes = 4 << 20;

  struct Member {
    int state = 0;
    bool runs = false;
    Request request;
  };

  // The bytes must outlive the batch.
  explicit Batch(std::string_view bytes);

  const std::vector<Member>& members() const { return members_; }

  // What the requests will read of this state. Writes read no file.
  std::vector<StateAddress> ReadsOf(int state) const;

 private:
  std::vector<Member> members_;
};

}  // namespace weir::jni

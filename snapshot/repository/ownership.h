#pragma once

// A job has one owner. A claim writes its record and then looks for the intents of former owners.
// Begin() writes its intent and then looks for later records. So one of the two sees the other, and
// no snapshot of a former owner is published once the claim has returned.

#include <stop_token>

#include "snapshot/repository/root.h"

namespace weir {

// Makes the caller the job's owner, and abandons the running snapshots of all former ones.
Result<Owner> TakeOver(Root& root, const Token& job, const std::stop_token& cancel);

// Fails with kFenced if the job has a later owner.
Status CheckOwner(Root& root, const Owner& owner, const std::stop_token& cancel);

Status Fenced(const Root& root);

}  // namespace weir

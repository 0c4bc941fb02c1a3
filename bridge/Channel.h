// The conversation with mirkit, over a socket on standard input.
//
// A message is one line of JSON. One that has a `size` is followed by that many bytes of text.
#pragma once

#include "llvm/Support/JSON.h"

namespace mirkit {
using namespace llvm;

/// Where in its own text mirkit found a step of an edit. A refusal hands it back.
using Place = std::optional<int64_t>;

void send(json::Object Message, StringRef Text = "");
json::Value receive();

/// Any bytes, as JSON can carry them.
std::string utf8(StringRef Bytes);

/// Names the function and the stop that refusals are about from now on.
void setSubject(StringRef Function, int64_t Stop);

/// Ends the compile, so a half-applied edit is never rolled back.
[[noreturn]] void refuse(Place At, const Twine &Why);

template <class T> T receiveAs() {
  T Result;
  json::Path::Root Root;
  if (!fromJSON(receive(), Result, Root))
    refuse({}, "the bridge cannot use this request: " + toString(Root.getError()));
  return Result;
}

} // namespace mirkit

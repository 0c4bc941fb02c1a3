#include "Channel.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace mirkit {

static std::string SubjectFunction;
static int64_t SubjectStop = 0;

void send(json::Object Message, StringRef Text) {
  Message["size"] = Text.size();
  raw_fd_ostream Socket(STDIN_FILENO, /*shouldClose=*/false);
  Socket << json::Value(std::move(Message)) << '\n' << Text;
  Socket.flush();
  if (Socket.has_error())
    std::_Exit(1);
}

json::Value receive() {
  char *Line = nullptr;
  size_t Capacity = 0;
  const ssize_t Length = getline(&Line, &Capacity, stdin);
  // mirkit hangs up when it has given up on the compile.
  if (Length < 0)
    std::_Exit(1);
  Expected<json::Value> Message = json::parse(StringRef(Line, Length));
  std::free(Line);
  if (!Message)
    refuse({}, "the bridge cannot read this request: " + toString(Message.takeError()));
  return std::move(*Message);
}

std::string utf8(StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}

void setSubject(StringRef Function, int64_t Stop) {
  SubjectFunction = utf8(Function);
  SubjectStop = Stop;
}

void refuse(Place At, const Twine &Why) {
  send(
      json::Object{
          {"kind", "refusal"}, {"function", SubjectFunction}, {"stop", SubjectStop}, {"at", At}},
      Why.str());
  std::_Exit(1);
}

} // namespace mirkit

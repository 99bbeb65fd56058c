// The text of each thread's latest failure.
#include <string>
#include <utility>

#include "internal.h"

namespace {
thread_local std::string unread_message;
}

aclError sim::fail(aclError code, std::string message) {
  unread_message = std::move(message);
  return code;
}

const char* aclGetRecentErrMsg() {
  thread_local std::string message;
  message = std::exchange(unread_message, {});
  return message.c_str();
}

// The code and text of each thread's latest failure.
#include <string>
#include <utility>

#include "internal.h"

namespace {
thread_local std::string unread_message;
thread_local aclError unread_code = ACL_SUCCESS;
}  // namespace

aclError sim::fail(aclError code, std::string message) {
  unread_message = std::move(message);
  return unread_code = code;
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
  return std::exchange(unread_code, ACL_SUCCESS);
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel) {
  return unread_code;
}

const char* aclGetRecentErrMsg() {
  thread_local std::string message;
  message = std::exchange(unread_message, {});
  return message.empty() ? nullptr : message.c_str();
}

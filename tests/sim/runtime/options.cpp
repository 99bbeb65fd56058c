// Options that torch_npu sets as it starts. None of them changes what the simulator does.
#include <atomic>
#include <cstdio>

#include "acl/acl_op_compiler.h"
#include "acl/acl_rt.h"

namespace {

// With the operator compiler off, torch_npu uses aclnn on every chip.
constexpr char kCompilerOption[] = "disable";

std::atomic<int64_t> deterministic;

}  // namespace

aclError aclrtSetSysParamOpt(aclSysParamOpt option, int64_t value) {
  if (option == ACL_OPT_DETERMINISTIC) deterministic = value;
  return ACL_SUCCESS;
}

aclError aclrtGetSysParamOpt(aclSysParamOpt option, int64_t* value) {
  *value = option == ACL_OPT_DETERMINISTIC ? deterministic.load() : 0;
  return ACL_SUCCESS;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt option, int64_t value) {
  return aclrtSetSysParamOpt(option, value);
}

size_t aclGetCompileoptSize(aclCompileOpt) {
  return sizeof kCompilerOption;
}

aclError aclGetCompileopt(aclCompileOpt, char* value, size_t length) {
  std::snprintf(value, length, "%s", kCompilerOption);
  return ACL_SUCCESS;
}

aclError aclSetCompileopt(aclCompileOpt, const char*) {
  return ACL_SUCCESS;
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode) {
  return ACL_SUCCESS;
}

aclError aclrtSetOpExecuteTimeOut(uint32_t) {
  return ACL_SUCCESS;
}

aclError aclrtSetOpWaitTimeout(uint32_t) {
  return ACL_SUCCESS;
}

aclError aclrtSetStreamAttribute(aclrtStream, aclrtStreamAttr, aclrtStreamAttrValue*) {
  return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream, uint64_t) {
  return ACL_SUCCESS;
}

aclError aclrtSetStreamOverflowSwitch(aclrtStream, uint32_t) {
  return ACL_SUCCESS;
}

// torch_npu warns at every start without this.
extern "C" int HcclSetConfig(int, int32_t) {
  return 0;
}

void aclAppLog(aclLogLevel, const char*, const char*, uint32_t, const char*, ...) {}

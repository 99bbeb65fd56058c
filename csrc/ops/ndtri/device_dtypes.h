#pragma once

#include "acl/acl_base.h"

namespace torch_ascend_ops::ndtri {

constexpr aclDataType kDeviceDtypes[] = {ACL_FLOAT16, ACL_BF16, ACL_FLOAT};

}  // namespace torch_ascend_ops::ndtri

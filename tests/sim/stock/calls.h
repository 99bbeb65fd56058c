// Records what a call of one of our operators asks of the device, once a test has switched that on.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

namespace sim {

// Counts "stock NAME DTYPE" for each dtype that the operator computes in.
void record_stock_call(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments,
                       c10::ArrayRef<c10::IValue> results);

}  // namespace sim

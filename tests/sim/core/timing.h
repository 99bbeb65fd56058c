// The cost model: what the rest of the simulated core tells it.
#pragma once

#include <span>

#include "costs.h"
#include "state.h"

namespace sim {

// timeline.cpp: when each pipe of the running block is busy, and what a launch takes in all.

void start_timeline();
void finish_timeline();
double launch_ns();

void spend_ns(Pipe pipe, double ns);
void spend_cycles(Pipe pipe, double cycles);
void spend_on_copy(Pipe pipe, uint64_t lines);
// When all that has been given to `pipe` is done.
double done_at(Pipe pipe);
void wait_until(Pipe pipe, double ns);
// A running core's part of a bandwidth that all of them share.
double core_share(double bytes_per_ns);

// issue.cpp: the register instructions of one SIMD function.

// Charges for an instruction whose operands are there by cycle `ready`, and returns when its
// result is.
int execute(cost::Instruction instruction, int ready = 0);
double finish_simd_cycles();
int bank_cycles(std::span<const uintptr_t> addresses);

// values.cpp: how many results are still needed at each point of a SIMD function.

void define(Register& target, int ready);
void define(Mask& target, int ready);
// These return when the value is ready. `use_up` is for an operand that is overwritten.
int use(const Register& source);
int use(const Mask& source);
int use_up(const Register& source);
void start_values();
void check_spills();

// warps.cpp: the threads of one SIMT function, and the scalar unit. A site is a place in the code.

void start_warps();
void start_data_cache();
void note_access(const void* site, const void* address, Access access);
void note_atomic(const void* site, const void* address, size_t bytes);
void finish_thread();
void finish_warp();
double finish_simt_ns();
// Of the whole launch.
double finish_gm_atomics_ns();

// gm.cpp: traffic, in lines from the tensor or workspace that holds `address`.

void move_lines(const void* address, uint64_t lines);
uint64_t bytes_beyond_l2();

}  // namespace sim

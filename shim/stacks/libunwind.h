/* The shim's private copy of libunwind, which only interprets unwind tables for it. The program cannot see
 * this copy, and it makes no system call, takes no lock and uses none of the program's heap. Use it under the
 * lock. */
#pragma once

#include "base/common.h"

/* LLVM's unrelated library has a <libunwind.h> too, but not these. */
#ifdef __x86_64__
#include <libunwind-x86_64.h>
#else
#include <libunwind-aarch64.h>
#endif

struct libunwind {
    unw_addr_space_t space; /* a remote address space: every read goes through the accessors */
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_reg_states_iterate) *reg_states_iterate;
    __typeof__(unw_apply_reg_state) *apply_reg_state;
    __typeof__(unw_is_signal_frame) *is_signal_frame;
    __typeof__(unw_get_reg) *get_reg;
    /* Finds an FDE by .eh_frame_hdr. The library exports it for remote unwinders, but no header declares it.
     */
    int (*search_unwind_table)(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table,
                               unw_proc_info_t *info, int needs_unwind_info, void *arg);
};

/* The first call loads the library, with an address space that has these accessors. If that fails, it sets
 * FAULT_NO_STACKS, and every call returns NULL. */
const struct libunwind *libunwind_load(const unw_accessors_t *accessors);

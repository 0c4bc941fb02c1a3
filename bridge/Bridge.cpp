// The plugin for llc and clang, as one translation unit: LLVM's headers are most of its build time.
//
// Hooks stops the compile, Printer writes a function for mirkit, and Channel carries it there.
// Tracer shows it after every change instead.
// An answer is a Script, which Editor applies with the help of the other files.

#include "llvm/Config/abi-breaking.h"

// Assertions in LLVM's headers must be on exactly when they are on in the library.
#if !LLVM_ENABLE_ABI_BREAKING_CHECKS && !defined(NDEBUG)
#define NDEBUG
#endif

#include "Analyses.cc"
#include "Blocks.cc"
#include "Channel.cc"
#include "Editor.cc"
#include "Frame.cc"
#include "Hooks.cc"
#include "Instructions.cc"
#include "LineParser.cc"
#include "Printer.cc"
#include "Script.cc"
#include "Tracer.cc"
#include "Verifier.cc"

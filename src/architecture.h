/* The processor family being compiled for. Only the compiler knows it: on macOS, one command
 * compiles each file for two. */
#ifndef CGB_ARCHITECTURE_H
#define CGB_ARCHITECTURE_H

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CGB_X86_64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define CGB_ARM64
#endif

#endif

/**
 * Calls into C, in three ways.
 *
 * <ul>
 *   <li>{@code NativeLibrary.bind} has JNR-FFI implement a typed interface. It serves the set-up of libfabric,
 *       libibverbs and PMIx.
 *   <li>{@code Libc} has the few functions that smp, udp and PMI need to start. It uses only jffi, the layer below
 *       JNR-FFI, which loads several times faster.
 *   <li>{@code NativeCalls} calls a function pointer through jffi without allocating. It serves the data paths.
 * </ul>
 *
 * <p>It may use the API and {@code internal.memory}. No other package may use jffi.
 */
@NullMarked
package dev.gex.libc;

import org.jspecify.annotations.NullMarked;

/**
 * Atomic domains: the processor's atomics, applied through a mapping or by the target, or else the conduit's own.
 */
@NullMarked
package dev.gex.internal.atomic;

import org.jspecify.annotations.NullMarked;

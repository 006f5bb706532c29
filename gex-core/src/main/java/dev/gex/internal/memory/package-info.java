/**
 * Local memory: the checked view that users hold, buffer pools, atomics, and the one class that makes unchecked accesses.
 *
 * <p>It uses no other internal package.
 */
@NullMarked
package dev.gex.internal.memory;

import org.jspecify.annotations.NullMarked;

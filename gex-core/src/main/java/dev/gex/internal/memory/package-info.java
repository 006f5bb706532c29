/** Local memory: the checked view that users hold, and the one class that makes unchecked accesses. */
@NullMarked
package dev.gex.internal.memory;

import org.jspecify.annotations.NullMarked;
